#include "compiler/lower.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "compiler/ir/build.h"
#include "compiler/lower/absent_cells.h"
#include "compiler/lower/likelihoods.h"
#include "compiler/lower/processes.h"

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
    const auto imputations = fill_gaps(model_, data_, expressions_, program_);
    for (const Symbol& symbol : model_.symbols) {
      if (symbol.is_read_ahead()) {
        declare_ahead(symbol);
      }
    }
    for (const std::string& name : model_.evaluation_order) {
      add_variable(model_.at(name));
      require_few_operations(graph(), model_.at(name).statement.name.span);
    }
    add_likelihoods(model_, data_, expressions_, program_, imputations);
    lowering::order_priors_by_dependence(program_);
    for (const Symbol& symbol : model_.symbols) {
      if (!symbol.imputed_column.empty()) {
        if (const auto found = imputations.find(symbol.imputed_column);
            found != imputations.end()) {
          program_.saved.push_back({symbol.name(), found->second.value->axes, found->second.value});
        }
      } else if (symbol.kind == Symbol::Kind::Parameter ||
                 (symbol.kind == Symbol::Kind::Definition && !symbol.is_per_row())) {
        program_.saved.push_back({symbol.name(), expressions_.axes_of(symbol.dimensions),
                                  expressions_.value_of(symbol.name())});
      }
    }
    return data_.has_stored_draws ? std::move(program_)
                                  : lowering::guard_absent_cells(std::move(program_));
  }

 private:
  ir::Graph& graph() const { return *program_.graph; }

  void declare_ahead(const Symbol& symbol) {
    const auto is_positive = [](const ast::Statement* side) {
      const ir::Distribution& law = *Law(*side).distribution;
      return law.support != ir::Range::Real && !law.is_discrete();
    };
    const bool has_sign = symbol.kind == Symbol::Kind::Parameter &&
                          std::ranges::all_of(symbol.statement.sides(), is_positive);
    expressions_.define(
        symbol.name(),
        graph().argument(symbol.name(), ir::as_set(expressions_.axes_of(symbol.dimensions)),
                         has_sign ? ir::Sign::Positive : ir::Sign::Any));
  }

  void add_variable(const Symbol& symbol) {
    const ast::Statement& statement = symbol.statement;
    require_bounded(symbol);
    ir::Random prior{symbol.name(), statement.name.span,
                     ir::as_set(expressions_.axes_of(symbol.dimensions))};
    if (symbol.kind == Symbol::Kind::Parameter) {
      add_law(prior, symbol);
    } else if (symbol.is_read_ahead()) {
      prior.distribution = &ir::point();
      prior.arguments = {definition_of(symbol)};
    } else {
      expressions_.define(symbol.name(), definition_of(symbol));
      return;
    }
    if (symbol.cycle) {
      prior.cycle = {symbol.cycle->name, expressions_.axis_of(symbol.cycle->dimension)};
      prior.value = expressions_.value_of(symbol.name());
    } else {
      prior.value = graph().argument(symbol.name(), prior.axes, sign_of(prior));
    }
    expressions_.define(prior);
    program_.priors.push_back(std::move(prior));
  }

  Expr definition_of(const Symbol& symbol) {
    const ast::Statement& statement = symbol.statement;
    const Expr usual = expressions_.lower(statement.value, symbol.dimensions);
    if (statement.otherwise.empty()) {
      return usual;
    }
    const Expr is_at_start = expressions_.is_at_start(statement, symbol.dimensions);
    return select(is_at_start, expressions_.lower(statement.otherwise[0].value, symbol.dimensions),
                  usual);
  }

  void add_law(ir::Random& prior, const Symbol& symbol) {
    const ast::Statement& statement = symbol.statement;
    const Expr is_at_start = expressions_.is_at_start(statement, symbol.dimensions);
    const ir::Side usual =
        laws_.lower(statement, symbol.dimensions, is_at_start ? 1 - is_at_start : Expr());
    prior.distribution = usual.distribution;
    prior.arguments = usual.arguments;
    if (is_at_start) {
      const ir::Side other = laws_.lower(statement.otherwise[0], symbol.dimensions, is_at_start);
      set_sides(prior, usual, other);
      require_same_ends(prior, usual, other);
    } else if (statement.is_increasing) {
      make_increasing(prior, expressions_.axis_of(symbol.dimensions.back()));
    } else if (symbol.is_process()) {
      make_process(prior, symbol, data_, expressions_);
    } else if (!statement.correlation.text.empty()) {
      correlate(prior, statement.correlation.text);
    } else if (prior.distribution->is_joint()) {
      prior.draw_axes = draw_axes_of(symbol, *prior.distribution);
    }
  }

  /// All elements of a parameter have one kind of map to unconstrained space.
  void require_same_ends(const ir::Random& prior, const ir::Side& usual,
                         const ir::Side& other) const {
    const auto ends_of = [&](const auto& law) {
      const auto [lower, upper] = law.distribution->interval(graph(), law.arguments);
      return std::pair(static_cast<bool>(lower), static_cast<bool>(upper));
    };
    if (ends_of(prior) != ends_of(usual) ||
        (other.distribution != &ir::flat() && ends_of(prior) != ends_of(other))) {
      throw UserError(prior.span,
                      "both sides of 'else' need a lower bound if one has, and likewise an upper; "
                      "add one with in (lower, upper)");
    }
  }

  void make_increasing(ir::Random& prior, ir::Axis axis) const {
    const auto differs = [&](Expr value) { return value && has(value->axes, axis); };
    const auto [lower, upper] = prior.distribution->interval(graph(), prior.arguments);
    if (differs(lower) || differs(upper)) {
      throw UserError(prior.span, "what is increasing has the same bounds for all its labels");
    }
    if (std::ranges::any_of(prior.arguments, differs) &&
        std::ranges::any_of(prior.arguments, [](Expr argument) { return argument->varies(); })) {
      throw UserError(
          prior.span,
          fmt::format("the chance that '{}' increases would depend on parameters, since its prior "
                      "differs by {} and has some; let it do only one of those",
                      prior.name, graph().name_of(axis)));
    }
    prior.increases_along = prior.closed_along = axis;
  }

  ir::Sign sign_of(const ir::Random& prior) const {
    if (prior.distribution->is_discrete()) {
      return prior.distribution->support == ir::Range::Binary ? ir::Sign::NonNegative
                                                              : ir::Sign::Any;
    }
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

  const Model& model_;
  const Dataset& data_;
  ir::Program program_{std::make_shared<ir::Graph>()};
  lowering::Expressions expressions_;
  lowering::Laws laws_{model_, expressions_, program_};
  std::size_t saved_elements_ = 0;
};

}  // namespace

ir::Program lower(const Model& model, const Dataset& data) { return Lowering(model, data).run(); }

}  // namespace cenote
