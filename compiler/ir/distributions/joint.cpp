// Distributions whose elements depend on one another, and how each is split into variates that
// are drawn element by element.

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "compiler/ir/distributions/families.h"
#include "compiler/ir/matrices.h"
#include "compiler/ir/program.h"

namespace cenote::ir {
namespace {

template <typename Holds>
Expr matrix_of(Graph& graph, Axis first, Axis second, const Holds& holds) {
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
    const Expr variance = i == 0 ? left : elementwise(Op::Max, {left, least});
    steps.push_back({variance, column / variance});
    covariance = covariance - steps.back().slopes * gather(column, {{first, second}});
  }
  return steps;
}

/// Gamma variates of a small shape. A draw that would underflow is given as its logarithm instead,
/// which its sign shows.
const Distribution& small_gamma() {
  static const Distribution variates = [] {
    Distribution gamma = *find_distribution("gamma");
    gamma.draw = [](Rng& rng, const double* a) {
      const double logarithm = rng.log_gamma(a[0]) - std::log(a[1]);
      return logarithm < -700 ? logarithm : std::exp(logarithm);
    };
    return gamma;
  }();
  return variates;
}

/// Gamma variates, divided by their sum. Stored draws have a sum of 1 already, so they serve as
/// those variates.
SplitPrior split_dirichlet(const Random& whole, bool has_stored_draws) {
  const Axis axis = whole.draw_axes[0];
  Random gammas = whole;
  gammas.draw_axes.clear();
  const Expr concentration = whole.arguments[0];
  const Expr total = sum({axis}, concentration);
  const bool may_underflow = !is_known_within(concentration, Rng::small_shape, HUGE_VAL);
  Expr variates = total->graph->argument(whole.name, whole.axes, Sign::Positive);
  gammas.value = variates;
  gammas.distribution = may_underflow ? &small_gamma() : find_distribution("gamma");
  // Any rate gives the same shares. With this one, shares are likely values of the variates.
  gammas.arguments.push_back(has_stored_draws ? total : literal(variates, 1));
  gammas.correction = -log_gamma_peak(total) / literal(variates, axis.extent);
  gammas.closed_along = axis;
  if (may_underflow) {
    const Expr logarithms = select(less(variates, literal(variates, 0)), variates, log(variates));
    variates = exp(logarithms - near_largest(logarithms, axis));
  }
  gammas.shares = variates / sum({axis}, variates);
  return {{gammas}, gammas.shares};
}

/// Partial correlations are independent beta variates (Lewandowski, Kurowicka and Joe, 2009).
SplitPrior lkj_from_partial_correlations(const Random& whole) {
  Graph& graph = *whole.arguments[0]->graph;
  const Axis first = whole.draw_axes[0];
  const Axis second = whole.draw_axes[1];
  const Expr identity = matrix_of(graph, first, second, std::equal_to<>());
  if (first.extent == 1) {
    return {{}, identity};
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
  const Expr shape = whole.arguments[0] + 0.5 * graph.data("later", {pair}, later_columns);
  const Expr unit = graph.argument(whole.name + " partial", {pair}, Sign::Positive);
  const Random partials{unit->name,    whole.span, {pair}, unit, find_distribution("beta"),
                        {shape, shape}};

  // Row by row, each partial correlation takes its share of the length that those before it leave.
  const IndexMaps place{graph.index_map(first, pair, rows), graph.index_map(second, pair, columns)};
  const Axis inner = graph.add_axis("column", first.extent, Axis::Rank::Block);
  const Expr log_left = scatter(log(unit) + log1p(-unit) + std::log(4), {pair}, place);
  const Expr log_length = 0.5 * sum({inner}, matrix_of(graph, second, inner, std::greater<>()) *
                                                 gather(log_left, {{second, inner}}));
  const Expr factor = (scatter(2 * unit - 1, {pair}, place) + identity) * exp(log_length);
  const Expr product = sum({inner}, gather(factor, {{second, inner}}) *
                                        gather(factor, {{first, second}, {second, inner}}));
  return {{partials}, select(identity, identity, product)};
}

/// Where the matrix is a stored draw, only its density matters.
SplitPrior given_lkj(Random whole) {
  const Expr matrix = whole.value = whole.arguments[0]->graph->argument(whole.name, whole.axes);
  Expr log_determinant = literal(matrix, 0);
  for (const Conditioning& step : condition_in_turn(matrix)) {
    log_determinant = log_determinant + log(step.variance);
  }
  whole.correction =
      (whole.arguments[0] - 1) * log_determinant / literal(matrix, size_of(whole.axes));
  whole.distribution = &flat();
  whole.arguments.clear();
  whole.draw_axes.clear();
  return {{whole}, matrix};
}

SplitPrior split_lkj(const Random& whole, bool has_stored_draws) {
  return has_stored_draws ? given_lkj(whole) : lkj_from_partial_correlations(whole);
}

/// One normal for each label, given those before it.
SplitPrior split_correlated(const Random& whole, bool /*has_stored_draws*/) {
  const Axis axis = whole.draw_axes[0];
  const Expr correlation = whole.argument(Role::Correlation);
  Graph& graph = *correlation->graph;
  const std::vector<Conditioning> steps = condition_in_turn(correlation);
  Expr expected = graph.literal(0);  // of the standardised effects, given those so far
  SplitPrior split{.value = graph.literal(0)};
  for (std::size_t i = 0; i < axis.extent; ++i) {
    const Expr scale = at(whole.argument(Role::Scale), axis, i);
    const Expr own_location = at(whole.argument(Role::Location), axis, i);
    const Expr location = i == 0 ? own_location : own_location + scale * at(expected, axis, i);
    Random part{.name = fmt::format("{}[{}]", whole.name, whole.labels[i].name),
                .span = whole.span,
                .axes = whole.axes - Axes{axis},
                .distribution = &normal(),
                .arguments = {location, i == 0 ? scale : scale * sqrt(steps[i].variance)},
                .part_of = Random::Part{whole.name, graph.name_of(axis), i}};
    part.value = split.at_label.emplace_back(graph.argument(part.name, part.axes));
    expected = expected + steps[i].slopes * ((part.value - location) / scale);
    split.priors.push_back(std::move(part));
  }
  for (std::size_t i = 0; i < axis.extent; ++i) {
    split.value = split.value + indicator(graph, axis, i) * split.at_label[i];
  }
  return split;
}

/// One variate for each element. It is the element's value where a fit has stored that, and else a
/// standard normal one, from which the value is drawn given those.
SplitPrior split_process(const Random& whole, bool /*has_stored_draws*/) {
  const Random::Process& process = whole.process.value();
  const Expr location = whole.argument(Role::Location);
  const Expr scale = whole.argument(Role::Scale);
  const Expr correlation = whole.argument(Role::Correlation);
  const Expr is_stored = whole.arguments.back();
  Random variates = whole;
  variates.draw_axes.clear();
  variates.distribution = &normal();
  variates.arguments = {literal(scale, 0), literal(scale, 1)};
  const Expr own = variates.value = scale->graph->argument(whole.name, whole.axes);
  const auto by_input = [&](Expr value) { return gather(value, {process.first_with}); };
  const Expr given = by_input(select(is_stored, (own - location) / scale, own));
  const Expr log_density =
      log_density_of_process(correlation, given, by_input(is_stored), process) -
      sum(given->axes, by_input(log(scale)));
  variates.correction = log_density / literal(scale, size_of(whole.axes)) - unit_normal(own);
  const Expr unit = completed_process(correlation, given, by_input(is_stored), process);
  return {{variates}, select(is_stored, own, location + scale * gather(unit, {process.input_of}))};
}

}  // namespace

std::vector<Distribution> joint_distributions() {
  return {{.name = "lkj",
           .arguments = {{"shape", Range::Positive}},
           .support = Range::Real,
           .draw_shape = DrawShape::CorrelationMatrix,
           .split = split_lkj},
          {.name = "dirichlet",
           .arguments = {{"concentration", Range::Positive}},
           .support = Range::Positive,
           .draw_shape = DrawShape::Simplex,
           .split = split_dirichlet}};
}

const Distribution& correlated_normal() {
  static const Distribution correlated{
      .name = "correlated normal",
      .arguments = {location_argument(),
                    scale_argument(),
                    {"correlation", Range::Real, Role::Correlation}},
      .support = Range::Real,
      .gaussian = GaussianForm::OfValue,
      .draw_shape = DrawShape::Vector,
      .split = split_correlated};
  return correlated;
}

const Distribution& process_normal() {
  static const Distribution process = [] {
    Distribution result = correlated_normal();
    result.name = "process";
    result.arguments.push_back({"points", Range::Real, Role::Points});
    result.arguments.push_back({"mark of what is stored", Range::Binary});
    result.split = split_process;
    return result;
  }();
  return process;
}

}  // namespace cenote::ir
