#pragma once

#include "support/files.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// Writes the draws of an interrupted run to `file`, which stands in for `output`. A whole fit that
/// is there is renamed, not replaced. Returns a sentence on what was written.
std::string write_partial_fit(const SpooledPosterior& posterior, PendingFile& file,
                              const std::filesystem::path& output);

}  // namespace cenote
