#pragma once

#include <cstddef>
#include <span>

namespace cenote {

/// A differentiable log density on unconstrained space. It has scratch memory and may have a
/// parameterisation of its own to learn, so each chain needs its own.
class Density {
 public:
  virtual ~Density() = default;

  virtual std::size_t dimension() const = 0;

  /// How many of the last coordinates are made to be nearly independent and standard normal. The
  /// sampler is quicker for knowing that, and still exact if they are not.
  virtual std::size_t standard_coordinates() const { return 0; }

  /// Returns the log density, which is NaN or -infinity where there is none.
  virtual double log_density_gradient(std::span<const double> position,
                                      std::span<double> gradient) = 0;

  /// Shows the density one warm-up draw.
  virtual void observe(std::span<const double> /*position*/) {}

  /// Called between warm-up windows. The density may change its coordinates to suit the draws
  /// that it has observed; then it rewrites `position` in the new ones and returns true.
  virtual bool reparameterise(std::span<double> /*position*/) { return false; }
};

}  // namespace cenote
