#include "workflow/fit_file/groups.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/check/model.h"
#include "support/version.h"

namespace cenote {

using netcdf::Group;
using netcdf::Type;

void add_numbered_dimension(const Group& group, const std::string& name, std::size_t extent,
                            double first) {
  std::vector<double> numbers(extent);
  std::iota(numbers.begin(), numbers.end(), first);
  group.add_dimension(name, extent);
  group.add_variable(name, Type::Integer, {name}).write(numbers);
}

void add_dimension(const Group& group, const Dimension& dimension) {
  if (group.has_dimension(dimension.name)) {
    return;
  }
  if (dimension.name == row_dimension) {
    add_numbered_dimension(group, dimension.name, dimension.labels.size(), 1);
    return;
  }
  group.add_dimension(dimension.name, dimension.labels.size());
  group.add_variable(dimension.name, Type::Text, {dimension.name}).write(dimension.labels);
}

netcdf::Variable add_variable(const Group& group, const LabelledShape& shape, Type type,
                              std::vector<std::string> dimensions) {
  for (const Dimension& dimension : shape.dimensions) {
    add_dimension(group, dimension);
    dimensions.push_back(dimension.name);
  }
  return group.add_variable(shape.name, type, dimensions);
}

Group add_group_of_draws(const Group& root, const std::string& name, std::size_t chains,
                         std::size_t draws) {
  Group group = root.add_group(name);
  add_numbered_dimension(group, "chain", chains, 0);
  add_numbered_dimension(group, "draw", draws, 0);
  group.set_attribute("inference_library", "cenote");
  group.set_attribute("inference_library_version", version);
  return group;
}

bool are_counts(const ast::Statement& likelihood, std::span<const double> values) {
  const auto is_whole = [](double it) { return it == std::floor(it) && std::abs(it) < 0x1p63; };
  return Law(likelihood).distribution->is_discrete() && std::ranges::all_of(values, is_whole);
}

}  // namespace cenote
