#include "compiler/lower/expressions.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/ir/build.h"
#include "compiler/ir/functions.h"

namespace cenote::lowering {

using ast::Expression;
using ir::Axis;
using ir::Expr;
using Scope = std::vector<std::string>;

namespace {

/// Such a sum would take an hour for each gradient, and its size could overflow.
void require_few_terms(const Expression& reduction, const std::vector<Axis>& scope) {
  constexpr double most_terms = 1e13;
  double terms = 1;
  for (const Axis& axis : ir::as_set(scope)) {
    terms *= static_cast<double>(axis.extent);
  }
  if (terms > most_terms) {
    throw UserError(
        reduction.name.span,
        fmt::format(
            "with the dimensions around it, this {} has {:.3g} terms, and the limit is {:g}",
            reduction.name.text, terms, most_terms));
  }
}

}  // namespace

Expressions::Expressions(const Model& model, const Dataset& data, ir::Program& program)
    : model_(model), data_(data), program_(program), graph_(*program.graph) {
  add_dimensions();
  for (const Symbol& symbol : model_.symbols) {
    const std::string& name = symbol.name();
    if (symbol.is_column()) {
      values_[name] = graph_.data(name, axes_of(symbol.dimensions), data_.values.at(name));
    }
    if (symbol.kind == Symbol::Kind::Constant) {
      values_[name] = program_.constants[name] = graph_.constant(name);
    }
  }
}

void Expressions::add_dimensions() {
  const auto add = [&](const std::string& name, Axis::Rank rank) {
    return program_.dimensions[name] = graph_.add_axis(name, data_.labels.at(name).size(), rank);
  };
  if (model_.reads_table()) {
    program_.dimensions[row_dimension] =
        graph_.add_axis(row_dimension, data_.rows, Axis::Rank::Row);
  }
  for (const std::string& factor : model_.names(Symbol::Kind::Factor)) {
    const Axis levels = add(factor, Axis::Rank::Factor);
    program_.factor_of_row[factor] =
        graph_.index_map(levels, axis_of(row_dimension), data_.level_of_row.at(factor));
  }
  for (const std::string& dimension : model_.names(Symbol::Kind::Dimension)) {
    add(dimension, Axis::Rank::Block);
  }
  for (const Symbol* block : model_.all(Symbol::Kind::Block)) {
    add(block->dimensions[1], Axis::Rank::Block);
  }
  for (const Symbol& symbol : model_.symbols) {
    if (is_correlation_matrix(symbol.statement) &&
        !program_.dimensions.contains(symbol.dimensions[1])) {
      program_.dimensions[symbol.dimensions[1]] = graph_.add_axis(
          symbol.dimensions[1], axis_of(symbol.dimensions[0]).extent, Axis::Rank::Block);
    }
  }
}

std::vector<Axis> Expressions::axes_of(const std::vector<std::string>& dimensions) const {
  std::vector<Axis> axes(dimensions.size());
  std::ranges::transform(dimensions, axes.begin(), [&](const auto& name) { return axis_of(name); });
  return axes;
}

void Expressions::define(const ir::Random& prior) {
  values_[prior.name] = prior.value;
  const ir::DrawShape shape = prior.distribution->draw_shape;
  const bool is_given_matrix = shape == ir::DrawShape::CorrelationMatrix && data_.has_stored_draws;
  if (prior.value->sign == ir::Sign::Any && (shape == ir::DrawShape::Element || is_given_matrix)) {
    effects_.insert(prior.value);
  }
}

ir::Exprs Expressions::lower_operands(const Expression& expression, const Scope& scope) {
  ir::Exprs operands;
  for (const Expression& operand : expression.operands) {
    operands.push_back(lower(operand, scope));
  }
  return operands;
}

Expr Expressions::lower(const Expression& expression, const Scope& scope) {
  const std::string& name = expression.name.text;
  switch (expression.kind) {
    case Expression::Kind::Number:
      return graph_.literal(expression.number);
    case Expression::Kind::Reference:
      return lower_reference(expression, scope);
    case Expression::Kind::IsLabel:
      return gather(
          indicator(graph_, axis_of(name),
                    position_of_label(expression.subscripts[0], name, data_.labels.at(name))),
          {look_up(name, *model_.resolve(name, scope))});
    case Expression::Kind::Operator:
      return ir::apply_operator(name, lower_operands(expression, scope));
    case Expression::Kind::Call:
      return expression.is_reduction()
                 ? lower_reduction(expression, scope)
                 : ir::find_function(name)->build(lower_operands(expression, scope));
    case Expression::Kind::Label:
      break;
  }
  throw InternalError("unknown expression");
}

Expr Expressions::lower_reference(const Expression& reference, const Scope& scope) {
  const Symbol& symbol = model_.at(reference.name.text);
  const std::vector<std::string> written = symbol.written_dimensions();
  Expr value = values_.at(symbol.name());
  ir::IndexMaps maps;
  for (std::size_t i = 0; i < written.size(); ++i) {
    const Axis axis = axis_of(symbol.dimensions[i]);
    if (const ast::Name* label = reference.label_for(i, written.size())) {
      value = at_label(symbol.name(), value, axis,
                       position_of_label(*label, written[i], data_.labels.at(written[i])));
    } else {
      maps.push_back(look_up(written[i], *model_.resolve(written[i], scope)));
      maps.back().target = axis;
    }
  }
  return gather(value, maps);
}

Expr Expressions::at_label(const std::string& name, Expr value, Axis axis, std::size_t position) {
  const auto prior = std::ranges::find(program_.priors, value, &ir::Random::value);
  if (prior != program_.priors.end() && prior->name == name && !prior->labels.empty() &&
      prior->draw_axes[0] == axis) {
    Expr& label = labels_read_[{name, position}];
    if (!label) {
      label = at(value, axis, position);
      prior->labels[position].gathered = label->operands[0];
      effects_.insert(label);
    }
    return label;
  }
  // As a sum over all labels, an effect is the coefficient of a column, and can be integrated out.
  return effects_.contains(value) ? sum({axis}, indicator(graph_, axis, position) * value)
                                  : at(value, axis, position);
}

/// The level of `target` for each label of `source`, which reaches it.
ir::IndexMap Expressions::look_up(const std::string& target, const std::string& source) {
  if (source == target) {
    return {axis_of(target), axis_of(source)};
  }
  if (source == row_dimension) {
    return program_.factor_of_row.at(target);
  }
  const std::size_t way = model_.parent_towards(source, target);
  const std::string& parent = model_.at(source).statement.parents[way].text;
  return graph_.compose(
      look_up(target, parent),
      graph_.index_map(axis_of(parent), axis_of(source), data_.parent_levels.at(source)[way]));
}

Expr Expressions::lower_reduction(const Expression& call, Scope scope) {
  const std::string& dimension = call.operands[0].name.text;
  const Axis axis = axis_of(dimension);
  scope.push_back(dimension);
  require_few_terms(call, axes_of(scope));
  Expr body = lower(call.operands[1], scope);

  const auto training = data_.training_extents.find(dimension);
  const std::size_t count =
      training != data_.training_extents.end() ? training->second : axis.extent;
  if (count < axis.extent) {
    std::vector<double> is_training(count, 1);
    is_training.resize(axis.extent);
    body = zero_where_zero(graph_.data("is_training", {axis}, is_training), body);
  }
  const Expr total = sum({axis}, body);
  return call.name.text == "mean" ? total / graph_.literal(static_cast<double>(count)) : total;
}

}  // namespace cenote::lowering
