#pragma once

#include <string_view>

namespace cenote {

/// The keeper's executable. It is built in, so that no program or package has a file to find.
std::string_view keeper_image();

}  // namespace cenote
