#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "support/memory.h"
#include "support/options.h"
#include "support/text.h"
#include "table/rearrange.h"
#include "table/suspicions.h"
#include "workflow/binding/bases.h"
#include "workflow/binding/derived_blocks.h"
#include "workflow/binding/exclusive_pairs.h"
#include "workflow/binding/limits.h"
#include "workflow/binding/order.h"
#include "workflow/model_data.h"

namespace cenote {
namespace {

Indices first_rows(const Levels& levels) {
  Indices first(levels.labels.size());
  for (std::size_t row = levels.of_row.size(); row-- > 0;) {
    first[levels.of_row[row]] = static_cast<std::int32_t>(row);
  }
  return first;
}

constexpr std::size_t most_labels_in_a_block = 1000;

class TableReader {
 public:
  TableReader(const Model& model, const Table& table, const BindOptions& options)
      : model_(model), table_(table), columns_(resolve_columns(model, table, options)) {
    warn(suspect_programs(table, predictors_and_ignored(options)));
    for (const Symbol* block : model.all(Symbol::Kind::Block)) {
      if (block->is_derived()) {
        continue;
      }
      if (!options.columns.contains(block->name())) {
        warn(suspect_options(table, columns_.at(block->name())));
      }
      expand_text(*block);
    }
  }

  ModelData run() {
    data_.rows = table_.rows();
    for (const Symbol* factor : model_.all(Symbol::Kind::Factor)) {
      if (factor->is_read()) {
        read_factor(*factor);
      }
      if (model_.is_response(factor->name())) {
        add_as_response(*factor);
      }
    }
    for (const Symbol& symbol : model_.symbols) {
      if (symbol.statement.is_nested()) {
        read_nesting(symbol);
      }
      if (symbol.statement.is_combination()) {
        combine_levels(data_, symbol);
      }
    }
    for (const Symbol& symbol : model_.symbols) {
      if (symbol.is_column() && !symbol.is_derived()) {
        read_columns(symbol);
      }
    }
    for (const Symbol& symbol : model_.symbols) {
      if (symbol.is_basis()) {
        data_.centres[symbol.name()] = bases::learn(model_, data_, symbol);
      } else if (symbol.is_derived()) {
        const DerivedBlock refuses_unsound_terms(symbol, data_);
        require_binary_source(model_, data_, symbol, table_);
        data_.centres[symbol.name()] = learn_centres(model_, data_, symbol);
        if (ColumnPairs pairs = learn_exclusive_pairs(model_, data_, symbol); !pairs.empty()) {
          data_.exclusive_pairs[symbol.name()] = std::move(pairs);
        }
      }
    }
    return std::move(data_);
  }

 private:
  void warn(const std::vector<std::string>& lines) {
    data_.warnings.insert(data_.warnings.end(), lines.begin(), lines.end());
  }

  std::vector<std::string> predictors_and_ignored(const BindOptions& options) const {
    std::vector<std::string> all;
    for (const auto& [name, columns] : columns_) {
      if (!model_.is_response(name)) {
        std::ranges::copy(columns, std::back_inserter(all));
      }
    }
    for (const std::string& pattern : options.ignored) {
      std::ranges::copy(matching_columns(table_, pattern), std::back_inserter(all));
    }
    return all;
  }

  void read_factor(const Symbol& factor) {
    FactorData& data = data_.factors[factor.name()];
    if (columns_.at(factor.name()).empty()) {
      data.levels = {{"all"}, Indices(data_.rows)};
      return;
    }
    data.column = columns_.at(factor.name())[0];
    data.levels = read_labels(data.column);
    require_listed_labels(factor, data.levels, table_, data.column);
    warn(suspect_na(table_, data.column, data.levels.labels));
    if (!model_.is_ordered(factor.name())) {
      return;
    }
    OrderedLevels ordered = in_order(factor, data.levels, table_, data.column);
    data.levels = std::move(ordered.levels);
    warn(ordered.warnings);
    if (!ordered.keys.empty()) {
      data_.last_keys[factor.name()] = ordered.keys.back();
    }
  }

  /// A label that is listed may be an outcome, even if no row has it.
  void add_as_response(const Symbol& factor) {
    FactorData& data = data_.factors.at(factor.name());
    using Order = ast::Statement::Order;
    const std::vector<std::string> listed = factor.labels();
    const Order order = factor.statement.order;
    const auto is_word = [](const std::string& label) { return !parse_number(label); };
    if (order == Order::ByLabel && std::ranges::any_of(data.levels.labels, is_word)) {
      warn({annotate(factor.statement.name.span, "warning",
                     fmt::format("this response is in the order of its text, {}; if that is not "
                                 "meant, write: ordered as LOWEST, ..., HIGHEST",
                                 quote_all(data.levels.labels, 5)))});
    }
    if (!listed.empty() && !data.column.empty() &&
        (order == Order::None || order == Order::AsListed)) {
      for (std::int32_t& level : data.levels.of_row) {
        level = static_cast<std::int32_t>(std::ranges::find(listed, data.levels.labels[level]) -
                                          listed.begin());
      }
      data.levels.labels = listed;
    }
    data_.columns[factor.name()] = {{data.column, codes_of_rows(data.levels)}};
  }

  Levels read_labels(const std::string& column) {
    Levels levels = table_.levels(column);
    warn(suspect_labels(table_, column, levels));
    return levels;
  }

  /// Puts its indicators in the place of each of the block's columns of text.
  void expand_text(const Symbol& block) {
    std::vector<std::string> expanded;
    for (const std::string& column : columns_.at(block.name())) {
      if (!table_.at(column).is_text) {
        warn(suspect_numbers(table_, column));
        expanded.push_back(column);
        continue;
      }
      if (!data_.text_columns.contains(column)) {
        add_text_column(column);
      }
      std::ranges::copy(data_.indicators_of(column), std::back_inserter(expanded));
    }
    columns_.at(block.name()) = expanded;
  }

  /// "a=(b)" where there is a column "a=b", which may be another text column's indicator.
  void name_indicators_apart(const std::string& column, const std::vector<std::string>& labels) {
    const std::vector<std::string> usual = indicator_names(column, labels);
    std::set<std::string> taken(table_.names().begin(), table_.names().end());
    std::vector<std::size_t> clashing;
    for (std::size_t i = 0; i < usual.size(); ++i) {
      if (!taken.insert(usual[i]).second) {
        clashing.push_back(i + 1);
      }
    }
    for (const std::size_t i : clashing) {
      std::string label = labels[i];
      do {
        label = fmt::format("({})", label);
      } while (!taken.insert(fmt::format("{}={}", column, label)).second);
      data_.renamed_indicators[column][labels[i]] = fmt::format("{}={}", column, label);
    }
  }

  void add_text_column(const std::string& column) {
    const std::vector<std::string>& labels = data_.text_columns[column] =
        read_labels(column).labels;
    const std::string place =
        fmt::format("{}, column {}", printable(table_.origin()), quote(column));
    if (labels.size() > most_labels_in_a_block) {
      throw UserError(
          fmt::format("{}: its {} labels, such as {}, would each be a column of the block, and the "
                      "limit is {}. Make it a factor, or add {}",
                      place, labels.size(), quote(labels[0]), most_labels_in_a_block,
                      option::ignore.with(column)));
    }
    name_indicators_apart(column, labels);
    require_memory(2.0 * labels.size() * table_.rows(), place + ", as indicators,");
    add_indicators(table_, column, labels, data_.indicators_of(column));
    warn(suspect_text(table_, column, labels));
  }

  /// The value of `column` in each level of `factor`, which must have one only.
  template <typename Values>
  auto once_a_level(const std::string& factor, const std::string& column,
                    const Values& by_row) const {
    const Levels& levels = data_.factors.at(factor).levels;
    const Indices first = first_rows(levels);
    for (std::size_t row = 0; row < data_.rows; ++row) {
      const std::int32_t level = levels.of_row[row];
      if (by_row[row] == by_row[first[level]]) {
        continue;
      }
      const TextColumn& cells = table_.column(column);
      throw UserError(
          fmt::format("{}: the model needs one value for each {}, but {} has {} here and {} at {}",
                      table_.place(row, column), factor, quote(levels.labels[level]),
                      quote(cells[row]), quote(cells[first[level]]), table_.place(first[level])));
    }
    std::vector<std::decay_t<decltype(by_row[0])>> by_level;
    for (const std::int32_t row : first) {
      by_level.push_back(by_row[row]);
    }
    return by_level;
  }

  void read_nesting(const Symbol& factor) {
    const FactorData& parent = data_.factors.at(factor.statement.parents[0].text);
    data_.factors.at(factor.name()).parent_levels = {
        once_a_level(factor.name(), parent.column, parent.levels.of_row)};
  }

  Numbers read_numbers(const Symbol& symbol, const std::string& column) const {
    if (symbol.may_have_gaps()) {
      return table_.measurements_with_gaps(column);
    }
    if (is_limit(model_, symbol)) {
      return with_infinities(table_, column).measurements(column);
    }
    try {
      return symbol.kind == Symbol::Kind::Block ? table_.numbers(column)
                                                : table_.measurements(column);
    } catch (const UserError& error) {
      const Column& cells = table_.at(column);
      std::size_t row = 0;
      while (row < table_.rows() && !std::isnan(cells.value(row))) {
        ++row;
      }
      const bool may_be_labels = cells.doubt.empty()
                                     ? row < table_.rows() && !cells.cells[row].empty()
                                     : !cells.unit.empty();
      if (symbol.kind != Symbol::Kind::Block || !may_be_labels) {
        throw;
      }
      std::string advice =
          "If the column's cells are labels, add " + option::categorical.with(column);
      // A gap is no reason to lose an option.
      if (row == table_.rows() || !cells.is_missing(row)) {
        advice += fmt::format("; if the block {} should not take it, {}", quote(symbol.name()),
                              option::ignore.with(column));
      }
      throw error.with_advice(advice);
    }
  }

  void read_columns(const Symbol& symbol) {
    std::vector<ColumnData>& columns = data_.columns[symbol.name()];
    std::vector<Numbers> current;
    for (const std::string& column : columns_.at(symbol.name())) {
      Numbers values = read_numbers(symbol, column);
      if (const std::string& unit = table_.at(column).unit; !unit.empty()) {
        data_.units[column] = unit;
      }
      if (symbol.kind != Symbol::Kind::Block) {
        warn(suspect_units(table_, column, model_.is_response(symbol.name())));
      }
      if (!symbol.is_per_row()) {
        values = Numbers(once_a_level(symbol.dimensions[0], column, values));
      }
      columns.push_back({column, values});
      current.push_back(std::move(values));
    }
    if (symbol.has_cells()) {
      require_one_value_a_cell(symbol, data_, table_);
    }
    for (const ast::Transform& step : symbol.statement.transforms) {
      if (step.name.text == "drop_redundant") {
        drop_redundant(symbol, current);
        continue;
      }
      const Indices levels = levels_along(model_, data_, symbol.dimensions[0], step.factor.text);
      for (std::size_t j = 0; j < columns.size(); ++j) {
        current[j] = learn(symbol, step, levels, columns[j], current[j].to_vector());
      }
    }
  }

  void drop_redundant(const Symbol& block, std::vector<Numbers>& current) {
    std::vector<ColumnData>& columns = data_.columns[block.name()];
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &ColumnData::column);
    const std::vector<ColumnVerdict> verdicts = find_redundant(names, current);
    std::size_t kept = 0;
    for (std::size_t j = 0; j < verdicts.size(); ++j) {
      if (const auto& [reason, intercept, weights] = verdicts[j]; reason != Redundancy::None) {
        data_.dropped.push_back({block.name(), names[j], reason, columns[j].transforms, intercept});
        for (const auto& [other, weight] : weights) {
          data_.dropped.back().weights[names[other]] = weight;
        }
      } else if (kept++ != j) {
        columns[kept - 1] = std::move(columns[j]);
        current[kept - 1] = std::move(current[j]);
      }
    }
    columns.resize(kept);
    current.resize(kept);
  }

  Transform learn_from_present(const Symbol& symbol, const ast::Transform& step,
                               const std::string& column, std::vector<double> values,
                               Indices levels) {
    if (symbol.may_have_gaps() && step.name.text != "log") {
      const std::set<std::int32_t> all(levels.begin(), levels.end());
      std::size_t kept = 0;
      for (std::size_t i = 0; i < values.size(); ++i) {
        levels[kept] = levels[i];
        kept += std::isnan(values[i]) ? 0 : 1;
      }
      levels.resize(kept);
      std::erase_if(values, [](double value) { return std::isnan(value); });
      if (std::set(levels.begin(), levels.end()) != all) {
        throw UserError(
            step.name.span,
            fmt::format("{} has nothing to learn from, since every cell of {} is missing{}",
                        step.name.text, quote(column),
                        step.factor.text.empty() ? "" : " in some " + step.factor.text));
      }
    }
    if (model_.is_response(symbol.name()) &&
        (step.name.text == "standardize" || step.name.text == "minmax")) {
      check_spread(step, column, levels_without_spread(values, levels));
    }
    return learn_transform(step.name.text, step.factor.text, values, levels);
  }

  Numbers learn(const Symbol& symbol, const ast::Transform& step, const Indices& levels,
                ColumnData& column, std::vector<double> values) {
    const Transform& transform = column.transforms.emplace_back(
        learn_from_present(symbol, step, column.column, values, levels));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double result = transform.apply(values[i], levels[i]);
      if (!std::isfinite(result) && !std::isnan(values[i])) {
        const std::size_t row =
            symbol.is_per_row() ? i : first_rows(data_.factors.at(symbol.dimensions[0]).levels)[i];
        throw UserError(table_.place(row, column.column) + ": " + transform.why_not(values[i]));
      }
      values[i] = result;
    }
    return Numbers(values);
  }

  void check_spread(const ast::Transform& step, const std::string& column,
                    const std::vector<std::size_t>& flat) {
    if (flat.empty()) {
      return;
    }
    const std::string place =
        fmt::format("{}, column {}", printable(table_.origin()), quote(column));
    const std::string& factor = step.factor.text;
    if (factor.empty()) {
      throw UserError(fmt::format("{}: the response has no spread, so {} leaves nothing to fit",
                                  place, step.name.text));
    }
    const std::vector<std::string>& labels = data_.factors.at(factor).levels.labels;
    if (flat.size() == labels.size()) {
      throw UserError(fmt::format(
          "{}: the response has no spread in any {}, so {}({}) leaves nothing to fit; a {} needs "
          "rows that differ",
          place, factor, step.name.text, factor, factor));
    }
    std::vector<std::string> names(flat.size());
    std::ranges::transform(flat, names.begin(), [&](std::size_t level) { return labels[level]; });
    data_.warnings.push_back(fmt::format(
        "warning: {}: the response has no spread in {} {}; its scale there is taken as 1", place,
        factor, quote_all(names, 5)));
  }

  const Model& model_;
  Table table_;  // with the indicators
  ColumnsByName columns_;
  ModelData data_;
};

}  // namespace

ModelData bind_table(const Model& model, const Table& table, const BindOptions& options) {
  return TableReader(model, table, options).run();
}

ModelData bind_design(const Model& model, const Table& table, const BindOptions& options) {
  const std::vector<std::string> responses = response_columns(model, options);
  Model untransformed = model;
  for (std::size_t i = 0; i < responses.size(); ++i) {
    if (!table.has(responses[i])) {
      untransformed.symbols[model.position_of_symbol.at(model.likelihoods[i].name.text)]
          .statement.transforms.clear();
    }
  }
  ModelData data =
      bind_table(untransformed, with_stand_in_responses(model, nullptr, table, responses), options);
  for (const ast::Statement& likelihood : model.likelihoods) {
    ColumnData& column = data.columns.at(likelihood.name.text)[0];
    if (table.has(column.column)) {
      continue;
    }
    if (likelihood.ends_in_flat()) {
      throw UserError(
          likelihood.otherwise[0].value.name.span,
          fmt::format("where this holds, '{}' keeps its data, and {} has no column {}; add one, or "
                      "give those terms a distribution",
                      likelihood.name.text, printable(table.origin()), quote(column.column)));
    }
    for (const auto& [name, factor] : model.at(likelihood.name.text).statement.transforms) {
      const std::size_t levels = name.text == "log" ? 0
                                 : factor.text.empty()
                                     ? 1
                                     : data.factors.at(factor.text).levels.labels.size();
      column.transforms.push_back(
          {name.text, factor.text, std::vector<double>(levels, 0), std::vector<double>(levels, 1)});
      if (levels > 0) {
        data.warnings.push_back(fmt::format(
            "note: {} has no column {}, so {} has nothing to learn from and does nothing",
            printable(table.origin()), quote(column.column), name.text));
      }
    }
  }
  return data;
}

}  // namespace cenote
