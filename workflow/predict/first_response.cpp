#include "workflow/predict/first_response.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "compiler/check/law.h"
#include "compiler/ir/build.h"
#include "math/special.h"
#include "support/text.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

using ir::Expr;

// Of the mediators in one draw. Normal ones are smooth on their lattice, and take fewer.
constexpr std::size_t samples_of_all_rows = 4096;
constexpr std::size_t normal_samples_of_all_rows = 256;
constexpr std::size_t fewest_samples = 16;

bool is_made_of_normal(const ir::Random& mediator) {
  return mediator.distribution->gaussian != ir::GaussianForm::None;
}

Mediator with_limits(const Model& model, const ir::Program& program, std::size_t likelihood) {
  Mediator mediator{uncensored(model, program, likelihood)};
  const Expr lower = program.likelihoods[likelihood].argument(ir::Role::LowerLimit);
  const Expr upper = program.likelihoods[likelihood].argument(ir::Role::UpperLimit);
  if (lower || upper) {
    const Expr none = program.graph->literal(std::numeric_limits<double>::infinity());
    mediator.limits = {lower ? lower : -none, upper ? upper : none};
  }
  return mediator;
}

/// 0 if the root does not read the leaves, 1 if it is linear in them, and else more.
int degree_in(Expr root, const ir::ExprSet& leaves, ir::Axis row) {
  constexpr int not_linear = 2;
  std::unordered_map<Expr, int> degrees;
  for (const Expr node : nodes_by_row({root}, row)) {
    int total = 0;
    int highest = 0;
    for (const Expr operand : node->operands) {
      total += degrees[operand];
      highest = std::max(highest, degrees[operand]);
    }
    const ir::Op op = node->op;
    if (leaves.contains(node)) {
      degrees[node] = 1;
    } else if (op == ir::Op::Multiply ||
               (op == ir::Op::Divide && degrees[node->operands[1]] == 0)) {
      degrees[node] = std::min(total, not_linear);
    } else if (op == ir::Op::Add || op == ir::Op::Subtract || op == ir::Op::Negate ||
               !node->is_elementwise()) {
      degrees[node] = highest;
    } else {
      degrees[node] = highest > 0 ? not_linear : 0;
    }
  }
  return degrees[root];
}

/// The value whose exponential, with this slope, has the law's expected one; without a slope, the
/// law's mean. Where there is none, the median stands in.
double typical_value(const ir::Distribution& law, const double* given,
                     std::optional<double> slope) {
  if (law.first_invalid({given, law.arguments.size()})) {
    return std::nan("");
  }
  const double value = law.expected_value(given, slope);
  return std::isnan(value) && law.log_tail ? law.median(given) : value;
}

Expr mean_of(RowModel& rows, const ir::Distribution& law, const ir::Exprs& arguments) {
  const auto mean = [&law](const double* given, Rng*) { return typical_value(law, given, {}); };
  return law.is_symmetric ? law.argument(ir::Role::Location, arguments)
                          : rows.call({arguments, mean});
}

}  // namespace

ir::Random uncensored(const Model& model, const ir::Program& program, std::size_t likelihood) {
  ir::Random statement = program.likelihoods[likelihood];
  const Law law = law_of_response(model.likelihoods[likelihood], statement.distribution->outcomes);
  statement.distribution = law.distribution;
  statement.arguments.resize(law.arguments.size());
  return statement;
}

std::vector<ir::Random> all_uncensored(const Model& model, const ir::Program& program) {
  std::vector<ir::Random> statements(program.likelihoods.size());
  for (std::size_t i = 0; i < statements.size(); ++i) {
    statements[i] = uncensored(model, program, i);
  }
  return statements;
}

ir::Exprs Mediator::inputs() const {
  ir::Exprs all = arguments;
  if (is_censored()) {
    all.insert(all.end(), {limits.lower, limits.upper});
  }
  return all;
}

std::vector<Mediator> mediators_of(const Model& model, const ir::Program& program,
                                   const std::set<std::string>& given) {
  const ir::Axis row = program.dimensions.at(row_dimension);
  std::unordered_map<Expr, Mediator> unknown;
  for (const ir::Random& prior : program.priors) {
    unknown.emplace(prior.value, Mediator{prior});
  }
  for (std::size_t i = 1; i < program.likelihoods.size(); ++i) {
    if (!given.contains(program.likelihoods[i].name)) {
      unknown.emplace(program.likelihoods[i].value, with_limits(model, program, i));
    }
  }
  std::vector<Mediator> ordered;
  std::vector<Mediator> path{Mediator{uncensored(model, program, 0)}};
  while (!path.empty()) {
    const ir::Exprs read = nodes_by_row(path.back().inputs(), row);
    const auto next = std::ranges::find_if(read, [&](Expr node) { return unknown.contains(node); });
    if (next == read.end()) {
      unknown.erase(path.back().value);
      ordered.push_back(path.back());
      path.pop_back();
    } else if (std::ranges::count(path, *next, &ir::Random::value) > 0) {
      throw UserError(path.back().span, quote(path.back().name) +
                                            " depends on itself, so no change can be carried "
                                            "through it");
    } else {
      path.push_back(unknown.at(*next));
    }
  }
  ordered.pop_back();
  return ordered;
}

FirstResponse::FirstResponse(RowModel& rows, const Options& options)
    : rows_(rows),
      likelihood_(uncensored(rows.model(), rows.program(), 0)),
      mediators_(mediators_of(rows.model(), rows.program(), options.given)),
      units_(options.in_original_units ? units_of_response() : Units()) {
  if (mediators_.empty() || (!options.is_drawn && is_linear())) {
    return;
  }
  const std::size_t in_all = std::ranges::all_of(mediators_, is_made_of_normal)
                                 ? normal_samples_of_all_rows
                                 : samples_of_all_rows;
  const std::size_t samples =
      std::bit_ceil(std::max(fewest_samples, in_all / options.averaged_rows));
  sample_ = rows.graph().add_axis("sample", options.is_drawn ? 1 : samples, ir::Axis::Rank::Inner);
  for (std::size_t i = 0; i < mediators_.size(); ++i) {
    const bool has_lattice = is_made_of_normal(mediators_[i]) ||
                             mediators_[i].distribution->quantile_given_mean != nullptr;
    lattices_.push_back(has_lattice ? lattice(i) : Expr());
  }
}

FirstResponse::Units FirstResponse::units_of_response() const {
  const ModelData& data = rows_.data();
  std::vector<Untransform> undo;
  undo.reserve(data.rows);
  for (std::size_t row = 0; row < data.rows; ++row) {
    undo.emplace_back(data.columns.at(likelihood_.name)[0].transforms, [&](const Transform& step) {
      return step.factor.empty() ? 0 : data.factors.at(step.factor).levels.of_row[row];
    });
  }
  const auto by_row = [&](double Untransform::* field) {
    Vector values(data.rows);
    std::ranges::transform(undo, values.begin(), field);
    return std::ranges::count(values, values[0]) == std::ssize(values)
               ? rows_.graph().literal(values[0])
               : rows_.graph().data("units", {rows_.row()}, values);
  };
  return {by_row(&Untransform::intercept), by_row(&Untransform::slope),
          by_row(&Untransform::outer_intercept), by_row(&Untransform::outer_slope),
          undo[0].is_exponential};
}

bool FirstResponse::is_linear() const {
  ir::ExprSet leaves;
  for (const ir::Random& mediator : mediators_) {
    leaves.insert(mediator.value);
  }
  const auto has_linear_mean = [&](const ir::Random& statement) {
    if (statement.distribution->is_symmetric) {
      return degree_in(statement.argument(ir::Role::Location), leaves, rows_.row()) <= 1;
    }
    return std::ranges::all_of(statement.arguments, [&](Expr argument) {
      return degree_in(argument, leaves, rows_.row()) == 0;
    });
  };
  return !units_.is_exponential && std::ranges::none_of(mediators_, &Mediator::is_censored) &&
         has_linear_mean(likelihood_) && std::ranges::all_of(mediators_, has_linear_mean);
}

/// One coordinate of a lattice, which is shifted at random in each draw: probabilities, or their
/// normal quantiles. An average over it is unbiased, and far steadier than one over random points.
Expr FirstResponse::lattice(std::size_t mediator) {
  const std::size_t count = sample_->extent;
  const auto step =
      static_cast<std::size_t>(std::fmod(mediator * std::numbers::phi, 1) * count) | 1U;
  Vector points(count);
  for (std::size_t i = 0; i < count; ++i) {
    points[i] = static_cast<double>(i * step % count) / count;
  }
  const Expr shift = rows_.call(
      {{}, [](const double*, Rng* rng) { return rng->uniform(); }, mediators_[mediator].value->id},
      mediators_[mediator].axes);
  const bool is_normal = is_made_of_normal(mediators_[mediator]);
  const auto quantile = [is_normal](const double* given, Rng*) {
    const double shifted = given[0] + given[1];
    const double point = shifted < 1 ? shifted : shifted - 1;
    return is_normal ? math::normal_quantile(point) : point;
  };
  return rows_.call({{shift, rows_.graph().data("lattice", {*sample_}, points)}, quantile});
}

Expr FirstResponse::sampled(std::size_t mediator, const ir::Exprs& arguments) {
  const ir::Random& statement = mediators_[mediator];
  const ir::Distribution& law = *statement.distribution;
  const Expr points = lattices_[mediator];
  if (!points) {
    return rows_.call(drawing(law, arguments, statement.value->id),
                      statement.axes | ir::Axes{*sample_});
  }
  if (law.is_discrete()) {
    const auto quantile = [&law](const double* given, Rng* rng) {
      return law.quantile_given_mean(given[0], given[1], *rng);
    };
    // The lattice's shift has the stream of the mediator's value.
    return rows_.call({{mean_of(rows_, law, arguments), points}, quantile, points->id});
  }
  const Expr normal = law.argument(ir::Role::Location, arguments) +
                      law.argument(ir::Role::Scale, arguments) * points;
  return law.gaussian == ir::GaussianForm::OfLog ? exp(normal) : normal;
}

Expr FirstResponse::value_of(std::size_t mediator, const ir::Exprs& arguments,
                             const ir::Interval& limits) {
  const ir::Distribution& law = *mediators_[mediator].distribution;
  if (!sample_) {
    return mean_of(rows_, law, arguments);
  }
  if (!mediators_[mediator].is_censored()) {
    return sampled(mediator, arguments);
  }
  const auto clamp = [is_count = law.is_discrete()](const double* given, Rng*) {
    const double least = is_count ? std::floor(given[1]) : given[1];
    const double most = is_count ? std::ceil(given[2]) : given[2];
    return std::min(std::max(given[0], least), most);
  };
  return rows_.call({{sampled(mediator, arguments), limits.lower, limits.upper}, clamp});
}

ir::Exprs FirstResponse::under(const ir::Exprs& expressions, const Change& change) {
  ir::ExprMap values;
  const auto rewritten = [&](const ir::Exprs& roots) {
    return substitute_by_row(change ? change(roots) : roots, rows_.row(), values);
  };
  for (std::size_t i = 0; i < mediators_.size(); ++i) {
    const Mediator& mediator = mediators_[i];
    const ir::Exprs arguments = rewritten(mediator.arguments);
    ir::Interval limits = mediator.limits;
    if (mediator.is_censored()) {
      limits = {rewritten({limits.lower})[0], rewritten({limits.upper})[0]};
    }
    const Expr value = value_of(i, arguments, limits);
    values[mediator.value] = value;
  }
  return rewritten(expressions);
}

Expr FirstResponse::typical(const ir::Exprs& arguments) {
  const ir::Distribution& law = *likelihood_.distribution;
  if (!units_.is_exponential) {
    return mean_of(rows_, law, arguments);
  }
  ir::Exprs with_slope = arguments;
  with_slope.push_back(units_.slope);
  return rows_.call({with_slope, [&law](const double* given, Rng*) {
                       return typical_value(law, given, given[law.arguments.size()]);
                     }});
}

Expr FirstResponse::draw(const ir::Exprs& arguments) {
  return rows_.call(drawing(*likelihood_.distribution, arguments, likelihood_.value->id),
                    likelihood_.axes);
}

Expr FirstResponse::in_units(Expr value) const {
  if (!units_.slope) {
    return value;
  }
  const Expr linear = units_.intercept + units_.slope * value;
  return units_.is_exponential ? units_.outer_intercept + units_.outer_slope * exp(linear) : linear;
}

Expr FirstResponse::average(Expr value) const {
  return sample_ && has(value->axes, *sample_) ? (1.0 / sample_->extent) * sum({*sample_}, value)
                                               : value;
}

}  // namespace cenote
