#pragma once

#include <algorithm>

#include "workflow/misfit/design.h"

namespace cenote::misfit {

/// The columns of blocks that are outcomes in disguise. Options are set freely, and so do not
/// follow from one another.
struct Outcomes {
  /// Within the groups, the other options nearly determine them.
  std::vector<std::string> determined;
  /// They rise and fall with the response, as a second measure of it does.
  std::vector<std::string> like_the_response;

  bool contains(const std::string& column) const {
    return std::ranges::count(determined, column) + std::ranges::count(like_the_response, column) >
           0;
  }
};

Outcomes find_outcomes(const std::vector<Option>& options, const ColumnData& response,
                       const Groups& groups);

}  // namespace cenote::misfit
