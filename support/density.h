#pragma once

#include <cstddef>
#include <span>
#include <vector>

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

  /// The same without the gradient, which may be quicker.
  virtual double log_density(std::span<const double> position) {
    std::vector<double> unused(position.size());
    return log_density_gradient(position, unused);
  }

  /// With several parts, each call gives an estimate from the chosen one, and their mean is the
  /// density. Their numbers go round in a circle.
  virtual std::size_t parts() const { return 1; }
  virtual void choose_part(std::size_t /*part*/) {}

  /// Shows the density one warm-up draw.
  virtual void observe(std::span<const double> /*position*/) {}

  /// Called between warm-up windows. The density may change its coordinates to suit the draws
  /// that it has observed; then it rewrites `position` in the new ones and returns true.
  virtual bool reparameterise(std::span<double> /*position*/) { return false; }
};

class Rng;

/// The density of some coordinates of a whole position given the others, but for a block of those,
/// which is integrated out.
class CollapsedDensity : public Density {
 public:
  /// Sets the block to zeros.
  virtual void clear_block(std::span<double> whole) const = 0;

  /// Holds the others as they are in `whole`. Returns its own coordinates.
  virtual std::vector<double> condition_on(std::span<const double> whole) = 0;

  /// Writes the whole position, with these coordinates and an exact draw of the block given them.
  /// Without a generator it writes the block's mean. If it cannot, it writes nothing and returns
  /// false.
  virtual bool draw_block(std::span<const double> position, Rng* rng, std::span<double> whole) = 0;
};

}  // namespace cenote
