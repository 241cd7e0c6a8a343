#pragma once

#include <map>
#include <memory>
#include <string>

#include "cenote/compiler/check/model.h"
#include "cenote/compiler/ir/program.h"

namespace cenote {

/// A table as the compiler sees it: transformed, and without labels.
struct Dataset {
  std::map<std::string, std::size_t> extents;  // of each dimension
  /// For each factor, the level of each row; and for a nested one, its parent's level by level.
  std::map<std::string, Indices> level_of_row;
  std::map<std::string, Indices> parent_of_level;
  /// Each column and block, laid out as its symbol's dimensions say.
  std::map<std::string, std::shared_ptr<const Numbers>> values;
  /// At prediction, how many leading positions of a dimension come from the training table.
  /// Reductions run over those alone, so that they keep their training values.
  std::map<std::string, std::size_t> training_extents;
};

/// The model as written, in the IR.
ir::Program lower(const Model& model, const Dataset& data);

}  // namespace cenote
