#pragma once

#include "runtime/moves/jump_move.h"
#include "workflow/sampling/peaks.h"

namespace cenote {

/// The peaks that a chain should jump between, or none if there is only one. Beside those that were
/// found, they are where the first leads if one element of an array plays another part: if an
/// outlier is made ordinary, or a noise is made small.
std::vector<Explanation> find_explanations(const ModelDensity& density, const Noise& noise,
                                           const std::vector<Peak>& peaks,
                                           const SearchSettings& settings);

}  // namespace cenote
