#include "compiler/lower/expressions.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "compiler/check/check.h"
#include "compiler/ir/build.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/labels.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/sides.h"
#include "compiler/lower/gaps.h"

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
    if (symbol.is_column() || model_.is_response_factor(name)) {
      add_column(symbol);
    }
    if (symbol.kind == Symbol::Kind::Constant) {
      values_[name] = program_.constants[name] = graph_.constant(name);
    }
  }
}

void Expressions::add_column(const Symbol& column) {
  const std::string& name = column.name();
  // A prediction that reads a missing cell fails by its NaN.
  const bool is_filled =
      column.may_have_gaps() && (!data_.has_stored_draws || model_.is_response(name));
  const std::shared_ptr<const Numbers> by_row =
      is_filled ? with_gaps_filled(data_.values.at(name)) : data_.values.at(name);
  values_[name] = column.has_cells() ? add_cells(column, *by_row)
                                     : graph_.data(name, axes_of(column.dimensions), by_row);
  if (!column.has_cells()) {
    columns_[name] = values_[name];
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
    if (symbol.imputed_column.empty()) {
      axes_of(symbol.dimensions);
    }
  }
}

Axis Expressions::axis_of(const std::string& dimension) const {
  if (!program_.dimensions.contains(dimension)) {
    program_.dimensions[dimension] =
        graph_.add_axis(dimension, labels_of(dimension).size(), Axis::Rank::Block);
  }
  return program_.dimensions.at(dimension);
}

const std::vector<std::string>& Expressions::labels_of(const std::string& dimension) const {
  return data_.labels.at(model_.base_of(dimension));
}

Expr Expressions::add_cells(const Symbol& column, const Numbers& by_row) {
  constexpr double most_cells = 1e8;
  const ir::Axes axes = ir::as_set(axes_of(column.written_dimensions()));
  double count = 1;
  for (const Axis& axis : axes) {
    count *= static_cast<double>(axis.extent);
  }
  if (count > most_cells) {
    throw UserError(
        column.statement.name.span,
        fmt::format("the subscripts of '{}' have {:.3g} combinations, and the limit is {:g}",
                    column.name(), count, most_cells));
  }

  ir::Cells cells{{}, Indices(size_of(axes), -1), Indices(size_of(axes), -1)};
  std::vector<double> values(size_of(axes), by_row[0]);
  ir::IndexMaps levels;
  for (const std::string& factor : column.written_dimensions()) {
    levels.push_back(program_.factor_of_row.at(factor));
  }
  cells.of_row = elements_read(axes, levels, {axis_of(row_dimension)});
  for (std::int32_t row = 0; std::cmp_less(row, cells.of_row.size()); ++row) {
    const std::int32_t cell = cells.of_row[row];
    if (std::exchange(cells.last_row[cell], row) < 0) {
      cells.first_row[cell] = row;
      values[cell] = by_row[row];
    }
  }
  cells.array = graph_.data(column.name(), axes, values);
  return (program_.cells[column.name()] = std::move(cells)).array;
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
      return as_number(expression, scope);
    case Expression::Kind::IsLabel:
      return lower_is_label(expression, scope);
    case Expression::Kind::Level:
      return label_as_number(expression.name, scope);
    case Expression::Kind::Operator:
      return lower_operator(expression, scope);
    case Expression::Kind::Call:
      return expression.is_reduction()
                 ? lower_reduction(expression, scope)
                 : ir::find_function(name)->build(lower_operands(expression, scope));
    case Expression::Kind::Label:
      break;
  }
  throw InternalError("unknown expression");
}

Expr Expressions::lower_is_label(const Expression& comparison, const Scope& scope) {
  const Expression subject = comparison.operands.empty()
                                 ? Expression{Expression::Kind::Level, comparison.name}
                                 : comparison.operands[0];
  const std::string dimension =
      comparison.operands.empty() ? comparison.name.text : model_.dimension_of_value(subject);
  const std::size_t position =
      position_of_label(comparison.subscripts[0], dimension, labels_of(dimension));
  return at_value(indicator(graph_, axis_of(dimension), position), subject, scope);
}

Expr Expressions::lower_operator(const Expression& operation, const Scope& scope) {
  if (!compares_levels(model_, operation)) {
    return ir::apply_operator(operation.name.text, lower_operands(operation, scope));
  }
  ir::Exprs positions;
  for (const Expression& side : operation.operands) {
    const std::string dimension =
        side.kind == Expression::Kind::Level ? side.name.text : model_.dimension_of_value(side);
    positions.push_back(at_value(positions_along(graph_, axis_of(dimension)), side, scope));
  }
  return ir::apply_operator(operation.name.text, positions);
}

/// `value` is a level, or a parameter whose values are labels.
Expr Expressions::at_value(Expr along_dimension, const Expression& value, const Scope& scope) {
  return value.kind == Expression::Kind::Level
             ? in_scope(along_dimension, value.name.text, scope)
             : at_code(along_dimension, model_.dimension_of_value(value),
                       lower_reference(value, scope));
}

Expr Expressions::at_code(Expr along_dimension, const std::string& dimension, Expr code) const {
  const ir::IndexMap choice = choice_among(dimension);
  return pick(gather(along_dimension, {choice}),
              codes_along(graph_, choice.source, codes_of(dimension)), code);
}

Expr Expressions::as_number(const Expression& reference, const Scope& scope) {
  const std::string dimension = model_.dimension_of_value(reference);
  return dimension.empty() ? lower_reference(reference, scope)
                           : at_value(numbers_along(reference.name, dimension), reference, scope);
}

std::size_t Expressions::training_extent(const std::string& dimension) const {
  const auto training = data_.training_extents.find(model_.base_of(dimension));
  return training != data_.training_extents.end() ? training->second : axis_of(dimension).extent;
}

std::vector<double> Expressions::codes_of(const std::string& dimension) const {
  const std::span labels = std::span(labels_of(dimension)).first(training_extent(dimension));
  return codes_of_labels({labels.begin(), labels.end()});
}

ir::IndexMap Expressions::choice_among(const std::string& dimension) const {
  Indices labels(training_extent(dimension));
  std::iota(labels.begin(), labels.end(), 0);
  const Axis choice = graph_.add_axis(model_.base_of(dimension), labels.size(), Axis::Rank::Block);
  return graph_.index_map(axis_of(dimension), choice, std::move(labels));
}

/// Where a factor is drawn, what reads it must follow its value, and not the table's levels.
bool Expressions::is_picked_by_response(const std::string& dimension, const Scope& scope) {
  if (!model_.is_response_factor(dimension) || model_.resolve(dimension, scope) != row_dimension) {
    return false;
  }
  row_lookups_.insert(dimension);
  return data_.has_stored_draws || data_.draws_responses;
}

Expr Expressions::in_scope(Expr along_dimension, const std::string& dimension, const Scope& scope) {
  return is_picked_by_response(dimension, scope)
             ? at_code(along_dimension, dimension, values_.at(dimension))
             : gather(along_dimension, {look_up(dimension, *model_.resolve(dimension, scope))});
}

Expr Expressions::position_of(const std::string& dimension, const Scope& scope) {
  return in_scope(positions_along(graph_, axis_of(dimension)), dimension, scope);
}

Expr Expressions::numbers_along(const ast::Name& place, const std::string& dimension) {
  Expr& numbers = numbers_[dimension];
  if (!numbers) {
    numbers = graph_.data(dimension, {axis_of(dimension)},
                          numbers_of_labels(place, labels_of(dimension)));
  }
  return numbers;
}

Expr Expressions::label_as_number(const ast::Name& dimension, const Scope& scope) {
  return in_scope(numbers_along(dimension, dimension.text), dimension.text, scope);
}

Expr Expressions::is_at_start(const ast::Statement& statement, const Scope& scope) {
  Expr is_before;
  const auto add = [&](const ast::Name& subscript) {
    // A `dim` of the left side gives each element one lag, and that of a sum gives it all.
    const bool is_own = std::ranges::count(scope, subscript.lag) > 0;
    const Expr lag =
        is_own ? label_as_number({subscript.lag, subscript.span}, scope)
               : graph_.literal(static_cast<double>(std::ranges::max(model_.lags_of(subscript))));
    const Expr reaches = less(position_of(subscript.text, scope), lag);
    is_before = is_before ? elementwise(ir::Op::Max, {is_before, reaches}) : reaches;
  };
  std::set<std::pair<std::string, std::string>> seen;
  for (const Expression* root : statement.expressions()) {
    ast::for_each_part(*root, [&](const Expression& part) {
      for (const ast::Name& subscript : part.subscripts) {
        if (!subscript.lag.empty() && seen.emplace(subscript.text, subscript.lag).second) {
          add(subscript);
        }
      }
    });
  }
  return is_before;
}

/// A lag that is a `dim` is a choice among those that its labels give.
Expr Expressions::looking_back(Expr value, Axis axis, const ast::Name& subscript) {
  const std::vector<std::size_t> lags = model_.lags_of(subscript);
  if (model_.find(subscript.lag) == nullptr) {
    return lagged(value, axis, lags[0]);
  }
  Expr chosen = graph_.literal(0);
  for (std::size_t i = 0; i < lags.size(); ++i) {
    const Expr is_its = indicator(graph_, axis_of(subscript.lag), i);
    const Expr earlier = lagged(value, axis, lags[i]);
    // A product is linear in a parameter, as the rewrites need.
    chosen = chosen + (value->varies() ? is_its * earlier : zero_where_zero(is_its, earlier));
  }
  return chosen;
}

Expr Expressions::lower_reference(const Expression& reference, const Scope& scope) {
  const Symbol& symbol = model_.at(reference.name.text);
  const std::vector<std::string> written = symbol.written_dimensions();
  const std::size_t unsaid = written.size() - reference.subscripts.size();
  Expr value = values_.at(symbol.name());
  ir::IndexMaps maps;
  std::vector<std::pair<Expr, Expr>> picks;  // the codes of a choice, and the one chosen
  auto variable = reference.operands.begin();
  for (std::size_t i = 0; i < written.size(); ++i) {
    const Axis axis = axis_of(symbol.has_cells() ? written[i] : symbol.dimensions[i]);
    const ast::Name subscript =
        i < unsaid ? ast::Name{row_dimension} : reference.subscripts[i - unsaid];
    if (subscript.is_label) {
      value = at_label(symbol.name(), value, axis,
                       position_of_label(subscript, written[i], labels_of(written[i])));
      continue;
    }
    if (!subscript.lag.empty()) {
      value = looking_back(value, axis, subscript);
    }
    if (subscript.is_variable || is_picked_by_response(subscript.text, scope)) {
      maps.push_back(choice_among(written[i]));
      const Expr codes = codes_along(graph_, maps.back().source, codes_of(written[i]));
      picks.emplace_back(codes, subscript.is_variable ? lower_reference(*variable++, scope)
                                                      : values_.at(subscript.text));
    } else {
      maps.push_back(look_up(subscript.text, *model_.resolve(subscript.text, scope)));
    }
    maps.back().target = axis;
  }
  value = gather(value, maps);
  for (const auto& [codes, chosen] : picks) {
    value = pick(value, codes, chosen);
  }
  return value;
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
  if (source == row_dimension) {
    row_lookups_.insert(target);
  }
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

  const std::size_t count = training_extent(dimension);
  if (count < axis.extent) {
    std::vector<double> is_training(count, 1);
    is_training.resize(axis.extent);
    body = zero_where_zero(graph_.data("is_training", {axis}, is_training), body);
  }
  const Expr total = sum({axis}, body);
  return call.name.text == "mean" ? total / graph_.literal(static_cast<double>(count)) : total;
}

}  // namespace cenote::lowering
