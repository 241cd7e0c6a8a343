#pragma once

#include <string_view>

/// What the fuzzers and the seeded mutation tests try. Any input may be refused with a UserError;
/// another exception, a crash or a hang is a fault.
namespace cenote::fuzz {

/// From source to a gradient, on a table that is made up for it. Returns whether it got that far.
bool try_program(std::string_view source);

/// The same from a formula, which may be followed by a line with its family.
bool try_formula(std::string_view text);

/// From a space file to a few configurations and their commands, which are not run.
bool try_space(std::string_view toml);

/// From bytes to a bound model, alone, stacked and joined. Returns whether they are a table.
bool try_table(std::string_view bytes);

}  // namespace cenote::fuzz
