#pragma once

#include <string>
#include <vector>

#include "compiler/codegen/plan.h"

namespace cenote::codegen {

/// Generated code calls routines and reads data by their addresses, and numbers its functions.
/// This gives them names, the functions' in order.
std::string with_names(const std::string& listing, const Plan& plan,
                       const std::vector<std::string>& functions);

/// What the emitter refers to beyond the plan.
std::map<std::string, const void*> emitters_own_addresses();

}  // namespace cenote::codegen
