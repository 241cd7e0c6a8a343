#pragma once

#include "cli/commands.h"

namespace cenote::cli {

/// Runs the command that `words` name, the program's own name being the first.
ExitCode parse_and_run(const std::vector<std::string>& words);

}  // namespace cenote::cli
