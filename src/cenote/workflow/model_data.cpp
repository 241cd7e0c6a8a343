#include "cenote/workflow/model_data.h"

#include <numeric>

#include "cenote/workflow/derived_blocks.h"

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
  std::vector<std::string> labels;
  for (std::size_t row = 0; dimension == row_dimension && row < data.rows; ++row) {
    labels.push_back(std::to_string(row + 1));
  }
  for (const Symbol* block : model.all(Symbol::Kind::Block)) {
    if (block->dimensions[1] != dimension) {
      continue;
    }
    if (block->is_derived()) {
      return DerivedBlock(*block, data).labels();
    }
    for (const ColumnData& column : data.columns.at(block->name())) {
      labels.push_back(column.column);
    }
  }
  return labels;
}

}  // namespace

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
  for (std::string at = dimension; at != factor; at = model.at(at).statement.parent.text) {
    for (std::int32_t& level : levels) {
      level = data.factors.at(at).parent_of_level[level];
    }
  }
  return levels;
}

Numbers transformed_values(const Model& model, const ModelData& data, const Symbol& symbol) {
  const std::vector<ColumnData>& columns = data.columns.at(symbol.name());
  const std::size_t count = extent_of(data, symbol.dimensions[0]);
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
  Dataset dataset;
  dataset.extents[row_dimension] = data.rows;
  for (const auto& [name, factor] : data.factors) {
    dataset.extents[name] = factor.levels.labels.size();
    dataset.level_of_row[name] = factor.levels.of_row;
    dataset.parent_of_level[name] = factor.parent_of_level;
  }
  for (const auto& [name, columns] : data.columns) {
    const Symbol& symbol = model.at(name);
    if (symbol.kind == Symbol::Kind::Block) {
      dataset.extents[symbol.dimensions[1]] = columns.size();
    }
    dataset.values[name] = std::make_shared<const Numbers>(transformed_values(model, data, symbol));
  }
  for (const auto& [name, centres] : data.centres) {
    const Symbol& block = model.at(name);
    const DerivedBlock derived(block, data);
    dataset.extents[block.dimensions[1]] = derived.width();
    dataset.values[name] =
        std::make_shared<const Numbers>(derived.values(*dataset.values.at(block.source())));
  }
  return dataset;
}

LabelledShape shape_of(const Model& model, const ModelData& data, const Symbol& symbol) {
  LabelledShape shape{symbol.name()};
  for (const std::string& dimension : symbol.dimensions) {
    shape.dimensions.push_back({dimension, labels_of(model, data, dimension)});
  }
  return shape;
}

}  // namespace cenote
