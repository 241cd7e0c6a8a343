#pragma once

#include "cenote/workflow/posterior.h"

namespace cenote {

/// How a variable enters the first likelihood: its predictor gains `multiplier` times the variable
/// times the block, and the typical response is that predictor through `link`.
struct Coefficient {
  double multiplier;
  ir::Link link;
};

/// Nothing if the variable, which is over the block and perhaps a factor, enters in any other way.
std::optional<Coefficient> as_coefficient(const FitRecord& record, const Symbol& variable,
                                          const Symbol& block);

}  // namespace cenote
