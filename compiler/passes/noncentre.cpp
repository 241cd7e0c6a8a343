#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// With this many rows to itself an element starts centred: its data, not its prior, set its scale.
constexpr double many_rows = 20;

/// The share of the rows that each position along an axis has.
std::vector<double> shares_along(const ir::Program& program, ir::Axis axis) {
  for (const auto& [name, factor] : program.factor_of_row) {
    if (factor.target != axis) {
      continue;
    }
    std::vector<double> shares(axis.extent);
    for (std::size_t row = 0; row < factor.source.extent; ++row) {
      shares[factor.at(row)] += 1.0 / factor.source.extent;
    }
    return shares;
  }
  return std::vector<double>(axis.extent, 1.0 / axis.extent);
}

std::vector<double> initial_weights(const ir::Program& program, const ir::Axes& axes) {
  const auto row = program.dimensions.find("row");
  std::vector<double> rows{row != program.dimensions.end() ? static_cast<double>(row->second.extent)
                                                           : 0};
  for (const ir::Axis& axis : axes) {
    const std::vector<double> shares = shares_along(program, axis);
    std::vector<double> finer;
    for (const double count : rows) {
      for (const double share : shares) {
        finer.push_back(count * share);
      }
    }
    rows = std::move(finer);
  }
  for (double& count : rows) {
    count = count >= many_rows ? 1 : 0;
  }
  return rows;
}

}  // namespace

ir::Program noncentre(ir::Program program) {
  ir::ExprMap replacements;
  for (ir::Random& prior : program.priors) {
    if (!prior.distribution->is_location_scale) {
      continue;
    }
    Expr& location = prior.arguments[prior.distribution->position_of(ir::Role::Location).value()];
    Expr& scale = prior.arguments[prior.distribution->position_of(ir::Role::Scale).value()];
    if (!location->varies() && !scale->varies()) {
      continue;
    }

    const Expr weight = program.graph->argument(prior.name + " centring", prior.axes);
    const Expr sampled = program.graph->argument(prior.name, prior.axes);
    const Expr sampled_location = weight * location;
    // As a reciprocal, which cancels in the divisions by it.
    const Expr sampled_scale = 1 / exp(-(weight * log(scale)));
    const Expr unit = (sampled - sampled_location) / sampled_scale;
    replacements[prior.value] = location + scale * unit;
    program.centrings.push_back(
        {prior.name, weight, initial_weights(program, prior.axes), location, log(scale), unit});
    program.notes.push_back(
        {rewrite::noncentre, true, prior.name + " is centred as far as warm-up finds best"});
    prior.value = sampled;
    location = sampled_location;
    scale = sampled_scale;
  }
  if (!program.has_fired(rewrite::noncentre)) {
    program.notes.push_back({rewrite::noncentre, false,
                             "no sampled parameter has a parameter for its location or scale"});
  }
  return substitute(std::move(program), replacements);
}

}  // namespace cenote::passes
