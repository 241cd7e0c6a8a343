#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "support/numbers.h"

namespace cenote {

/// A table as the compiler sees it.
struct Dataset {
  /// One transform: the logarithm if it has no scale, else one shift and scale for each level.
  struct Step {
    std::string factor;
    std::vector<double> shift;
    std::vector<double> scale;
  };

  /// Its bounds and limits are in original units, and so must go through its transforms too.
  struct Response {
    std::shared_ptr<const Numbers> original;
    std::vector<Step> steps;
  };

  std::size_t rows = 0;
  std::map<std::string, std::vector<std::string>> labels;  // of each dimension but `row`
  /// For each factor, the level of each row; and for each of its parents, that of each level.
  std::map<std::string, Indices> level_of_row;
  std::map<std::string, std::vector<Indices>> parent_levels;
  /// Each column and block after its transforms, laid out as its symbol's dimensions say.
  std::map<std::string, std::shared_ptr<const Numbers>> values;
  std::map<std::string, Response> responses;

  /// The parameters will come from a fit, and not be sampled.
  bool has_stored_draws = false;
  /// Then, how many leading positions of a dimension come from the training table. Reductions run
  /// over those alone, so that they keep their training values.
  std::map<std::string, std::size_t> training_extents;
  /// Even then, a process of one of these names has no stored values.
  std::set<std::string> unstored_processes;
  /// The responses after the training rows will be drawn, and are not data.
  bool draws_responses = false;
};

}  // namespace cenote
