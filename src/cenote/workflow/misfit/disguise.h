#pragma once

#include "cenote/workflow/misfit/design.h"

namespace cenote::misfit {

/// The columns of blocks that are outcomes in disguise: within the groups, the other options nearly
/// determine them. Options are set freely, and so do not determine one another.
std::vector<std::string> find_outcomes(const std::vector<Option>& options, const Groups& groups);

}  // namespace cenote::misfit
