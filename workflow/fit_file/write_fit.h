#pragma once

#include "support/files.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// For a run that checked its output before it began. The caller commits the file.
void write_pending_fit(const PendingFile& file, const SpooledPosterior& fit,
                       bool with_log_likelihood);

}  // namespace cenote
