#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workflow/fit_file/fit_file.h"

namespace cenote {

/// As JSON, all of a record but its source and the values of its columns; and what was saved.
std::string write_metadata(const FitRecord& record, const std::vector<std::string>& saved);

/// Fills those parts of `record`, and returns what was saved; or nothing if the text is damaged.
std::optional<std::vector<std::string>> read_metadata(const std::string& text, FitRecord& record);

}  // namespace cenote
