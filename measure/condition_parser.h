#pragma once

#include "measure/condition.h"

namespace cenote::tuning {

/// Parses and checks the text, for Condition.
std::vector<Condition::Node> parse_condition(std::string_view text,
                                             const std::vector<Operand>& operands,
                                             const std::string& origin);

}  // namespace cenote::tuning
