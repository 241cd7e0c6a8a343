#pragma once

namespace cenote::cli {

/// From now on the library names an option as its flag.
void word_options_as_flags();

}  // namespace cenote::cli
