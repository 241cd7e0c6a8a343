#include "compiler/lower/structured.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/lower/expressions.h"

namespace cenote::lowering {
namespace {

using ir::Axis;
using ir::Expr;

template <typename Holds>
Expr matrix_of(ir::Graph& graph, Axis first, Axis second, const Holds& holds) {
  std::vector<double> values(first.extent * second.extent);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = holds(i / second.extent, i % second.extent) ? 1 : 0;
  }
  return graph.data("mask", {first, second}, values);
}

/// One step of Gaussian elimination.
struct Conditioning {
  Expr variance;  // of the variable that is conditioned on
  Expr slopes;    // of the others on it
};

std::vector<Conditioning> condition_in_turn(Expr covariance) {
  const Axis first = covariance->axes[0];
  const Axis second = covariance->axes[1];
  std::vector<Conditioning> steps;
  for (std::size_t i = 0; i < first.extent; ++i) {
    const Expr column = at(covariance, second, i);
    // Where a correlation rounds to 1, the variance that is left would be 0 or less.
    const Expr least = literal(covariance, std::numeric_limits<double>::epsilon());
    const Expr left = at(column, first, i);
    const Expr variance = i == 0 ? left : elementwise(ir::Op::Max, {left, least});
    steps.push_back({variance, column / variance});
    covariance = covariance - steps.back().slopes * gather(column, {{first, second}});
  }
  return steps;
}

/// Gamma variates of a small shape. A draw that would underflow is given as its logarithm instead,
/// which its sign shows.
const ir::Distribution& small_gamma() {
  static const ir::Distribution variates = [] {
    ir::Distribution gamma = *ir::find_distribution("gamma");
    gamma.draw = [](Rng& rng, const double* a) {
      const double logarithm = rng.log_gamma(a[0]) - std::log(a[1]);
      return logarithm < -700 ? logarithm : std::exp(logarithm);
    };
    return gamma;
  }();
  return variates;
}

/// A whole number near the largest element along an axis, found in rounds of a few at a time.
Expr near_largest(Expr values, Axis axis) {
  constexpr std::size_t at_a_time = 4;
  ir::Graph& graph = *values->graph;
  while (axis.extent > 1) {
    const Axis fewer =
        graph.add_axis("round", (axis.extent + at_a_time - 1) / at_a_time, Axis::Rank::Block);
    Expr largest;
    for (std::size_t offset = 0; offset < at_a_time; ++offset) {
      Indices chosen(fewer.extent);
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        chosen[i] = static_cast<std::int32_t>(std::min(i * at_a_time + offset, axis.extent - 1));
      }
      const Expr rival = gather(values, {graph.index_map(axis, fewer, chosen)});
      largest = largest ? elementwise(ir::Op::Max, {largest, rival}) : rival;
    }
    values = largest;
    axis = fewer;
  }
  return sum({axis}, elementwise(ir::Op::Floor, {values}));
}

}  // namespace

Expr add_dirichlet(ir::Program& program, ir::Random written, Axis axis, bool has_stored_draws) {
  const Expr concentration = written.arguments[0];
  const Expr total = sum({axis}, concentration);
  const bool may_underflow = !is_known_within(concentration, Rng::small_shape, HUGE_VAL);
  Expr variates = program.graph->argument(written.name, written.axes, ir::Sign::Positive);
  written.value = variates;
  written.distribution = may_underflow ? &small_gamma() : ir::find_distribution("gamma");
  // Any rate gives the same shares. With this one, shares are likely values of the variates.
  written.arguments.push_back(has_stored_draws ? total : literal(variates, 1));
  written.correction = -log_gamma_peak(total) / literal(variates, axis.extent);
  written.closed_along = axis;
  program.priors.push_back(std::move(written));
  if (may_underflow) {
    const Expr logarithms = select(less(variates, literal(variates, 0)), variates, log(variates));
    variates = exp(logarithms - near_largest(logarithms, axis));
  }
  return variates / sum({axis}, variates);
}

Expr add_lkj(ir::Program& program, const ir::Random& written) {
  ir::Graph& graph = *program.graph;
  const Axis first = written.axes[0];
  const Axis second = written.axes[1];
  const Expr identity = matrix_of(graph, first, second, std::equal_to<>());
  if (first.extent == 1) {
    return identity;
  }
  Indices rows;
  Indices columns;
  std::vector<double> later_columns;
  for (std::size_t row = 0; row < first.extent; ++row) {
    for (std::size_t column = 0; column < row; ++column) {
      rows.push_back(static_cast<std::int32_t>(row));
      columns.push_back(static_cast<std::int32_t>(column));
      later_columns.push_back(first.extent - 2 - column);
    }
  }
  const Axis pair = graph.add_axis("pair", rows.size(), Axis::Rank::Block);
  const Expr shape = written.arguments[0] + 0.5 * graph.data("later", {pair}, later_columns);
  const Expr unit = graph.argument(written.name + " partial", {pair}, ir::Sign::Positive);
  program.priors.push_back(
      {unit->name, written.span, {pair}, unit, ir::find_distribution("beta"), {shape, shape}});

  // Row by row, each partial correlation takes its share of the length that those before it leave.
  const ir::IndexMaps place{graph.index_map(first, pair, rows),
                            graph.index_map(second, pair, columns)};
  const Axis inner = graph.add_axis("column", first.extent, Axis::Rank::Block);
  const Expr log_left = scatter(log(unit) + log1p(-unit) + std::log(4), {pair}, place);
  const Expr log_length = 0.5 * sum({inner}, matrix_of(graph, second, inner, std::greater<>()) *
                                                 gather(log_left, {{second, inner}}));
  const Expr factor = (scatter(2 * unit - 1, {pair}, place) + identity) * exp(log_length);
  const Expr product = sum({inner}, gather(factor, {{second, inner}}) *
                                        gather(factor, {{first, second}, {second, inner}}));
  return select(identity, identity, product);
}

Expr add_given_lkj(ir::Program& program, ir::Random written) {
  const Expr matrix = written.value = program.graph->argument(written.name, written.axes);
  Expr log_determinant = literal(matrix, 0);
  for (const Conditioning& step : condition_in_turn(matrix)) {
    log_determinant = log_determinant + log(step.variance);
  }
  written.correction =
      (written.arguments[0] - 1) * log_determinant / literal(matrix, size_of(written.axes));
  written.distribution = ir::find_distribution("flat");
  written.arguments.clear();
  program.priors.push_back(std::move(written));
  return matrix;
}

ir::Exprs add_correlated(ir::Program& program, const ir::Random& written, Expr correlation,
                         const std::vector<std::string>& labels) {
  const Axis axis = correlation->axes[0];
  const std::vector<Conditioning> steps = condition_in_turn(correlation);
  Expr expected = literal(correlation, 0);  // of the standardised effects, given those so far
  ir::Exprs parts;
  for (std::size_t i = 0; i < axis.extent; ++i) {
    const Expr scale = at(written.arguments[1], axis, i);
    const Expr own_location = at(written.arguments[0], axis, i);
    const Expr location = i == 0 ? own_location : own_location + scale * at(expected, axis, i);
    ir::Random part = written;
    part.name = fmt::format("{}[{}]", written.name, labels[i]);
    part.part_of = {written.name, program.graph->name_of(axis), i};
    part.axes = written.axes - ir::Axes{axis};
    part.arguments = {location, i == 0 ? scale : scale * sqrt(steps[i].variance)};
    part.value = parts.emplace_back(program.graph->argument(part.name, part.axes));
    expected = expected + steps[i].slopes * ((part.value - location) / scale);
    program.priors.push_back(std::move(part));
  }
  return parts;
}

}  // namespace cenote::lowering
