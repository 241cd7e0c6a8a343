#include "analysis/effects/unseen_setting.h"

#include <algorithm>
#include <numeric>

#include "math/vectors.h"

namespace cenote {
namespace {

/// Gives the factor's newest levels their values and their transforms.
void describe_new_levels(const Model& model, ModelData& data, const std::string& factor) {
  const std::size_t levels = data.factors.at(factor).levels.labels.size();
  for (auto& [name, columns] : data.columns) {
    for (ColumnData& column : columns) {
      if (model.at(name).dimensions[0] == factor) {
        Vector values = column.values.to_vector();
        values.resize(levels, math::mean(values));
        column.values = Numbers(values);
      }
      for (Transform& step : column.transforms) {
        if (step.factor != factor) {
          continue;
        }
        const std::size_t typical = level_of_median_scale(step);
        step.shift.resize(levels, double{step.shift[typical]});
        step.scale.resize(levels, double{step.scale[typical]});
      }
    }
  }
}

}  // namespace

std::size_t level_of_median_scale(const Transform& step) {
  std::vector<std::size_t> levels(std::max<std::size_t>(1, step.scale.size()));
  std::iota(levels.begin(), levels.end(), 0);
  std::ranges::stable_sort(levels, {}, [&](std::size_t level) { return step.scale[level]; });
  return levels[(levels.size() - 1) / 2];
}

void add_level(const Model& model, ModelData& data, const std::string& factor) {
  FactorData& levels = data.factors.at(factor);
  levels.levels.labels.emplace_back();
  for (std::size_t i = 0; i < levels.parent_levels.size(); ++i) {
    const std::string& parent = model.at(factor).statement.parents[i].text;
    levels.parent_levels[i].push_back(
        static_cast<std::int32_t>(data.factors.at(parent).levels.labels.size()));
    add_level(model, data, parent);
  }
  describe_new_levels(model, data, factor);
}

void move_to_new_level(const Model& model, ModelData& data, const std::string& factor,
                       std::size_t first) {
  add_level(model, data, factor);
  for (auto& [name, other] : data.factors) {
    if (model.reaches(factor, name)) {
      std::ranges::fill(std::span(other.levels.of_row).subspan(first),
                        static_cast<std::int32_t>(other.levels.labels.size() - 1));
    }
  }
  for (const Symbol* other : model.all(Symbol::Kind::Factor)) {
    if (other->statement.is_combination() && !model.reaches(factor, other->name())) {
      combine_levels(data, *other);
      describe_new_levels(model, data, other->name());
    }
  }
}

}  // namespace cenote
