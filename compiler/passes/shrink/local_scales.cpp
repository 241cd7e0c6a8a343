#include "compiler/passes/shrink/local_scales.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// The choice is below 1 with the mixture's weight, and otherwise between 1 and 2.
void add_as_scale(std::vector<ir::Random>& priors, ir::Random prior,
                  const std::array<ir::Random, 2>& components) {
  const Expr weight = prior.arguments[0];
  const ir::Distribution& uniform = *ir::find_distribution("uniform");
  const std::string name = prior.name + " component";
  const Expr choice = weight->graph->argument(name, prior.axes);
  const Expr one = literal(weight, 1);
  priors.push_back({name,
                    prior.span,
                    prior.axes,
                    choice,
                    &ir::mixture(uniform, uniform),
                    {weight, literal(one, 0), one, one, literal(one, 2)}});
  ir::Exprs scales;
  for (const ir::Random& component : components) {
    const ScaleMixture mixture = as_scale_mixture(component);
    scales.push_back(mixture.scale);
    if (mixture.mixing) {
      priors.push_back(*mixture.mixing);
    }
  }
  prior.distribution = &ir::normal();
  prior.arguments = {location_of(components[0]), select(less(choice, one), scales[0], scales[1])};
  priors.push_back(std::move(prior));
}

/// Where the density reads the scales: element by element, and in any other way.
struct Reads {
  ir::Exprs local;
  ir::Exprs other;
};

Reads reads_of(const ir::Program& program, const ir::Axes& cell, const ir::ExprSet& scales,
               Reads reads) {
  for (const ir::Random& prior : program.priors) {
    std::ranges::copy(prior.arguments,
                      std::back_inserter(scales.contains(prior.value) ? reads.local : reads.other));
  }
  for (const ir::Requirement& requirement : program.requirements) {
    ((requirement.holds->axes - cell).empty() ? reads.local : reads.other)
        .push_back(requirement.holds);
  }
  for (const Expr node : ir::reachable(reads.local)) {
    if (!node->is_leaf() && !node->is_elementwise()) {
      reads.other.push_back(node);
    }
  }
  return reads;
}

/// What to add to a positive parameter's logarithm, so that its prior does not depend on its scale.
Expr log_unit_of(const ir::Random& prior) {
  const Expr scale = prior.argument(ir::Role::Scale);
  const Expr rate = prior.argument(ir::Role::Rate);
  return scale ? log(scale) : rate ? -log(rate) : literal(prior.value, 0);
}

Constrained in_own_units(const ir::Random& prior, Expr free) {
  const auto [lower, upper] = prior.distribution->interval(*free->graph, prior.arguments);
  if (prior.distribution->is_location_scale && prior.argument(ir::Role::Scale)) {
    const Expr scale = prior.argument(ir::Role::Scale);
    return {location_of(prior) + scale * free, log(scale)};
  }
  const bool is_stretched = lower && !upper && !prior.distribution->is_composite &&
                            prior.distribution->link == ir::Link::Identity;
  return onto_support(prior, is_stretched ? free + log_unit_of(prior) : free);
}

}  // namespace

ir::Program with_mixtures_as_scales(ir::Program program,
                                    const std::function<bool(Expr parameter)>& is_chosen) {
  std::vector<ir::Random> priors;
  for (const ir::Random& prior : program.priors) {
    if (const auto components = spike_and_slab_of(prior); components && is_chosen(prior.value)) {
      add_as_scale(priors, prior, *components);
    } else {
      priors.push_back(prior);
    }
  }
  program.priors = std::move(priors);
  return program;
}

ir::ExprSet find_local_scales(const ir::Program& program, const ir::SweptColumns& block,
                              ir::Axis group, ir::Exprs other_uses) {
  const ir::Axes cell = block.inner | ir::Axes{group};
  // Priors come after those that they depend on, so one pass backwards finds all that the sds need.
  ir::Exprs needed = block.sds();
  ir::ExprSet scales;
  for (std::size_t i = program.priors.size(); i-- > 0;) {
    const ir::Random* prior = &program.priors[i];
    const bool has_shape = prior->axes == block.inner || (block.local && prior->axes == cell);
    if (has_shape && !ir::dependents(needed, {prior->value}).empty()) {
      scales.insert(prior->value);
      std::ranges::copy(prior->arguments, std::back_inserter(needed));
    }
  }
  std::ranges::copy(program.terms, std::back_inserter(other_uses));
  for (const ir::Random& likelihood : program.likelihoods) {
    std::ranges::copy(likelihood.arguments, std::back_inserter(other_uses));
  }
  for (std::size_t before = 0; std::exchange(before, scales.size()) != scales.size();) {
    for (const Expr node :
         ir::reachable(reads_of(program, cell, scales, {block.sds(), other_uses}).other)) {
      scales.erase(node);
    }
  }
  return scales;
}

ir::ExprMap take_local_scales(ir::Program& program, ir::SweptColumns& block, ir::Axis group,
                              const ir::ExprSet& scales) {
  const auto add = [&](const ir::Axes& axes, Expr log_density) {
    const Expr by_column = has(axes, group) ? sum({group}, log_density) : log_density;
    block.of_column = block.of_column ? block.of_column + by_column : by_column;
    if (has(axes, group)) {
      block.of_cell = block.of_cell ? block.of_cell + log_density : log_density;
    }
  };
  ir::ExprMap values;
  for (ir::Random& prior : program.priors) {
    if (!scales.contains(prior.value)) {
      continue;
    }
    const Expr free = block.scales.emplace_back(program.graph->argument(prior.name, prior.axes));
    prior.arguments = ir::substitute(prior.arguments, values);
    const Constrained constrained = in_own_units(prior, free);
    // The square root of a variate that has underflowed would have no derivative.
    constexpr double least = 1e-200;
    const Expr value = constrained.value;
    values[std::exchange(prior.value, value)] =
        value->sign == ir::Sign::Positive ? value + least : value;
    const Expr log_density = prior.log_density() + constrained.log_jacobian;
    program.terms.push_back(total(prior.axes, log_density));
    add(prior.axes, log_density);
    prior = {prior.name, prior.span, prior.axes, free, &ir::flat()};
  }
  for (const ir::Requirement& requirement : program.requirements) {
    if (const Expr holds = requirement.holds; !ir::dependents({holds}, scales).empty()) {
      add(holds->axes, select(holds, literal(holds, 0), literal(holds, -HUGE_VAL)));
    }
  }
  return values;
}

}  // namespace cenote::passes
