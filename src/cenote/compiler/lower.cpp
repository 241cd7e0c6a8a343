#include "cenote/compiler/lower.h"

#include <algorithm>

#include <fmt/format.h>

#include "cenote/compiler/ir/build.h"
#include "cenote/compiler/ir/functions.h"

namespace cenote {
namespace {

using ast::Expression;
using ir::Axis;
using ir::Expr;

/// Far beyond what a sampler can hold, and low enough that no size overflows.
constexpr std::size_t largest_array = std::size_t{1} << 31U;

ir::Sign sign_of_parameter(const ir::Distribution& prior, const ir::Exprs& arguments) {
  const bool is_positive = prior.lies_between_arguments ? arguments[0]->sign != ir::Sign::Any
                                                        : prior.support != ir::Range::Real;
  return is_positive ? ir::Sign::Positive : ir::Sign::Any;
}

class Lowering {
 public:
  Lowering(const Model& model, const Dataset& data) : model_(model), data_(data) {}

  ir::Program run() {
    add_dimensions();
    add_leaves();
    for (const std::string& name : model_.evaluation_order) {
      add_variable(model_.at(name));
    }
    for (const ast::Statement& likelihood : model_.likelihoods) {
      add_likelihood(likelihood);
    }
    for (const Symbol& symbol : model_.symbols) {
      if (symbol.kind == Symbol::Kind::Parameter ||
          (symbol.kind == Symbol::Kind::Definition && !symbol.is_per_row())) {
        program_.saved.push_back(
            {symbol.name(), axes_of(symbol.dimensions), values_.at(symbol.name())});
      }
    }
    return std::move(program_);
  }

 private:
  ir::Graph& graph() const { return *program_.graph; }
  Axis axis_of(const std::string& dimension) const { return program_.dimensions.at(dimension); }

  std::vector<Axis> axes_of(const std::vector<std::string>& dimensions) const {
    std::vector<Axis> axes(dimensions.size());
    std::ranges::transform(dimensions, axes.begin(),
                           [&](const auto& name) { return axis_of(name); });
    return axes;
  }

  void add_dimensions() {
    const auto add = [&](const std::string& name, Axis::Rank rank) {
      return program_.dimensions[name] = graph().add_axis(name, data_.extents.at(name), rank);
    };
    if (model_.reads_table()) {
      add(row_dimension, Axis::Rank::Row);
    }
    for (const std::string& factor : model_.names(Symbol::Kind::Factor)) {
      const Axis levels = add(factor, Axis::Rank::Factor);
      program_.factor_of_row[factor] =
          graph().bind(levels, axis_of(row_dimension), data_.level_of_row.at(factor));
    }
    for (const Symbol* block : model_.all(Symbol::Kind::Block)) {
      add(block->dimensions[1], Axis::Rank::Block);
    }
  }

  void add_leaves() {
    for (const Symbol& symbol : model_.symbols) {
      const std::string& name = symbol.name();
      if (symbol.is_column()) {
        values_[name] = graph().data(name, axes_of(symbol.dimensions), data_.values.at(name));
      }
      if (symbol.kind == Symbol::Kind::Constant) {
        values_[name] = program_.constants[name] = graph().constant(name);
      }
    }
  }

  void add_variable(const Symbol& symbol) {
    scope_ = symbol.dimensions;
    require_bounded(symbol);
    if (symbol.kind == Symbol::Kind::Definition) {
      values_[symbol.name()] = lower(symbol.statement.value);
      return;
    }
    ir::Random prior = random_statement(symbol.statement);
    prior.value = values_[symbol.name()] = graph().argument(
        symbol.name(), prior.axes, sign_of_parameter(*prior.distribution, prior.arguments));
    program_.priors.push_back(std::move(prior));
  }

  void require_bounded(const Symbol& symbol) const {
    double size = 1;
    for (const Axis& axis : axes_of(symbol.dimensions)) {
      size *= static_cast<double>(axis.extent);
    }
    if (size > static_cast<double>(largest_array)) {
      throw UserError(symbol.statement.name.span,
                      fmt::format("'{}' would have {:.3g} elements, and the limit is {}",
                                  symbol.name(), size, largest_array));
    }
  }

  void add_likelihood(const ast::Statement& statement) {
    scope_ = {row_dimension};
    ir::Random likelihood = random_statement(statement);
    const Expr y = likelihood.value = values_.at(likelihood.name);
    const ir::Distribution& distribution = *likelihood.distribution;
    const ir::Exprs& arguments = likelihood.arguments;
    const auto require_response = [&](Expr holds, const std::string& condition) {
      require(
          statement.name.span, holds, y,
          fmt::format("under {}, '{}' must be {}", distribution.name, likelihood.name, condition));
    };
    require_response(contains(distribution.support, y), describe(distribution.support));
    if (distribution.lies_between_arguments) {
      require_response(less_equal(arguments[0], y) * less_equal(y, arguments[1]),
                       "within the bounds");
    }
    if (distribution.counts_successes) {
      require_response(less_equal(y, arguments[0]), "no more than the trials");
    }
    program_.likelihoods.push_back(std::move(likelihood));
  }

  ir::Random random_statement(const ast::Statement& statement) {
    const Expression& call = statement.value;
    const ir::Distribution& distribution = *ir::find_distribution(call.name.text);
    const ir::Exprs arguments = lower_operands(call);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      require(call.operands[i].name.span, contains(distribution.arguments[i].range, arguments[i]),
              arguments[i], distribution.requirement(i));
    }
    if (distribution.lies_between_arguments) {
      require(call.operands[1].name.span, less(arguments[0], arguments[1]), arguments[1],
              fmt::format("the upper bound of {} must be above the lower", distribution.name));
    }
    return {statement.name.text,
            statement.name.span,
            ir::as_set(axes_of(scope_)),
            {},
            &distribution,
            arguments};
  }

  void require(const SourceSpan& span, Expr holds, Expr value, std::string message) {
    if (holds && !holds->is_literal(1)) {
      program_.requirements.push_back({span, std::move(message), holds, value});
    }
  }

  ir::Exprs lower_operands(const Expression& expression) {
    ir::Exprs operands;
    for (const Expression& operand : expression.operands) {
      operands.push_back(lower(operand));
    }
    return operands;
  }

  Expr lower(const Expression& expression) {
    const std::string& name = expression.name.text;
    switch (expression.kind) {
      case Expression::Kind::Number:
        return graph().literal(expression.number);
      case Expression::Kind::Reference:
        return lower_reference(model_.at(name));
      case Expression::Kind::Operator:
        return ir::apply_operator(name, lower_operands(expression));
      case Expression::Kind::Call:
        return expression.is_reduction()
                   ? lower_reduction(expression)
                   : ir::find_function(name)->build(lower_operands(expression));
      case Expression::Kind::Label:
        break;
    }
    throw InternalError("unknown expression");
  }

  Expr lower_reference(const Symbol& symbol) {
    ir::Bindings bindings;
    for (const std::string& dimension : symbol.dimensions) {
      bindings.push_back(look_up(dimension, *model_.resolve(dimension, scope_)));
    }
    return gather(values_.at(symbol.name()), bindings);
  }

  /// The level of `target` for each label of `source`, which reaches it.
  ir::Binding look_up(const std::string& target, const std::string& source) {
    if (source == target) {
      return {axis_of(target), axis_of(source)};
    }
    if (source == row_dimension) {
      return program_.factor_of_row.at(target);
    }
    const std::string& parent = model_.at(source).statement.parent.text;
    return graph().compose(look_up(target, parent), graph().bind(axis_of(parent), axis_of(source),
                                                                 data_.parent_of_level.at(source)));
  }

  Expr lower_reduction(const Expression& call) {
    const std::string& dimension = call.operands[0].name.text;
    const Axis axis = axis_of(dimension);
    scope_.push_back(dimension);
    Expr body = lower(call.operands[1]);
    scope_.pop_back();

    const auto training = data_.training_extents.find(dimension);
    const std::size_t count =
        training != data_.training_extents.end() ? training->second : axis.extent;
    if (count < axis.extent) {
      std::vector<double> is_training(count, 1);
      is_training.resize(axis.extent);
      body = zero_where_zero(graph().data("is_training", {axis}, is_training), body);
    }
    const Expr total = sum({axis}, body);
    return call.name.text == "mean" ? total / graph().literal(static_cast<double>(count)) : total;
  }

  const Model& model_;
  const Dataset& data_;
  ir::Program program_{std::make_shared<ir::Graph>()};
  std::map<std::string, Expr> values_;
  std::vector<std::string> scope_;
};

}  // namespace

ir::Program lower(const Model& model, const Dataset& data) { return Lowering(model, data).run(); }

}  // namespace cenote
