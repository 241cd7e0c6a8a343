#pragma once

#include "workflow/bound_model.h"

namespace cenote {

/// Evaluates the model as written, statement by statement, at random points. Returns if the density
/// is finite at one of them; otherwise throws a UserError with the statement and the row at fault.
void require_finite_density(const BoundModel& bound);

}  // namespace cenote
