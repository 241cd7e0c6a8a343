#pragma once

#include <array>
#include <optional>
#include <stdexcept>

#include "math/random.h"
#include "runtime/point.h"

namespace cenote {

/// How far from the origin a start is looked for. Stan's rule first; then nearer and farther, for
/// data of unusual size.
inline constexpr std::array start_radii{2.0, 0.1, 1e-4, 20.0};

/// No random point had a finite density and gradient.
class NoStartingPoint : public std::runtime_error {
 public:
  NoStartingPoint() : std::runtime_error("no starting point with a finite density") {}
};

/// A place where the posterior has mass, and roughly its width there along each coordinate.
struct ChainStart {
  Vector position;
  Vector scale;
};

/// A random point near `start`, or else near the origin.
Point first_point(Density& density, const std::optional<ChainStart>& start, Rng& rng);

}  // namespace cenote
