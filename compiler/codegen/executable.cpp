#include "compiler/codegen/executable.h"

#include "compiler/codegen/listing.h"
#include "support/memory.h"

namespace cenote {
namespace {

ir::Exprs constants_in(const std::vector<ir::Exprs>& functions) {
  ir::Exprs constants;
  for (const ir::Exprs& results : functions) {
    for (const ir::Expr node : ir::reachable(results)) {
      if (node->op == ir::Op::Constant) {
        constants.push_back(node);
      }
    }
  }
  return constants;
}

ir::Exprs joined(ir::Exprs first, const ir::Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Executable::Executable(std::shared_ptr<const ir::Graph> graph,
                       const std::vector<ir::Exprs>& functions, const ir::Exprs& arguments,
                       const codegen::JitOptions& options)
    : graph_(std::move(graph)),
      constants_(constants_in(functions)),
      plan_(codegen::make_plan(functions, joined(arguments, constants_))),
      jit_(plan_, options) {}

std::string Executable::print(codegen::Listing listing,
                              const std::vector<std::string>& names) const {
  return codegen::with_names(codegen::Jit::print(plan_, listing), plan_, names);
}

Machine::Machine(std::shared_ptr<const Executable> executable, const ConstantValues& constants)
    : executable_(std::move(executable)) {
  const codegen::Plan& plan = executable_->plan_;
  require_memory(static_cast<double>(plan.prepared_size + plan.own_size) * sizeof(double),
                 "this model on these data");
  prepared_ = std::make_shared<Memory>(plan.prepared_size);
  own_.resize(plan.own_size);
  for (const ir::Expr constant : executable_->constants_) {
    (*this)[constant][0] = constants.at(constant->name);
  }
  enter(executable_->jit_.prepare(), nullptr);
}

Machine::Slot Machine::slot_of(ir::Expr array) const {
  return {array->varies, executable_->plan_.offsets.at(array), ir::size_of(array->axes)};
}

void Machine::run(std::size_t function, Rng* rng) {
  enter(executable_->jit_.function(function), rng);
}

void Machine::enter(codegen::Entry entry, Rng* rng) {
  codegen::CallContext context{rng};
  entry(prepared_->data(), own_.data(), &context);
  if (context.failure) {
    std::rethrow_exception(context.failure);
  }
}

}  // namespace cenote
