#include "compiler/lower.h"

#include <limits>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "compiler/ir/build.h"
#include "compiler/lower/expressions.h"

namespace cenote {
namespace {

using ir::Expr;

/// Far beyond what a sampler can hold, and low enough that no size overflows.
constexpr std::size_t largest_array = std::size_t{1} << 31U;

constexpr std::size_t most_parameters = 20'000'000;

/// Each label of a correlated dimension has code of its own.
constexpr std::size_t most_correlated = 64;

class Lowering {
 public:
  Lowering(const Model& model, const Dataset& data)
      : model_(model), data_(data), expressions_(model, data, program_) {}

  ir::Program run() {
    program_.has_stored_draws = data_.has_stored_draws;
    for (const std::string& name : model_.evaluation_order) {
      add_variable(model_.at(name));
      require_few_operations(graph(), model_.at(name).statement.name.span);
    }
    for (const ast::Statement& likelihood : model_.likelihoods) {
      add_likelihood(likelihood);
      require_few_operations(graph(), likelihood.name.span);
    }
    for (const Symbol& symbol : model_.symbols) {
      if (symbol.kind == Symbol::Kind::Parameter ||
          (symbol.kind == Symbol::Kind::Definition && !symbol.is_per_row())) {
        program_.saved.push_back({symbol.name(), expressions_.axes_of(symbol.dimensions),
                                  expressions_.value_of(symbol.name())});
      }
    }
    return std::move(program_);
  }

 private:
  ir::Graph& graph() const { return *program_.graph; }

  void add_variable(const Symbol& symbol) {
    const ast::Statement& statement = symbol.statement;
    require_bounded(symbol);
    if (symbol.kind == Symbol::Kind::Definition) {
      expressions_.define(symbol.name(), expressions_.lower(statement.value, symbol.dimensions));
      return;
    }
    ir::Random prior = random_statement(statement, symbol.dimensions);
    if (!statement.correlation.text.empty()) {
      correlate(prior, statement.correlation.text);
    } else if (prior.distribution->is_joint()) {
      prior.draw_axes = draw_axes_of(symbol, *prior.distribution);
    }
    prior.value = graph().argument(symbol.name(), prior.axes, sign_of(prior));
    expressions_.define(prior);
    program_.priors.push_back(std::move(prior));
  }

  ir::Sign sign_of(const ir::Random& prior) const {
    if (prior.distribution->is_joint()) {
      return prior.distribution->support == ir::Range::Real ? ir::Sign::Any : ir::Sign::Positive;
    }
    const Expr least = prior.distribution->interval(graph(), prior.arguments).lower;
    return least && least->sign != ir::Sign::Any ? ir::Sign::Positive : ir::Sign::Any;
  }

  void correlate(ir::Random& prior, const std::string& matrix) const {
    const std::string& dimension = model_.at(matrix).dimensions[0];
    prior.arguments = {prior.argument(ir::Role::Location), prior.argument(ir::Role::Scale),
                       expressions_.value_of(matrix)};
    prior.distribution = &ir::correlated_normal();
    prior.draw_axes = {expressions_.axis_of(dimension)};
    for (const std::string& label : data_.labels.at(dimension)) {
      prior.labels.push_back({label});
    }
  }

  std::vector<ir::Axis> draw_axes_of(const Symbol& symbol, const ir::Distribution& joint) const {
    const ir::Axis last = expressions_.axis_of(symbol.dimensions.back());
    const bool is_matrix = joint.draw_shape == ir::DrawShape::CorrelationMatrix;
    if (last.extent == 0 || (is_matrix && last.extent > most_correlated)) {
      throw UserError(symbol.statement.name.span,
                      fmt::format("{} needs at least one label{}, and {} has {}", joint.name,
                                  is_matrix ? fmt::format(" and at most {}", most_correlated) : "",
                                  symbol.written_dimensions().back(), last.extent));
    }
    return is_matrix ? expressions_.axes_of(symbol.dimensions) : std::vector{last};
  }

  void require_bounded(const Symbol& symbol) {
    double size = 1;
    for (const ir::Axis& axis : expressions_.axes_of(symbol.dimensions)) {
      size *= static_cast<double>(axis.extent);
    }
    if (size > static_cast<double>(largest_array)) {
      throw UserError(symbol.statement.name.span,
                      fmt::format("'{}' would have {:.3g} elements, and the limit is {}",
                                  symbol.name(), size, largest_array));
    }
    const bool is_saved = symbol.kind == Symbol::Kind::Parameter || !symbol.is_per_row();
    saved_elements_ += is_saved ? static_cast<std::size_t>(size) : 0;
    if (saved_elements_ > most_parameters && !data_.has_stored_draws) {
      throw UserError(
          symbol.statement.name.span,
          fmt::format("with '{}' the model has {} parameters and saved values, and the limit is {}",
                      symbol.name(), saved_elements_, most_parameters));
    }
  }

  void add_likelihood(const ast::Statement& statement) {
    const Law law(statement);
    ir::Random likelihood = random_statement(statement, {row_dimension});
    likelihood.value = expressions_.value_of(likelihood.name);
    const Dataset::Response& response = data_.responses.at(likelihood.name);
    const Expr original = response.steps.empty()
                              ? likelihood.value
                              : graph().data(likelihood.name, likelihood.axes, response.original);

    const ir::Interval bounds = law.distribution->truncation
                                    ? law.distribution->truncation(likelihood.arguments)
                                    : ir::Interval();
    for (const std::size_t bound : law.distribution->truncating_arguments) {
      likelihood.arguments[bound] = transform(response, likelihood.arguments[bound]).value;
    }
    const Expr is_censored = add_censoring(statement, likelihood, original);
    likelihood.correction =
        select(is_censored, graph().literal(0), transform(response, original).log_jacobian);

    const auto require_response = [&](Expr holds, Expr value, const std::string& condition) {
      require(statement.name.span, holds ? select(is_censored, is_censored, holds) : holds, value,
              fmt::format("under {}, '{}' must be {}", law.untruncated->name, likelihood.name,
                          condition));
    };
    const ir::Distribution& whole = *law.untruncated;
    require_response(whole.admits(likelihood.value, likelihood.arguments), likelihood.value,
                     describe(whole.support));
    if (whole.limits) {
      require_response(
          whole.limits(likelihood.arguments).contains(likelihood.value), likelihood.value,
          whole.position_of(ir::Role::Trials) ? "no more than the trials" : "within the bounds");
    }
    require_response(bounds.contains(original), original, "within the bounds");
    program_.likelihoods.push_back(std::move(likelihood));
  }

  /// Returns 1 for the rows that are censored. They are found in original units, where a value that
  /// equals its limit does so exactly.
  Expr add_censoring(const ast::Statement& statement, ir::Random& likelihood, Expr original) {
    Expr is_censored = graph().literal(0);
    for (const auto* written : {&statement.censored_below, &statement.censored_above}) {
      if (!written->has_value()) {
        continue;
      }
      const Expr limit = expressions_.lower(**written, {row_dimension});
      const Expr is_beyond = written == &statement.censored_below ? less_equal(original, limit)
                                                                  : less_equal(limit, original);
      likelihood.arguments.insert(
          likelihood.arguments.end(),
          {transform(data_.responses.at(likelihood.name), limit).value, is_beyond});
      is_censored = is_censored + is_beyond;
    }
    require(statement.name.span, less(is_censored, graph().literal(2)), original,
            "no row can be censored both above and below");
    likelihood.distribution =
        &ir::censored(*likelihood.distribution,
                      {statement.censored_below.has_value(), statement.censored_above.has_value()});
    return is_censored;
  }

  struct Transformed {
    Expr value;
    Expr log_jacobian;
  };

  /// What the response's transforms make of a value. A bound of 0 or less has the log -infinity.
  Transformed transform(const Dataset::Response& response, Expr value) const {
    const Expr zero = graph().literal(0);
    Expr log_jacobian = zero;
    for (const Dataset::Step& step : response.steps) {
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

  ir::Random random_statement(const ast::Statement& statement,
                              const std::vector<std::string>& scope) {
    const Law law(statement);
    const ir::Distribution& distribution = *law.distribution;
    ir::Exprs arguments;
    for (std::size_t i = 0; i < law.arguments.size(); ++i) {
      const Expr argument = arguments.emplace_back(expressions_.lower(*law.arguments[i], scope));
      const SourceSpan& span = law.arguments[i]->name.span;
      require(span, contains(distribution.arguments[i].range, argument), argument,
              distribution.requirement(i));
      if (i > 0 && distribution.arguments[i - 1].role == ir::Role::LowerBound &&
          distribution.arguments[i].role == ir::Role::UpperBound) {
        require(span,
                distribution.is_discrete() ? less_equal(arguments[i - 1], argument)
                                           : less(arguments[i - 1], argument),
                argument, distribution.describe_argument(i) + " must be above the lower");
      }
    }
    return {statement.name.text,
            statement.name.span,
            ir::as_set(expressions_.axes_of(scope)),
            {},
            &distribution,
            arguments};
  }

  void require(const SourceSpan& span, Expr holds, Expr value, std::string message) {
    if (holds && !holds->is_literal(1)) {
      program_.requirements.push_back({span, std::move(message), holds, value});
    }
  }

  const Model& model_;
  const Dataset& data_;
  ir::Program program_{std::make_shared<ir::Graph>()};
  lowering::Expressions expressions_;
  std::size_t saved_elements_ = 0;
};

}  // namespace

ir::Program lower(const Model& model, const Dataset& data) { return Lowering(model, data).run(); }

}  // namespace cenote
