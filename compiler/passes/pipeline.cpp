#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/autodiff/differentiate.h"
#include "compiler/ir/build.h"
#include "compiler/passes/discrete/discrete.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/processes/processes.h"
#include "compiler/passes/sequences/sequences.h"

namespace cenote::passes {
namespace {

/// With more dimensions, too few independent proposals would be accepted.
constexpr std::size_t most_dimensions_for_proposals = 9;

ir::Exprs likelihood_terms(const ir::Program& program) {
  ir::Exprs terms;
  for (const ir::Random& likelihood : program.likelihoods) {
    terms.push_back(total(likelihood.axes, likelihood.log_density()));
  }
  return terms;
}

ir::Exprs requirement_terms(const ir::Program& program) {
  ir::Exprs terms;
  for (const ir::Requirement& requirement : program.requirements) {
    const ir::Expr holds = requirement.holds;
    terms.push_back(sum(holds->axes, select(holds, literal(holds, 0), literal(holds, -HUGE_VAL))));
  }
  return terms;
}

ir::Expr add_up(const ir::Program& program) {
  ir::Expr log_density = program.graph->literal(0);
  for (const ir::Exprs& terms :
       {likelihood_terms(program), program.terms, requirement_terms(program)}) {
    for (const ir::Expr term : terms) {
      log_density = log_density + term;
    }
  }
  // What does not vary is then one number from `prepare`.
  return total({}, log_density);
}

ir::Exprs terms_of(const ir::Program& program) {
  ir::Exprs terms = program.terms;
  std::ranges::copy(likelihood_terms(program), std::back_inserter(terms));
  std::ranges::copy(requirement_terms(program), std::back_inserter(terms));
  return terms;
}

/// It changes no expression: the note alone tells a chain which move to take.
ir::RewriteNote note_of_proposals(const ir::Program& program) {
  std::size_t dimensions = 0;
  for (const ir::Random& prior : program.priors) {
    dimensions += size_of(prior.axes);
  }
  if (!program.blocks.empty() || program.columns) {
    return {rewrite::propose, false, "the effects are swept"};
  }
  if (!program.has_fired(rewrite::marginalise)) {
    return {rewrite::propose, false, "no effects are integrated out"};
  }
  if (dimensions == 0 || dimensions > most_dimensions_for_proposals) {
    return {rewrite::propose, false,
            fmt::format("it needs from 1 to {} sampled dimensions", most_dimensions_for_proposals)};
  }
  if (!program.centrings.empty() || !program.stand_ins.empty()) {
    return {rewrite::propose, false, "some effects are still sampled"};
  }
  return {rewrite::propose, true,
          "independent proposals replace most transitions of NUTS, if warm-up finds that they fit"};
}

/// Short paths suit a posterior without funnels, as is left of effects that are integrated out or
/// have stand-ins.
ir::RewriteNote note_of_short_paths(const ir::Program& program) {
  if (!program.blocks.empty() || program.columns) {
    return {rewrite::shorten, false, "the effects are swept"};
  }
  if (!program.has_fired(rewrite::marginalise) && program.stand_ins.empty()) {
    return {rewrite::shorten, false, "no effects are integrated out, or have stand-ins"};
  }
  if (program.priors.empty() || program.has_fired(rewrite::propose)) {
    return {rewrite::shorten, false, "few transitions of NUTS are left to shorten"};
  }
  return {rewrite::shorten, true,
          "most trajectories have a set length, if warm-up finds that one suits"};
}

/// The places to jump between are found before warm-up, so that may not change the coordinates.
ir::RewriteNote note_of_jumps(const ir::Program& program) {
  if (!program.blocks.empty() || program.columns) {
    return {rewrite::jump, false, "the effects are swept"};
  }
  if (!program.has_fired(rewrite::marginalise) || program.priors.empty()) {
    return {rewrite::jump, false,
            "it needs effects that are integrated out, and scales that are not"};
  }
  if (!program.centrings.empty() || !program.stand_ins.empty()) {
    return {rewrite::jump, false, "some effects are still sampled"};
  }
  return {rewrite::jump, true,
          "chains jump between other explanations of the data, if a search finds any"};
}

/// Why a rewrite did nothing, where it had nothing to say itself.
void note_idle_rewrites(ir::Program& program, std::set<std::string> disabled) {
  if (disabled.contains(rewrite::marginalise) || disabled.contains(rewrite::marginalise_shared)) {
    disabled.insert({rewrite::sparse, rewrite::sweep});
  }
  if (disabled.contains(rewrite::marginalise)) {
    disabled.insert(rewrite::dense);
  }
  const std::map<std::string, std::string> reasons = {
      {rewrite::marginalise_shared,
       "no factor's effects are integrated out with shared ones above or beside them"},
      {rewrite::dense,
       "no normal or lognormal likelihood has a process, or other effects that need it"},
      {rewrite::sparse, "no normal or lognormal likelihood has effects to integrate out"},
      {rewrite::sweep, "no normal or lognormal likelihood has effects to integrate out"},
      {rewrite::steps, "no walk has steps that are a mixture of two sizes about one location"},
      {rewrite::log_scale, "no lognormal parameter has a parameter for its location or scale"},
      {rewrite::stand_in, "every likelihood is a plain normal or lognormal"},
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
  observed.table_rows = likelihood.table_rows;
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

ir::Program solve_jointly(ir::Program program, const std::set<std::string>& disabled) {
  if (!disabled.contains(rewrite::log_scale)) {
    program = take_logarithms(std::move(program));
  }
  if (!disabled.contains(rewrite::marginalise) && !disabled.contains(rewrite::marginalise_shared)) {
    program = marginalise_jointly(std::move(program), disabled);
  }
  return disabled.contains(rewrite::stand_in)
             ? program
             : add_stand_ins(std::move(program), !disabled.contains(rewrite::dense));
}

/// A Gaussian walk is offered to the sparse factor. One that it does not take is sampled instead,
/// and the others are offered again.
ir::Program solve_with_walks(const ir::Program& program, const std::set<std::string>& disabled) {
  const bool noncentres = !disabled.contains(rewrite::noncentre);
  for (std::set<std::string> as_rows = gaussian_walks(program);;) {
    ir::Program solved =
        solve_jointly(solve_recurrences(open_cycles(program, as_rows, noncentres)), disabled);
    const std::size_t offered = as_rows.size();
    for (const ir::Random& prior : solved.priors) {
      if (prior.distribution == &ir::walk()) {
        as_rows.erase(prior.name);
      }
    }
    if (as_rows.size() == offered) {
      return solved;
    }
  }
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
  return {rewrite::log_scale, rewrite::marginalise, rewrite::marginalise_shared,
          rewrite::dense,     rewrite::sparse,      rewrite::sweep,
          rewrite::stand_in,  rewrite::shrink,      rewrite::fold,
          rewrite::absorb,    rewrite::merge,       rewrite::pack,
          rewrite::noncentre, rewrite::propose,     rewrite::shorten,
          rewrite::jump,      rewrite::steps};
}

std::size_t Lowered::first_coordinate_of(ir::Expr part) const {
  std::size_t first = 0;
  for (const ir::Expr earlier : position) {
    if (earlier == part) {
      return first;
    }
    first += size_of(earlier->axes);
  }
  throw InternalError("a part is looked for in a position that lacks it");
}

Lowered run_pipeline(ir::Program program, std::set<std::string> disabled, Inference method) {
  if (method == Inference::Variational) {
    program.shortcuts.emplace();
    for (const char* move : {rewrite::sweep, rewrite::steps, rewrite::shrink, rewrite::propose,
                             rewrite::shorten, rewrite::jump}) {
      disabled.insert(move);
      program.notes.push_back({move, false, "variational inference runs no chain"});
    }
  }
  const auto is_on = [&](const char* name) { return !disabled.contains(name); };
  program = sum_out_discrete(std::move(program));
  program = merge_sides(add_up_increasing(split_likelihoods(std::move(program))));
  std::ranges::transform(program.likelihoods, std::back_inserter(program.observed), observed_in);
  program = solve_processes(std::move(program), disabled);
  if (is_on(rewrite::steps)) {
    program = sweep_steps(std::move(program), disabled);
  }
  program = solve_with_walks(program, disabled);
  program = split_joint_priors(std::move(program));
  if (is_on(rewrite::shrink)) {
    program = sweep_columns(std::move(program), disabled);
  }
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
  if (is_on(rewrite::propose)) {
    program.notes.push_back(note_of_proposals(program));
  }
  if (is_on(rewrite::shorten)) {
    program.notes.push_back(note_of_short_paths(program));
  }
  if (is_on(rewrite::jump)) {
    program.notes.push_back(note_of_jumps(program));
  }
  note_idle_rewrites(program, disabled);
  std::vector<SampledPrior> priors = sampled_priors(program);
  auto [unconstrained, position] = constrain(std::move(program));
  const ir::Expr log_density = broadcast(hoist_gathers(add_up(unconstrained)), {});
  ir::Exprs gradient = ir::differentiate(log_density, position);
  std::vector<Turn> turns;
  std::optional<Carry> carry;
  if (!unconstrained.blocks.empty()) {
    turns = turns_of_sweep(unconstrained, position, terms_of(unconstrained));
  } else if (unconstrained.columns) {
    carry = carry_of(unconstrained, position, terms_of(unconstrained));
  }
  return {std::move(unconstrained), position,         log_density,     std::move(gradient),
          std::move(priors),        std::move(turns), std::move(carry)};
}

}  // namespace cenote::passes
