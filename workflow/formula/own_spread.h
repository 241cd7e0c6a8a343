#pragma once

#include "workflow/formula/design.h"

namespace cenote::formula {

/// For each column less its centre, the root mean square of what the other columns leave
/// unexplained. No least-squares coefficient exceeds the response's spread divided by this.
/// A column that is a linear function of earlier ones gets 0, and explains nothing.
Vector own_spreads(const Design& design, const Vector& centres, std::size_t rows);

}  // namespace cenote::formula
