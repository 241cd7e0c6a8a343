#include "workflow/model_data.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "compiler/check/check.h"
#include "support/memory.h"
#include "support/names.h"
#include "support/text.h"
#include "table/rearrange.h"
#include "workflow/binding/derived_blocks.h"

namespace cenote {
namespace {

std::size_t extent_of(const ModelData& data, const std::string& dimension) {
  return dimension == row_dimension ? data.rows : data.factors.at(dimension).levels.labels.size();
}

std::vector<std::string> labels_of(const Model& model, const ModelData& data,
                                   const std::string& dimension) {
  if (model.is_factor(dimension)) {
    return data.factors.at(dimension).levels.labels;
  }
  if (const Symbol* dim = model.find(dimension)) {
    return dim->labels();
  }
  std::vector<std::string> labels;
  for (std::size_t row = 0; dimension == row_dimension && row < data.rows; ++row) {
    labels.push_back(std::to_string(row + 1));
  }
  for (const Symbol* block : model.all(Symbol::Kind::Block)) {
    if (block->dimensions[1] != dimension) {
      continue;
    }
    if (block->is_derived()) {
      return derived_labels(*block, data);
    }
    for (const ColumnData& column : data.columns.at(block->name())) {
      labels.push_back(column.column);
    }
  }
  return labels;
}

}  // namespace

std::vector<std::string> ModelData::indicators_of(const std::string& text_column) const {
  const std::vector<std::string>& labels = text_columns.at(text_column);
  std::vector<std::string> names = indicator_names(text_column, labels);
  const auto renamed = renamed_indicators.find(text_column);
  for (std::size_t i = 0; renamed != renamed_indicators.end() && i < names.size(); ++i) {
    if (const auto other = renamed->second.find(labels[i + 1]); other != renamed->second.end()) {
      names[i] = other->second;
    }
  }
  return names;
}

std::string ModelData::source_of(const std::string& column) const {
  for (const auto& [text, labels] : text_columns) {
    if (column.starts_with(text + "=") && std::ranges::count(indicators_of(text), column) > 0) {
      return text;
    }
  }
  return column;
}

void label_combined_levels(ModelData& data, const Symbol& factor, std::size_t first) {
  FactorData& combined = data.factors.at(factor.name());
  std::vector<std::string>& labels = combined.levels.labels;
  std::vector<std::vector<std::string>> parts(labels.size() - first);
  for (std::size_t i = 0; i < combined.parent_levels.size(); ++i) {
    const Levels& parent = data.factors.at(factor.statement.parents[i].text).levels;
    for (std::size_t level = 0; level < parts.size(); ++level) {
      parts[level].push_back(parent.labels[combined.parent_levels[i][first + level]]);
    }
  }
  labels.resize(first);
  std::ranges::move(join_distinctly(parts, ':', labels), std::back_inserter(labels));
}

void combine_levels(ModelData& data, const Symbol& factor) {
  FactorData& combined = data.factors[factor.name()];
  std::vector<const Levels*> parts;
  parts.reserve(factor.statement.parents.size());
  for (const ast::Name& parent : factor.statement.parents) {
    parts.push_back(&data.factors.at(parent.text).levels);
  }
  combined.parent_levels.resize(parts.size());
  const auto key_of = [&](const auto& level_of_part) {
    Indices key(parts.size());
    for (std::size_t i = 0; i < key.size(); ++i) {
      key[i] = level_of_part(i);
    }
    return key;
  };
  const auto key_of_row = [&](std::size_t row) {
    return key_of([&](std::size_t i) { return parts[i]->of_row[row]; });
  };
  const std::size_t known_levels = combined.levels.labels.size();
  std::map<Indices, std::int32_t> level_of;
  for (std::size_t level = 0; level < known_levels; ++level) {
    level_of.emplace(key_of([&](std::size_t i) { return combined.parent_levels[i][level]; }),
                     level);
  }
  for (std::size_t row = 0; row < data.rows; ++row) {
    level_of.emplace(key_of_row(row), -1);
  }
  for (auto& [key, level] : level_of) {
    if (level >= 0) {
      continue;
    }
    level = static_cast<std::int32_t>(combined.levels.labels.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      combined.parent_levels[i].push_back(key[i]);
    }
    combined.levels.labels.emplace_back();
  }
  label_combined_levels(data, factor, known_levels);
  combined.levels.of_row.resize(data.rows);
  for (std::size_t row = 0; row < data.rows; ++row) {
    combined.levels.of_row[row] = level_of.at(key_of_row(row));
  }
}

Indices levels_along(const Model& model, const ModelData& data, const std::string& dimension,
                     const std::string& factor) {
  Indices levels(extent_of(data, dimension));
  if (factor.empty()) {
    return levels;
  }
  if (dimension == row_dimension) {
    return data.factors.at(factor).levels.of_row;
  }
  std::iota(levels.begin(), levels.end(), 0);
  for (std::string at = dimension; at != factor;) {
    const std::size_t way = model.parent_towards(at, factor);
    for (std::int32_t& level : levels) {
      level = data.factors.at(at).parent_levels[way][level];
    }
    at = model.at(at).statement.parents[way].text;
  }
  return levels;
}

Numbers transformed_values(const Model& model, const ModelData& data, const Symbol& symbol) {
  const std::vector<ColumnData>& columns = data.columns.at(symbol.name());
  const std::size_t count = extent_of(data, symbol.dimensions[0]);
  const bool is_compact = std::ranges::all_of(
      columns, [](const ColumnData& column) { return column.values.is_compact(); });
  require_memory(static_cast<double>(count * columns.size()) * (is_compact ? 1 : sizeof(double)),
                 "the block " + quote(symbol.name()));
  Numbers matrix(count * columns.size());
  std::map<std::string, Indices> levels_by_factor;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    std::vector<double> values = columns[j].values.to_vector();
    for (const Transform& transform : columns[j].transforms) {
      const auto [levels, is_new] = levels_by_factor.try_emplace(transform.factor);
      if (is_new) {
        levels->second = levels_along(model, data, symbol.dimensions[0], transform.factor);
      }
      for (std::size_t i = 0; i < count; ++i) {
        values[i] = transform.apply(values[i], levels->second[i]);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      matrix.set(i * columns.size() + j, values[i]);
    }
  }
  return matrix;
}

Dataset to_dataset(const Model& model, const ModelData& data) {
  Dataset dataset{data.rows};
  for (const std::string& dimension : dimension_names(model)) {
    if (dimension != row_dimension) {
      dataset.labels[dimension] = labels_of(model, data, dimension);
    }
  }
  for (const auto& [name, factor] : data.factors) {
    dataset.level_of_row[name] = factor.levels.of_row;
    dataset.parent_levels[name] = factor.parent_levels;
  }
  for (const auto& [name, columns] : data.columns) {
    dataset.values[name] =
        std::make_shared<const Numbers>(transformed_values(model, data, model.at(name)));
    if (!model.is_response(name)) {
      continue;
    }
    Dataset::Response& response =
        dataset.responses[name] = {std::make_shared<const Numbers>(columns[0].values)};
    for (const Transform& step : columns[0].transforms) {
      response.steps.push_back({step.factor, step.shift, step.scale});
    }
  }
  for (const auto& [name, centres] : data.centres) {
    const Symbol& block = model.at(name);
    dataset.values[name] = std::make_shared<const Numbers>(
        derived_values(block, data, *dataset.values.at(block.source())));
  }
  return dataset;
}

std::vector<std::size_t> missing_rows(const ModelData& data, const Symbol& column) {
  const Numbers& values = data.columns.at(column.name())[0].values;
  std::vector<std::size_t> rows;
  std::set<Indices> cells;
  for (std::size_t row = 0; column.may_have_gaps() && row < values.size(); ++row) {
    Indices cell;
    for (const ast::Name& factor : column.statement.subscripts) {
      cell.push_back(data.factors.at(factor.text).levels.of_row[row]);
    }
    if (std::isnan(values[row]) && (cell.empty() || cells.insert(cell).second)) {
      rows.push_back(row);
    }
  }
  return rows;
}

Numbers codes_of_rows(const Levels& levels) {
  const std::vector<double> codes = codes_of_labels(levels.labels);
  Numbers by_row(levels.of_row.size());
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    by_row.set(row, codes[levels.of_row[row]]);
  }
  return by_row;
}

std::vector<std::string> labels_taken_by(const Model& model, const ModelData& data,
                                         const std::string& variable) {
  const std::string dimension =
      model.is_factor(variable) ? variable : model.base_of(model.at(variable).label_dimension());
  return dimension.empty() ? std::vector<std::string>() : labels_of(model, data, dimension);
}

Table with_stand_in_responses(const Model& model, const ModelData* training, const Table& table,
                              const std::vector<std::string>& columns) {
  Assignment stand_ins;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Symbol& response = model.at(model.likelihoods[i].name.text);
    if (columns[i].empty() || table.has(columns[i])) {
      continue;
    }
    std::vector<std::string> labels{"1"};
    if (response.kind == Symbol::Kind::Factor) {
      labels = training != nullptr ? labels_taken_by(model, *training, response.name())
                                   : response.labels();
    }
    if (labels.empty()) {
      throw UserError(
          response.statement.name.span,
          fmt::format(
              "{} has no column {}, so list its labels, as in: factor {} ordered as low, high",
              printable(table.origin()), quote(columns[i]), response.name()));
    }
    stand_ins[columns[i]] = labels[0];
  }
  return stand_ins.empty() ? table : under_each(table, {stand_ins});
}

LabelledShape shape_of(const Model& model, const ModelData& data, const Symbol& symbol) {
  LabelledShape shape{symbol.name()};
  if (!symbol.imputed_column.empty()) {
    Dimension& gaps = shape.dimensions.emplace_back(Dimension{symbol.dimensions[0]});
    for (const std::size_t row : missing_rows(data, model.at(symbol.imputed_column))) {
      gaps.labels.push_back(std::to_string(row + 1));
    }
    return shape;
  }
  for (const std::string& dimension : symbol.dimensions) {
    shape.dimensions.push_back({dimension, labels_of(model, data, model.base_of(dimension))});
  }
  return shape;
}

}  // namespace cenote
