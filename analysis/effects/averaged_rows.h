#pragma once

#include "analysis/effects/option_change.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// The rows and the draws over which changes of the prediction are averaged. Where all would take
/// long, the draws are thinned to about 1,000; and if that is not enough, the rows are sampled.
struct AveragedRows {
  /// `factor` is that of the settings, or empty.
  AveragedRows(const Posterior& fit, const std::string& factor,
               const std::vector<OptionChange>& changes);

  std::vector<std::size_t> rows;  // none repeats another
  Vector weights;                 // how many of the table's each stands for
  Indices setting_of_row;
  std::size_t settings = 1;
  std::size_t stride = 1;  // between draws
  /// How many options to take at once, so that memory stays bounded.
  std::size_t options_a_pass = 1;
  std::vector<std::string> notes;
};

}  // namespace cenote
