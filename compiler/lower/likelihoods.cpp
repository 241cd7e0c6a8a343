#include "compiler/lower/likelihoods.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "support/text.h"

namespace cenote::lowering {
namespace {

using ir::Expr;

class LikelihoodLowering {
 public:
  LikelihoodLowering(const Model& model, const Dataset& data, Expressions& expressions,
                     ir::Program& program, const ast::Statement& statement,
                     const Imputation* imputation)
      : model_(model),
        data_(data),
        expressions_(expressions),
        program_(program),
        statement_(statement),
        column_(model.at(statement.name.text)),
        imputation_(imputation),
        is_present_(is_present(column_, data, program)),
        laws_(model, expressions, program, imputation != nullptr ? Expr() : is_present_),
        response_(data.responses.at(column_.name())),
        likelihood_{column_.name(), statement.name.span, expressions.axes_of({row_dimension})} {}

  ir::Random run() {
    expressions_.take_row_lookups();
    const Expr is_at_start = expressions_.is_at_start(statement_, {row_dimension});
    std::vector<ir::Side> sides{
        laws_.lower(statement_, {row_dimension}, is_at_start ? 1 - is_at_start : Expr())};
    likelihood_.value =
        column_.has_cells() ? copy_of_column() : expressions_.column_of(column_.name());
    original_ = response_.steps.empty()
                    ? likelihood_.value
                    : graph().data(likelihood_.name, likelihood_.axes, filled(response_.original));
    std::vector<ir::Interval> bounds{transform_bounds(sides[0])};
    likelihood_.distribution = sides[0].distribution;
    likelihood_.arguments = sides[0].arguments;
    if (statement_.ends_in_flat()) {
      set_sides(likelihood_, sides[0], {&ir::point(), {held_values()}, is_at_start});
    } else if (is_at_start) {
      sides.push_back(laws_.lower(statement_.otherwise[0], {row_dimension}, is_at_start));
      bounds.push_back(transform_bounds(sides[1]));
      set_sides(likelihood_, sides[0], sides[1]);
    }
    if (model_.is_factor(column_.name()) &&
        expressions_.take_row_lookups().contains(column_.name())) {
      throw UserError(likelihood_.span,
                      fmt::format("the distribution of '{}' reads its own label", column_.name()));
    }
    if (imputation_ != nullptr) {
      add_imputed_prior(sides, is_at_start);
    }
    const Expr is_censored = add_censoring();
    likelihood_.correction =
        select(is_censored, graph().literal(0), transform(original_).log_jacobian);
    for (std::size_t i = 0; i < sides.size(); ++i) {
      require_response(*Law(*statement_.sides()[i]).untruncated, sides[i], bounds[i], is_censored);
    }
    add_weight(is_at_start);
    return likelihood_;
  }

 private:
  ir::Graph& graph() const { return *program_.graph; }

  std::shared_ptr<const Numbers> filled(const std::shared_ptr<const Numbers>& values) const {
    return is_present_ ? with_gaps_filled(values) : values;
  }

  Expr copy_of_column() const {
    return graph().data(column_.name(), likelihood_.axes, filled(data_.values.at(column_.name())));
  }

  void add_imputed_prior(std::vector<ir::Side> sides, Expr is_at_start) {
    if (statement_.ends_in_flat()) {
      sides.push_back({&ir::flat(), {}, is_at_start});
    }
    program_.priors.push_back(imputation_->prior(std::move(sides), column_));
  }

  /// What the table has. A new row that repeats a cell of the fit's has that cell's value.
  Expr held_values() const {
    const auto& column = data_.values.at(column_.name());
    // What is missing cannot be held, and fails a prediction by its NaN.
    const std::shared_ptr<const Numbers> by_row = data_.has_stored_draws ? column : filled(column);
    if (!column_.has_cells()) {
      return graph().data(column_.name(), likelihood_.axes, by_row);
    }
    const ir::Cells& cells = program_.cells.at(column_.name());
    std::vector<double> values(data_.rows);
    std::ranges::transform(cells.of_row, values.begin(),
                           [&](std::int32_t cell) { return (*by_row)[cells.first_row[cell]]; });
    return graph().data(column_.name(), likelihood_.axes, values);
  }

  /// Returns them in original units.
  ir::Interval transform_bounds(ir::Side& side) const {
    const ir::Distribution& law = *side.distribution;
    const ir::Interval bounds = law.truncation ? law.truncation(side.arguments) : ir::Interval();
    for (const std::size_t bound : law.truncating_arguments) {
      side.arguments[bound] = transform(side.arguments[bound]).value;
    }
    return bounds;
  }

  void require_response(const ir::Distribution& whole, const ir::Side& side,
                        const ir::Interval& bounds, Expr is_censored) {
    const auto require = [&](Expr holds, Expr value, const std::string& condition) {
      laws_.require(
          likelihood_.span, holds ? select(is_censored, is_censored, holds) : holds, value,
          fmt::format("under {}, '{}' must be {}", whole.name, likelihood_.name, condition),
          is_present_ && side.holds ? is_present_ * side.holds
                                    : (is_present_ ? is_present_ : side.holds));
    };
    const Expr y = likelihood_.value;
    require(whole.admits(y, side.arguments), y, describe(whole.support));
    if (whole.limits) {
      require(
          whole.limits(side.arguments).contains(y), y,
          whole.position_of(ir::Role::Trials) ? "no more than the trials" : "within the bounds");
    }
    require(bounds.contains(original_), original_, "within the bounds");
  }

  Expr weight_of(const ast::Statement& side) {
    if (!side.weight) {
      return graph().literal(1);
    }
    const Expr weight = expressions_.lower(*side.weight, {row_dimension});
    laws_.require(side.weight->name.span, contains(ir::Range::NonNegative, weight), weight,
                  "a weight must be zero or more");
    return weight;
  }

  void add_weight(Expr is_at_start) {
    Expr weight = weight_of(statement_);
    if (statement_.ends_in_flat()) {
      weight = select(is_at_start, graph().literal(0), weight);
    } else if (is_at_start && (statement_.weight || statement_.otherwise[0].weight)) {
      weight = select(is_at_start, weight_of(statement_.otherwise[0]), weight);
    }
    if (column_.has_cells()) {
      weight = weight * is_first_of_its_cell();
    }
    if (is_present_) {
      weight = weight * is_present_;
    }
    likelihood_.weight = weight->is_literal(1) ? Expr() : weight;
    if (!data_.has_stored_draws && !data_.draws_responses && is_known_within(weight, 0, 0)) {
      throw UserError(
          likelihood_.span,
          fmt::format(
              "no row gives '{}' a term: each is missing, has a weight of 0, or comes before "
              "all that its lags reach",
              likelihood_.name));
    }
  }

  /// The first row of a cell stands for them all, so nothing else may differ between them.
  Expr is_first_of_its_cell() const {
    const ir::Cells& cells = program_.cells.at(column_.name());
    if (cells.first_row == cells.last_row) {
      return graph().literal(1);
    }
    for (const std::string& dimension : expressions_.take_row_lookups()) {
      if (!data_.has_stored_draws && !model_.resolve(dimension, column_.written_dimensions())) {
        throw UserError(
            likelihood_.span,
            fmt::format("'{0}' has one term for each {1}, and several rows have the same; "
                        "so it cannot read what differs by {2}. Give such a column "
                        "subscripts, as in data x[{1}]",
                        column_.name(), join(column_.written_dimensions(), ", "), dimension));
      }
    }
    std::vector<double> is_first(data_.rows);
    for (const std::int32_t row : cells.first_row) {
      if (row >= 0) {
        is_first[row] = 1;
      }
    }
    return graph().data("is_first", likelihood_.axes, is_first);
  }

  /// A lag reads a censored cell as it stands, and a forecast puts the limit there.
  void require_recorded_at(Expr limit, bool is_below) {
    const Expr excess = is_below ? limit - original_ : original_ - limit;
    const bool is_count = likelihood_.distribution->is_discrete();
    laws_.require(
        likelihood_.span,
        is_count ? less(excess, literal(limit, 1)) : less_equal(excess, literal(limit, 0)),
        original_,
        fmt::format("lags can read '{}', so a censored value must be recorded as its limit",
                    likelihood_.name));
  }

  /// Returns 1 for the rows that are censored. They are found in original units, where a value that
  /// equals its limit does so exactly.
  Expr add_censoring() {
    Expr is_censored = graph().literal(0);
    for (const auto* written : {&statement_.censored_below, &statement_.censored_above}) {
      if (!written->has_value()) {
        continue;
      }
      const Expr limit = expressions_.lower(**written, {row_dimension});
      const Expr is_beyond = written == &statement_.censored_below ? less_equal(original_, limit)
                                                                   : less_equal(limit, original_);
      likelihood_.arguments.insert(likelihood_.arguments.end(),
                                   {transform(limit).value, is_beyond});
      is_censored = is_censored + is_beyond;
      if (column_.has_cells()) {
        require_recorded_at(limit, written == &statement_.censored_below);
      }
    }
    laws_.require(likelihood_.span, less(is_censored, graph().literal(2)), original_,
                  "no row can be censored both above and below");
    likelihood_.distribution = &ir::censored(
        *likelihood_.distribution,
        {statement_.censored_below.has_value(), statement_.censored_above.has_value()});
    return is_censored;
  }

  struct Transformed {
    Expr value;
    Expr log_jacobian;
  };

  /// What the response's transforms make of a value. A bound of 0 or less has the log -infinity.
  Transformed transform(Expr value) const {
    const Expr zero = graph().literal(0);
    Expr log_jacobian = zero;
    for (const Dataset::Step& step : response_.steps) {
      if (step.scale.empty()) {
        value = select(less(zero, value), log(value),
                       graph().literal(-std::numeric_limits<double>::infinity()));
        log_jacobian = log_jacobian - value;
        continue;
      }
      const auto by_row = [&](const std::vector<double>& values) {
        if (step.factor.empty()) {
          return graph().literal(values[0]);
        }
        const ir::IndexMap& level = program_.factor_of_row.at(step.factor);
        return gather(graph().data("transform", {level.target}, values), {level});
      };
      value = (value - by_row(step.shift)) / by_row(step.scale);
      log_jacobian = log_jacobian - log(by_row(step.scale));
    }
    return {value, log_jacobian};
  }

  const Model& model_;
  const Dataset& data_;
  Expressions& expressions_;
  ir::Program& program_;
  const ast::Statement& statement_;
  const Symbol& column_;
  const Imputation* imputation_;  // or null
  Expr is_present_;               // or nothing
  Laws laws_;
  const Dataset::Response& response_;
  ir::Random likelihood_;
  Expr original_;  // the response, before its transforms
};

}  // namespace

void add_likelihoods(const Model& model, const Dataset& data, Expressions& expressions,
                     ir::Program& program, const std::map<std::string, Imputation>& imputations) {
  for (const ast::Statement& statement : model.likelihoods) {
    const auto imputed = imputations.find(statement.name.text);
    program.likelihoods.push_back(
        LikelihoodLowering(model, data, expressions, program, statement,
                           imputed != imputations.end() ? &imputed->second : nullptr)
            .run());
    require_few_operations(*program.graph, statement.name.span);
  }
}

}  // namespace cenote::lowering
