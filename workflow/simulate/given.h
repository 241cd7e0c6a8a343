#pragma once

#include "workflow/storage/posterior.h"

namespace cenote {

/// For some parameters, a value for each element; NaN for one that is to be drawn.
using GivenValues = std::map<std::string, Vector>;

/// A name is an element's, as in `theta[a]`, or a parameter's, for all its elements. One of a
/// definition is passed over, so that a summary can be given whole.
GivenValues given_values(const FitRecord& record, const std::map<std::string, double>& by_name);

}  // namespace cenote
