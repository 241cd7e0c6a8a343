#include "cenote/workflow/summary.h"

#include <cassert>
#include <cmath>

void use_summary(const cenote::Posterior& fit) {
  const cenote::Summary summary = cenote::summarise(fit, 1);
  assert(summary.chains == 2 && summary.draws == 1000 && summary.shapes.size() == 2);
  assert(summary.element_name(2) == "slope" && std::abs(summary.elements[2].sd - 0.1) < 0.02);
  assert(summary.largest_rhat() < 1.1 && summary.least_bulk_ess() > 100);
  assert(summary.least_tail_ess() > 100 && summary.divergences == 0);
  assert(summary.saturated_trees == 0 && summary.frozen_chains == 0 && summary.unsaved.empty());
  assert(summary.has_converged() && summary.warnings().empty());
}
