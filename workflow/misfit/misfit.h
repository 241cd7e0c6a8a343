#pragma once

#include "workflow/storage/posterior.h"

namespace cenote {

/// Signs that a model does not suit its data, however well it was sampled.
struct Misfit {
  std::vector<std::string> warnings;
  /// False if the fit gives no residuals to judge, as after `--keep`, or has too few rows.
  bool has_checked_residuals = false;
};

/// Looks for residuals that still depend on an option, and for outcomes among the options. It takes
/// a few draws and, of a long table, a sample of the rows: always the same ones.
Misfit find_misfit(const Posterior& fit);

}  // namespace cenote
