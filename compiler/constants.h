#pragma once

#include <map>
#include <string>

namespace cenote {

/// The value of each `const` of a model, by its name.
using ConstantValues = std::map<std::string, double>;

}  // namespace cenote
