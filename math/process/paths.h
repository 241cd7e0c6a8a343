#pragma once

#include "math/process/kernel.h"

namespace cenote::math::process {

/// Whole functions from a process, which pass through known values (Wilson et al., 2020). Each is a
/// sum of random waves, which is a draw from the prior, plus a correction by the kernel. A value at
/// one point does not depend on which others are asked for, and the cost is linear in those.
class Paths {
 public:
  /// The standard normal coefficients that make one function.
  static constexpr std::size_t waves = 512;

  /// It draws the frequencies, which all its functions share.
  Paths(const Kernel& kernel, Rng& rng);

  /// Each function has a row of `coefficients` and of `known_values`, and gets one of the result.
  dense::OwnedMatrix values_at(dense::ConstMatrix points, dense::ConstMatrix coefficients,
                               dense::ConstMatrix known_points,
                               dense::ConstMatrix known_values) const;

 private:
  /// Adds `sign` times each function's prior draw.
  void add_waves(dense::ConstMatrix points, dense::ConstMatrix amplitudes, double sign,
                 dense::Matrix into) const;

  const Kernel& kernel_;
  dense::OwnedMatrix frequencies_;  // each for a sine and a cosine
  std::vector<double> sds_;         // of their amplitudes
};

}  // namespace cenote::math::process
