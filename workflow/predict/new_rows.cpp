#include "workflow/predict/new_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "table/cells.h"
#include "workflow/binding/derived_blocks.h"
#include "workflow/binding/exclusive_pairs.h"
#include "workflow/binding/limits.h"
#include "workflow/binding/order.h"
#include "workflow/predict/extrapolation.h"
#include "workflow/predict/row_model.h"

namespace cenote {
namespace {

bool has_sum_over(const Model& model, const std::string& factor) {
  bool is_found = false;
  const auto look_in = [&](const ast::Statement& statement) {
    for (const ast::Statement* side : statement.sides()) {
      ast::for_each_part(side->value, [&](const ast::Expression& part) {
        is_found |= part.is_reduction() && model.base_of(part.operands[0].name.text) == factor;
      });
    }
  };
  std::ranges::for_each(model.symbols, look_in, &Symbol::statement);
  std::ranges::for_each(model.likelihoods, look_in);
  return is_found;
}

std::size_t nesting_depth(const Model& model, const Symbol* factor) {
  return factor->statement.is_nested()
             ? 1 + nesting_depth(model, &model.at(factor->statement.parents[0].text))
             : 0;
}

}  // namespace

NewRows::NewRows(const Model& model, const ModelData& training, const Table& table, Needs needed)
    : model_(model),
      training_(training),
      given_(table),
      table_(with_infinities(table, model, training)),
      needed_(std::move(needed)),
      data_(training) {
  add_known_indicators();
  data_.rows = table.rows();
  std::vector<const Symbol*> factors = model.all(Symbol::Kind::Factor);
  std::ranges::stable_sort(factors, std::greater<>(),
                           [&](const Symbol* factor) { return nesting_depth(model, factor); });
  for (const Symbol* factor : factors) {
    const bool is_only_predicted =
        model.is_response(factor->name()) && !needed_.contains(factor->name());
    if (is_only_predicted ||
        (factor->is_read() && data_.factors.at(factor->name()).column.empty())) {
      data_.factors.at(factor->name()).levels.of_row.assign(table.rows(), 0);  // or optional
    } else if (factor->is_read()) {
      read_factor(*factor);
    }
  }
  for (const Symbol* factor : factors) {
    if (factor->statement.is_nested()) {
      read_nesting(*factor);
    }
    if (factor->statement.is_combination()) {
      combine_levels(data_, *factor);
    }
  }
  for (auto& [name, columns] : data_.columns) {
    for (ColumnData& column : columns) {
      read_column(model.at(name), column);
    }
  }
  for (const Symbol* block : model.all(Symbol::Kind::Block)) {
    if (needed_.contains(block->name())) {
      require_binary_source(model, data_, *block, table_);
    }
  }
  for (const Symbol& symbol : model.symbols) {
    if (symbol.has_cells() && needed_.contains(symbol.name())) {
      require_one_value_a_cell(symbol, slice(0, table.rows()), table_);
    }
  }
}

/// A table may bring a text column's indicators in its place.
void NewRows::add_known_indicators() {
  std::vector<std::string> read;
  read.reserve(training_.factors.size());
  for (const auto& [name, factor] : training_.factors) {
    read.push_back(factor.column);
  }
  for (const auto& [name, columns] : training_.columns) {
    if (needed_.contains(name)) {
      std::ranges::transform(columns, std::back_inserter(read), &ColumnData::column);
    }
  }
  for (const auto& [column, labels] : training_.text_columns) {
    if (table_.has(column)) {
      add_indicators(table_, read.emplace_back(column), labels, training_.indicators_of(column));
    }
  }
  table_.require_distinct(read);
}

void NewRows::require_column(const std::string& column) const {
  if (!table_.has(column)) {
    const std::string source = training_.source_of(column);
    throw UserError(fmt::format("{} has no column {}, which the fit needs to predict\n{}",
                                printable(table_.origin()), quote(source),
                                given_.describe_columns({source})));
  }
}

/// A column that no prediction needs may have gaps, and then counts as absent.
bool NewRows::is_given(const std::string& factor) const {
  const std::string& column = data_.factors.at(factor).column;
  if (column.empty() || !table_.has(column)) {
    return false;
  }
  const TextColumn& cells = table_.column(column);
  for (std::size_t row = 0; !needed_.contains(factor) && row < cells.size(); ++row) {
    if (cells[row].empty()) {
      return false;
    }
  }
  return true;
}

void NewRows::read_factor(const Symbol& factor) {
  FactorData& data = data_.factors.at(factor.name());
  std::vector<std::string>& labels = data.levels.labels;
  if (!is_given(factor.name())) {
    data.levels.of_row = derive_from_nested(factor.name());
    if (data.levels.of_row.empty() && needed_.contains(factor.name())) {
      require_column(data.column);
    }
    data.levels.of_row.resize(table_.rows());
    return;
  }
  std::unordered_map<std::string, std::int32_t> level_of;
  for (const std::string& label : labels) {
    level_of.emplace(label, level_of.size());
  }
  const Levels found = later_last(factor, table_.levels(data.column), level_of);
  Indices matched;
  for (const std::string& label : found.labels) {
    const std::string other = other_spelling(label);
    const bool is_respelt = !level_of.contains(label) && level_of.contains(other);
    const auto [entry, is_unseen] = level_of.emplace(is_respelt ? other : label, level_of.size());
    if (is_unseen) {
      labels.push_back(label);
    }
    matched.push_back(entry->second);
  }
  data.levels.of_row = found.of_row;
  for (std::int32_t& level : data.levels.of_row) {
    level = matched[level];
  }
  if (needed_.contains(factor.name())) {
    require_listed_labels(factor, data.levels, table_, data.column);
  }
}

/// The unseen levels of an ordered factor are a forecast, so they come in order, after the fit's.
Levels NewRows::later_last(const Symbol& factor, const Levels& found,
                           const std::unordered_map<std::string, std::int32_t>& seen) {
  const auto is_seen = [&](const std::string& label) {
    return seen.contains(label) || seen.contains(other_spelling(label));
  };
  if (!model_.is_ordered(factor.name()) || !needed_.contains(factor.name()) ||
      std::ranges::all_of(found.labels, is_seen)) {
    return found;
  }
  const FactorData& fitted = training_.factors.at(factor.name());
  const auto [levels, keys, warnings] = in_order(factor, found, table_, fitted.column);
  std::ranges::copy(warnings, std::back_inserter(doubts_of_order_));
  const auto last = training_.last_keys.find(factor.name());
  for (std::size_t row = 0; last != training_.last_keys.end() && row < table_.rows(); ++row) {
    const std::int32_t level = levels.of_row[row];
    if (!is_seen(levels.labels[level]) && !is_later_key(keys[level], last->second)) {
      throw UserError(
          fmt::format("{}: the {} {} is not in the fit, and does not come after its last, {}. Only "
                      "a later level can be forecast.",
                      table_.place(row, fitted.column), factor.name(), quote(levels.labels[level]),
                      quote(fitted.levels.labels.back())));
    }
  }
  return levels;
}

/// The training table says which family a workload is in, so a new one need not. Empty if no
/// factor nested in this one settles it.
Indices NewRows::derive_from_nested(const std::string& factor) const {
  for (const Symbol* child : model_.all(Symbol::Kind::Factor)) {
    if (!child->statement.is_nested() || child->statement.parents[0].text != factor) {
      continue;
    }
    const FactorData& nested = data_.factors.at(child->name());
    const bool is_known = is_given(child->name()) || !derive_from_nested(child->name()).empty();
    if (!is_known || has_unseen_levels(child->name())) {
      continue;
    }
    Indices levels = nested.levels.of_row;
    for (std::int32_t& level : levels) {
      level = nested.parent_levels[0][level];
    }
    return levels;
  }
  return {};
}

void NewRows::read_nesting(const Symbol& factor) {
  FactorData& child = data_.factors.at(factor.name());
  const FactorData& parent = data_.factors.at(factor.statement.parents[0].text);
  const bool are_both_given = is_given(factor.name()) && is_given(factor.statement.parents[0].text);
  child.parent_levels[0].resize(child.levels.labels.size(), -1);
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    std::int32_t& known = child.parent_levels[0][child.levels.of_row[row]];
    if (known < 0) {
      known = parent.levels.of_row[row];
    }
    if (known != parent.levels.of_row[row] && are_both_given) {
      throw UserError(fmt::format(
          "{}: the {} {} is in {}, not in {}", table_.place(row, parent.column), factor.name(),
          quote(child.levels.labels[child.levels.of_row[row]]), quote(parent.levels.labels[known]),
          quote(parent.levels.labels[parent.levels.of_row[row]])));
    }
  }
}

bool NewRows::has_unseen_levels(const std::string& factor) const {
  return model_.is_factor(factor) && data_.factors.at(factor).levels.labels.size() >
                                         training_.factors.at(factor).levels.labels.size();
}

std::string NewRows::describe_unseen(const std::string& factor) const {
  const std::vector<std::string>& seen = training_.factors.at(factor).levels.labels;
  const FactorData& data = data_.factors.at(factor);
  const auto row = std::ranges::find_if(data.levels.of_row,
                                        [&](std::size_t level) { return level >= seen.size(); });
  const std::string& label = data.levels.labels[*row];
  const std::size_t position = row - data.levels.of_row.begin();
  return fmt::format(
      "{}: the {} {} is not in the fit{}",
      data.column.empty() ? table_.place(position) : table_.place(position, data.column), factor,
      quote(label), model_.is_ordered(factor) ? "" : did_you_mean(label, seen));
}

std::vector<std::string> NewRows::notes() const {
  std::vector<std::string> lines = doubts_of_order_;
  for (const auto& [name, factor] : data_.factors) {
    if (!needed_.contains(name) || !has_unseen_levels(name)) {
      continue;
    }
    const std::size_t unseen =
        factor.levels.labels.size() - training_.factors.at(name).levels.labels.size();
    lines.push_back(
        model_.is_ordered(name)
            ? fmt::format("note: {}\nThe model runs on for {} of {}, one step each.",
                          describe_unseen(name), counted(unseen, "later level"), name)
            : fmt::format("note: {}\nEffects for {} of {} are drawn from the population.",
                          describe_unseen(name), counted(unseen, "new level"), name));
    if ((model_.is_sequential() || model_.is_ordered(name)) && has_sum_over(model_, name)) {
      lines.push_back(
          fmt::format("warning: a sum or a mean over {} runs over the fit's levels alone, and so "
                      "leaves out the new ones",
                      name));
    }
  }
  const std::vector<std::string> doubts = describe_extrapolations();
  lines.insert(lines.end(), doubts.begin(), doubts.end());
  return lines;
}

std::vector<std::string> NewRows::describe_extrapolations() const {
  std::vector<std::string> lines = find_broken_dependencies(training_, data_, table_);
  for (const Symbol* block : model_.all(Symbol::Kind::Block)) {
    if (needed_.contains(block->name())) {
      std::ranges::copy(find_broken_exclusions(*block, training_, data_, table_),
                        std::back_inserter(lines));
    }
  }
  for (const auto& [name, columns] : data_.columns) {
    const Symbol& symbol = model_.at(name);
    const bool has_range = needed_.contains(name) && symbol.is_column() && symbol.is_per_row() &&
                           !is_limit(model_, symbol);
    for (std::size_t j = 0; has_range && j < columns.size(); ++j) {
      if (const auto line = find_far_value(training_.columns.at(name)[j], columns[j], table_)) {
        lines.push_back(*line);
      }
    }
  }
  constexpr std::size_t most_lines = 10;
  if (const std::size_t count = lines.size(); count > most_lines) {
    lines.resize(most_lines);
    lines.push_back(
        fmt::format("warning: and the like in {}", counted(count - most_lines, "more column")));
  }
  return lines;
}

void NewRows::read_column(const Symbol& symbol, ColumnData& column) const {
  if (symbol.kind == Symbol::Kind::Factor) {
    if (has_unseen_levels(symbol.name())) {
      throw UserError(describe_unseen(symbol.name()) +
                      "\nIt is a response, and so has no other labels.");
    }
    column.values = codes_of_rows(data_.factors.at(symbol.name()).levels);
    return;
  }
  const bool is_needed = needed_.contains(symbol.name());
  for (Transform& step : column.transforms) {
    if (!has_unseen_levels(step.factor)) {
      continue;
    }
    if (is_needed || model_.is_response(symbol.name())) {
      throw UserError(fmt::format(
          "{}\nThe model scales {} by each {}'s own rows, with {}({}), so it cannot predict for a "
          "new one. Fit again with some rows of it, or with a transform that is the same for all, "
          "as in {}.",
          describe_unseen(step.factor), quote(column.column), step.factor, step.name, step.factor,
          option::prior.with("data " + symbol.name() + " with log, center")));
    }
    step.shift.resize(data_.factors.at(step.factor).levels.labels.size(), 0);
    step.scale.resize(step.shift.size(), 1);
  }
  if (!symbol.is_per_row()) {
    read_level_values(symbol, column);
  } else if (is_needed && symbol.may_have_gaps() &&
             (table_.has(column.column) || model_.is_response(symbol.name()))) {
    column.values = table_.has(column.column) ? table_.measurements_with_gaps(column.column)
                                              : any_numbers(column.column);
  } else if (is_needed) {
    require_column(column.column);
    column.values = table_.numbers(column.column);
  } else if (is_held(symbol)) {
    column.values = any_numbers(column.column);
  } else {
    column.values = Numbers(table_.rows());
  }
  if (is_needed) {
    require_transformable(symbol, column);
  }
}

bool NewRows::is_held(const Symbol& symbol) const {
  return std::ranges::any_of(model_.likelihoods, [&](const ast::Statement& likelihood) {
    return likelihood.name.text == symbol.name() && likelihood.ends_in_flat();
  });
}

/// NaN where the table has none.
Numbers NewRows::any_numbers(const std::string& column) const {
  std::vector<double> values(table_.rows(), std::nan(""));
  for (std::size_t row = 0; table_.has(column) && row < values.size(); ++row) {
    values[row] = table_.at(column).value(row);
  }
  return Numbers(values);
}

void NewRows::read_level_values(const Symbol& symbol, ColumnData& column) const {
  const std::string& factor = symbol.dimensions[0];
  const Levels& levels = data_.factors.at(factor).levels;
  std::vector<double> values = column.values.to_vector();
  values.resize(levels.labels.size(), std::nan(""));
  if (needed_.contains(symbol.name()) && (has_unseen_levels(factor) || table_.has(column.column))) {
    require_column(column.column);
    const Numbers given = table_.numbers(column.column);
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      double& known = values[levels.of_row[row]];
      if (std::isnan(known)) {
        known = given[row];
      }
      constexpr double rounding_in_a_file = 1e-6;
      if (std::abs(known - given[row]) >
          rounding_in_a_file * std::min(std::abs(known), std::abs(given[row]))) {
        throw UserError(
            fmt::format("{}: the model has one value for each {}, and that of {} is {}, not {}",
                        table_.place(row, column.column), factor,
                        quote(levels.labels[levels.of_row[row]]), known, given[row]));
      }
    }
  }
  column.values = Numbers(values);
}

void NewRows::require_transformable(const Symbol& symbol, const ColumnData& column) const {
  if (std::ranges::none_of(column.transforms, &Transform::is_log)) {
    return;
  }
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    const auto level_of = [&](const std::string& factor) {
      return factor.empty() ? 0 : data_.factors.at(factor).levels.of_row[row];
    };
    double value = column.values[symbol.is_per_row() ? row : level_of(symbol.dimensions[0])];
    for (const Transform& step : column.transforms) {
      const double result = step.apply(value, level_of(step.factor));
      if (!std::isfinite(result) && !std::isnan(value)) {
        throw UserError(table_.place(row, column.column) + ": " + step.why_not(value));
      }
      value = result;
    }
  }
}

ModelData NewRows::slice(std::size_t first, std::size_t count) const {
  std::vector<std::size_t> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return with_rows(model_, data_, rows, training_rows() > 0 ? &leading() : nullptr);
}

void NewRows::lead_with(const std::vector<std::size_t>& rows) {
  leading_ = with_rows(model_, training_, rows);
}

}  // namespace cenote
