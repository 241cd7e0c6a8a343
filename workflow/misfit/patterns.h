#pragma once

#include "workflow/misfit/design.h"
#include "workflow/misfit/residuals.h"

namespace cenote::misfit {

/// A way in which residuals depend on an option.
struct Pattern {
  const Option* option;
  bool is_curved;
  std::string factor;  // by whose levels it differs; empty if it is the same in all
  std::string level;   // in which it differs most
  double size;         // its variance over the rows, where that of the noise is 1
};

/// Those that are both beyond chance and large enough to matter: at most one for each option, the
/// largest first.
std::vector<Pattern> find_patterns(const Residuals& residuals,
                                   const std::vector<const Option*>& options,
                                   const std::vector<Groups>& groupings);

}  // namespace cenote::misfit
