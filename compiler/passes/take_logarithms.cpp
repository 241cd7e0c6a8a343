#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"

namespace cenote::passes {

ir::Program take_logarithms(ir::Program program) {
  ir::ExprMap logarithms;
  for (ir::Random& prior : program.priors) {
    if (prior.distribution->gaussian != ir::GaussianForm::OfLog ||
        std::ranges::none_of(prior.arguments,
                             [](ir::Expr argument) { return argument->varies(); })) {
      continue;
    }
    program.notes.push_back(
        {rewrite::log_scale, true, "the logarithm of " + prior.name + " is a normal effect"});
    const ir::Expr logarithm = logarithms[prior.value] =
        program.graph->argument(prior.name, prior.axes);
    prior = {prior.name,    prior.span,
             prior.axes,    logarithm,
             &ir::normal(), {prior.argument(ir::Role::Location), prior.argument(ir::Role::Scale)}};
  }
  // The exponential goes outside a gather, where a logarithm cancels it and a link is recognised.
  ir::ExprMap replacements;
  for (std::size_t id = 0, size = program.graph->size(); id < size; ++id) {
    const ir::Expr node = program.graph->node(id);
    const auto read = logarithms.find(node->op == ir::Op::Gather ? node->operands[0] : node);
    if (read != logarithms.end()) {
      replacements[node] = exp(gather(read->second, node->maps));
    }
  }
  return substitute(std::move(program), replacements);
}

}  // namespace cenote::passes
