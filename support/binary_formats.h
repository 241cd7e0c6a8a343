#pragma once

#include <string_view>

namespace cenote {

/// A UserError that says what to do, if the bytes start as a workbook, an archive or the like does.
void refuse_binary_format(std::string_view bytes, std::string_view origin);

}  // namespace cenote
