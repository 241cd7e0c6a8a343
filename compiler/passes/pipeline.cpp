#include <algorithm>

#include "compiler/autodiff/differentiate.h"
#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {
namespace {

ir::Expr add_up(const ir::Program& program) {
  ir::Expr log_density = program.graph->literal(0);
  for (const ir::Random& likelihood : program.likelihoods) {
    log_density = log_density + total(likelihood.axes, likelihood.log_density());
  }
  for (const ir::Expr term : program.terms) {
    log_density = log_density + term;
  }
  const ir::Expr impossible = literal(log_density, -std::numeric_limits<double>::infinity());
  for (const ir::Requirement& requirement : program.requirements) {
    log_density = log_density + sum(requirement.holds->axes,
                                    select(requirement.holds, literal(impossible, 0), impossible));
  }
  // What does not vary is then one number from `prepare`.
  return total({}, log_density);
}

/// Why a rewrite did nothing, where it had nothing to say itself.
void note_idle_rewrites(ir::Program& program, const std::set<std::string>& disabled) {
  const std::map<std::string, std::string> reasons = {
      {rewrite::marginalise_shared,
       "no factor's effects are integrated out with shared ones above or beside them"},
      {rewrite::absorb, "no likelihood is left that has an intercept with sampled terms beside it"},
      {rewrite::pack, "no sum is left over 32 or more binary columns and enough rows"}};
  for (const std::string& name : rewrite_names()) {
    if (std::ranges::count(program.notes, name, &ir::RewriteNote::rewrite) > 0) {
      continue;
    }
    const std::string without_likelihood = program.observed.empty()
                                               ? "there is no likelihood"
                                               : "an earlier rewrite has taken every likelihood";
    program.notes.push_back({name, false,
                             disabled.contains(name)  ? "it is turned off"
                             : reasons.contains(name) ? reasons.at(name)
                                                      : without_likelihood});
  }
}

ir::Observed observed_in(const ir::Random& likelihood) {
  const ir::Distribution& distribution = *likelihood.distribution;
  ir::Observed observed{likelihood.name, likelihood.span, likelihood.axes[0], likelihood.value,
                        distribution.link};
  for (std::size_t i = 0; i < likelihood.arguments.size(); ++i) {
    const ir::Expr argument = likelihood.arguments[i];
    const ir::Role role = argument->varies() ? distribution.arguments[i].role : ir::Role::Other;
    if (role == ir::Role::Scale) {
      observed.scales.push_back(argument);
    } else if (role == ir::Role::Location && !observed.location) {
      observed.location = argument;
    }
  }
  return observed;
}

std::vector<SampledPrior> sampled_priors(const ir::Program& program) {
  std::vector<SampledPrior> priors;
  priors.reserve(program.priors.size());
  for (const ir::Random& prior : program.priors) {
    priors.push_back({prior, prior.distribution->interval(*program.graph, prior.arguments)});
  }
  return priors;
}

}  // namespace

std::vector<std::string> rewrite_names() {
  return {rewrite::marginalise, rewrite::marginalise_shared,
          rewrite::fold,        rewrite::absorb,
          rewrite::merge,       rewrite::pack,
          rewrite::noncentre};
}

Lowered run_pipeline(ir::Program program, const std::set<std::string>& disabled) {
  const auto is_on = [&](const char* name) { return !disabled.contains(name); };
  std::ranges::transform(program.likelihoods, std::back_inserter(program.observed), observed_in);
  program = split_joint_priors(std::move(program));
  if (is_on(rewrite::marginalise)) {
    program = marginalise(std::move(program), disabled);
  }
  if (is_on(rewrite::fold)) {
    program = fold_rows(std::move(program));
  }
  if (is_on(rewrite::absorb)) {
    program = absorb_means(std::move(program));
  }
  if (is_on(rewrite::merge)) {
    program = merge_rows(std::move(program));
  }
  if (is_on(rewrite::pack)) {
    program = pack_bits(std::move(program));
  }
  if (is_on(rewrite::noncentre)) {
    program = noncentre(std::move(program));
  }
  note_idle_rewrites(program, disabled);
  std::vector<SampledPrior> priors = sampled_priors(program);
  auto [unconstrained, position] = constrain(std::move(program));
  const ir::Expr log_density = broadcast(hoist_gathers(add_up(unconstrained)), {});
  return {std::move(unconstrained), position, log_density, ir::differentiate(log_density, position),
          std::move(priors)};
}

}  // namespace cenote::passes
