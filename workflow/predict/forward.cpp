#include "workflow/predict/forward.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/primitive.h"
#include "compiler/passes/row_groups.h"
#include "support/memory.h"
#include "support/text.h"

namespace cenote {
namespace {

constexpr std::uint64_t always = std::numeric_limits<std::uint64_t>::max();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

bool differ(const passes::RowKeys& keys, std::size_t first, std::size_t second) {
  const auto in_level = [&](const ir::IndexMap& factor) {
    return factor.at(first) != factor.at(second);
  };
  const auto in_value = [&](ir::Expr column) {
    const std::size_t width = column->data->size() / column->axes[0].extent;
    for (std::size_t j = 0; j < width; ++j) {
      if (std::islessgreater((*column->data)[first * width + j],
                             (*column->data)[second * width + j])) {
        return true;
      }
    }
    return false;
  };
  return std::ranges::any_of(keys.factors, in_level) || std::ranges::any_of(keys.columns, in_value);
}

}  // namespace

Forward::Forward(const ir::Program& program, const std::vector<ir::Random>& responses,
                 ConstantValues constants, Options options)
    : graph_(program.graph),
      constants_(std::move(constants)),
      options_(std::move(options)),
      memory_(graph_->size()) {
  for (const ir::Random& prior : program.priors) {
    add_variable({prior});
  }
  for (const auto& [name, cells] : program.cells) {
    memory_[cells.array->id].column = columns_.size();
    columns_.push_back({name, cells});
  }
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const ir::Random& censored = program.likelihoods[i];
    const auto column = std::ranges::find(columns_, censored.name, &Column::name);
    variable_of_likelihood_.push_back(variables_.size());
    if (column != columns_.end()) {
      column->variable = variables_.size();
      memory_[column->cells.array->id].changes = true;
      find_rivals(*column, responses[i]);
    }
    if (column != columns_.end() || options_.is_simulation) {
      add_variable(
          {responses[i],
           true,
           {censored.argument(ir::Role::LowerLimit), censored.argument(ir::Role::UpperLimit)}});
    }
  }
  for (std::size_t id = 0; id < memory_.size(); ++id) {
    for (const ir::Expr operand : graph_->node(id)->operands) {
      memory_[id].changes = memory_[id].changes || memory_[operand->id].changes;
    }
  }
}

void Forward::find_rivals(Column& column, const ir::Random& response) const {
  const std::optional<passes::RowKeys> keys =
      passes::row_keys(response.arguments, response.axes[0]);
  for (std::size_t row = options_.training_rows; row < column.cells.of_row.size(); ++row) {
    const std::size_t cell = column.cells.of_row[row];
    const std::size_t last = column.cells.last_row[cell];
    if (row != last && (!keys || differ(*keys, row, last))) {
      column.rivals.emplace(cell, last);
    }
  }
  if (options_.is_simulation && !column.rivals.empty()) {
    fail_at_rival(column, column.rivals.begin()->second);
  }
}

void Forward::fail_at_rival(const Column& column, std::size_t row) const {
  throw UserError(fmt::format(
      "{}: an earlier row is of the same cell of {}, and differs in what the model reads, so the "
      "series could go on in two ways. Give each cell one row, or take one step at a time.",
      options_.place(row - options_.training_rows), quote(column.name)));
}

void Forward::add_variable(Variable variable) {
  Memory& memory = memory_of(variable.statement.value);
  memory.variable = variables_.size();
  memory.changes = true;
  variable.waits.resize(memory.values.size());
  variables_.push_back(std::move(variable));
}

Forward::Memory& Forward::memory_of(ir::Expr node) {
  Memory& memory = memory_[node->id];
  if (memory.values.empty()) {
    require_memory(2.0 * sizeof(double) * size_of(node->axes), "running the model forwards");
    memory.values.resize(size_of(node->axes));
    memory.stamps.resize(memory.values.size());
  }
  return memory;
}

void Forward::begin(Rng& rng) {
  rng_ = &rng;
  draw_ = ++clock_;
  waiting_.clear();
  absent_from_.clear();
}

void Forward::give(ir::Expr parameter, const std::vector<std::int64_t>& source,
                   const Vector& values) {
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (source[i] >= 0 && !std::isnan(values[source[i]])) {
      keep({*memory_[parameter->id].variable, i}, values[source[i]]);
    }
  }
}

double Forward::operator()(ir::Expr expr, const ir::Axes& axes, std::size_t element) {
  while (true) {
    attempt_ = ++clock_;
    cursor_.move_to(axes, element);
    const double value = value_of(expr);
    if (waiting_.empty()) {
      return value;
    }
    settle();
  }
}

double Forward::argument(const ir::Random& statement, std::size_t which, std::size_t element) {
  const double value = (*this)(statement.arguments[which], statement.axes, element);
  if (std::isnan(value) && !absent_from_.empty()) {
    fail(statement, element, "");
  }
  return value;
}

double Forward::response(std::size_t likelihood, std::size_t row) {
  const Element element{variable_of_likelihood_[likelihood], row};
  waiting_.push_back(element);
  settle();
  return read(element);
}

double Forward::value_of(ir::Expr node) {
  const Memory& memory = memory_[node->id];
  if (memory.variable) {
    return recorded({*memory.variable, cursor_.element_of(node->axes)});
  }
  switch (node->op) {
    case ir::Op::Literal:
      return node->literal;
    case ir::Op::Data:
      return memory.column ? read_cell(columns_[*memory.column])
                           : (*node->data)[cursor_.element_of(node->axes)];
    case ir::Op::Gather:
      return cursor_.through(node->maps, [&] { return value_of(node->operands[0]); });
    default:
      return remembered(node);
  }
}

double Forward::remembered(ir::Expr node) {
  Memory& memory = memory_of(node);
  const std::size_t element = cursor_.element_of(node->axes);
  const std::uint64_t valid = memory.changes ? draw_ : always;
  if (memory.stamps[element] == attempt_) {
    ++misses_;
  } else if (memory.stamps[element] != valid) {
    const std::size_t earlier_misses = misses_;
    memory.values[element] = computed(node);
    memory.stamps[element] = misses_ == earlier_misses ? valid : attempt_;
  }
  return memory.values[element];
}

/// A choice reads only what it chooses, and no comparison hides a NaN.
double Forward::computed(ir::Expr node) {
  if (node->op == ir::Op::Constant) {
    return constants_.at(node->name);
  }
  if (node->op == ir::Op::Reduce) {
    return summed(node);
  }
  if (node->op == ir::Op::Result) {
    return result_of_call(node);
  }
  if (node->op == ir::Op::Select) {
    const double condition = value_of(node->operands[0]);
    return std::isnan(condition) ? condition : value_of(node->operands[condition != 0 ? 1 : 2]);
  }
  std::array<double, ir::most_operands> all{};
  const std::span operands = std::span(all).first(node->operands.size());
  std::ranges::transform(node->operands, operands.begin(),
                         [&](ir::Expr operand) { return value_of(operand); });
  return std::ranges::any_of(operands, [](double value) { return std::isnan(value); })
             ? not_a_number
             : ir::compute(node->op, operands);
}

/// With maps, only the terms that fall on the present element count.
double Forward::summed(ir::Expr node) {
  ir::Cursor outside = cursor_;
  double total = 0;
  for (std::size_t term = 0; term < size_of(node->summed); ++term) {
    cursor_.move_to(node->summed, term);
    const auto falls_here = [&](const ir::IndexMap& map) {
      return map.at(cursor_.along(map.source)) == outside.along(map.target);
    };
    total += std::ranges::all_of(node->maps, falls_here) ? value_of(node->operands[0]) : 0;
  }
  cursor_ = outside;
  return total;
}

/// It fills in all elements of the result at once.
double Forward::result_of_call(ir::Expr result) {
  const ir::Expr call = result->operands[0];
  const std::size_t earlier_misses = misses_;
  const ir::Cursor outside = cursor_;
  std::vector<Vector> arrays;
  std::vector<double*> starts;
  for (const ir::Expr operand : call->operands) {
    Vector& values = arrays.emplace_back(size_of(operand->axes));
    starts.push_back(values.data());
    for (std::size_t i = 0; i < values.size(); ++i) {
      cursor_.move_to(operand->axes, i);
      values[i] = value_of(operand);
    }
  }
  cursor_ = outside;
  for (const ir::Axes& axes : call->primitive->result_axes()) {
    starts.push_back(arrays.emplace_back(size_of(axes)).data());
  }
  call->primitive->run({starts.data(), starts.data() + call->operands.size(), rng_});
  Memory& memory = memory_of(result);
  std::ranges::copy(arrays[call->operands.size() + result->result], memory.values.begin());
  std::ranges::fill(memory.stamps,
                    misses_ > earlier_misses ? attempt_ : (memory.changes ? draw_ : always));
  return memory.values[cursor_.element_of(result->axes)];
}

double Forward::read_cell(const Column& column) {
  const ir::Cells& cells = column.cells;
  const std::size_t cell = cursor_.element_of(cells.array->axes);
  const std::int32_t row = (options_.is_simulation ? cells.last_row : cells.first_row)[cell];
  if (row < 0) {
    absent_from_ = column.name;
    return not_a_number;
  }
  if (std::cmp_greater_equal(row, options_.training_rows) && column.rivals.contains(cell)) {
    fail_at_rival(column, column.rivals.at(cell));
  }
  return column.variable ? recorded({*column.variable, static_cast<std::size_t>(row)})
                         : (*cells.array->data)[cell];
}

double Forward::read(const Element& element) {
  const Variable& variable = variables_[element.variable];
  const Memory& memory = memory_[variable.statement.value->id];
  if (memory.stamps[element.number] == draw_) {
    return memory.values[element.number];
  }
  if (variable.waits[element.number] == draw_) {
    throw UserError(variable.statement.span,
                    "this depends on itself without a lag, so it cannot be drawn");
  }
  waiting_.push_back(element);
  ++misses_;
  return not_a_number;
}

/// Others read a response as it is recorded, as they do in a fit.
double Forward::recorded(const Element& element) {
  const Variable& variable = variables_[element.variable];
  if (variable.is_response && element.number < options_.training_rows) {
    return (*variable.statement.value->data)[element.number];
  }
  double value = read(element);
  const auto [lower, upper] = variable.limits;
  if (!lower && !upper) {
    return value;
  }
  const ir::Cursor outside = cursor_;
  const bool is_count = variable.statement.distribution->is_discrete();
  cursor_.move_to(variable.statement.axes, element.number);
  if (lower) {
    value = std::max(value, is_count ? std::floor(value_of(lower)) : value_of(lower));
  }
  if (upper) {
    value = std::min(value, is_count ? std::ceil(value_of(upper)) : value_of(upper));
  }
  cursor_ = outside;
  return value;
}

void Forward::settle() {
  while (!waiting_.empty()) {
    const Element element = waiting_.back();
    Variable& variable = variables_[element.variable];
    if (memory_[variable.statement.value->id].stamps[element.number] == draw_) {
      waiting_.pop_back();
      continue;
    }
    attempt_ = ++clock_;
    misses_ = 0;
    variable.waits[element.number] = draw_;
    if (variable.statement.increases_along) {
      try_to_draw_increasing(element);
    } else {
      try_to_draw(element);
    }
  }
}

Vector Forward::arguments_of(const Element& element) {
  const ir::Random& statement = variables_[element.variable].statement;
  cursor_.move_to(statement.axes, element.number);
  Vector arguments(statement.arguments.size());
  std::ranges::transform(statement.arguments, arguments.begin(),
                         [&](ir::Expr argument) { return value_of(argument); });
  return arguments;
}

void Forward::try_to_draw(const Element& element) {
  const Vector arguments = arguments_of(element);
  const bool is_definition = variables_[element.variable].statement.distribution == &ir::point();
  if (misses_ == 0) {
    keep(element, is_definition ? arguments[0] : draw(element, arguments));
  }
}

/// Draws from one distribution are sorted. Those from several are tried until they increase.
void Forward::try_to_draw_increasing(const Element& element) {
  constexpr int most_tries = 1'000'000;
  const ir::Random& statement = variables_[element.variable].statement;
  const ir::Axis axis = *statement.increases_along;
  const std::size_t stride = ir::Offsets(statement.axes, {}, axis).at(1);
  const std::size_t first = element.number - element.number / stride % axis.extent * stride;
  const auto at = [&](std::size_t k) { return Element{element.variable, first + k * stride}; };
  std::vector<Vector> arguments(axis.extent);
  for (std::size_t k = 0; k < axis.extent; ++k) {
    if (memory_[statement.value->id].stamps[at(k).number] == draw_) {
      fail(statement, element.number, "what is increasing is given whole, or not at all");
    }
    arguments[k] = arguments_of(at(k));
  }
  Vector values(axis.extent);
  for (int tries = 0; misses_ == 0; ++tries) {
    for (std::size_t k = 0; k < axis.extent; ++k) {
      values[k] = draw(at(k), arguments[k]);
    }
    if (std::ranges::is_sorted(values) ||
        std::ranges::count(arguments, arguments[0]) == std::ssize(arguments)) {
      std::ranges::sort(values);
      for (std::size_t k = 0; k < axis.extent; ++k) {
        keep(at(k), values[k]);
      }
      return;
    }
    if (tries == most_tries) {
      fail(statement, element.number, "draws from these distributions almost never increase");
    }
  }
}

double Forward::draw(const Element& element, const Vector& arguments) {
  const ir::Random& statement = variables_[element.variable].statement;
  const ir::Distribution& law = *statement.distribution;
  if (const std::optional<std::size_t> bad = law.first_invalid(arguments)) {
    const bool is_for_absence = std::isnan(arguments[*bad]) && !absent_from_.empty();
    fail(statement, element.number,
         is_for_absence
             ? ""
             : fmt::format("{}, but it is {:.6g}", law.requirement(*bad), arguments[*bad]));
  }
  const double value = law.draw ? law.draw(*rng_, arguments.data()) : not_a_number;
  if (std::isnan(value)) {
    fail(statement, element.number,
         "no value can be drawn from this distribution; a flat one gives none");
  }
  return value;
}

void Forward::keep(const Element& element, double value) {
  Memory& memory = memory_[variables_[element.variable].statement.value->id];
  memory.values[element.number] = value;
  memory.stamps[element.number] = draw_;
}

/// Without a cause, it is an absent cell.
void Forward::fail(const ir::Random& statement, std::size_t element, std::string cause) const {
  if (cause.empty()) {
    cause =
        fmt::format("a lag reaches a cell of {} that no row has; add rows for the levels between",
                    quote(absent_from_));
  }
  const bool is_by_row = statement.value->op == ir::Op::Data && element >= options_.training_rows;
  throw UserError(
      statement.span,
      cause + (is_by_row ? ", at " + options_.place(element - options_.training_rows) : ""));
}

}  // namespace cenote
