#pragma once

#include <map>
#include <string>

#include "compiler/codegen/plan.h"

namespace cenote::codegen {

/// Generated code calls routines and reads data by their addresses. This gives them names.
std::string with_names(const std::string& listing, const Plan& plan);

/// What the emitter refers to beyond the plan.
std::map<std::string, const void*> emitters_own_addresses();

}  // namespace cenote::codegen
