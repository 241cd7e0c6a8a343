#pragma once

#include <span>
#include <vector>

#include "cenote/math/vectors.h"
#include "cenote/support/density.h"

namespace cenote {

/// A direction, after scaling, in which the posterior is wider or narrower than in others.
struct Stretch {
  Vector direction;  // of length one, and at right angles to the others
  double factor;
};

/// A metric as a linear map from whitened coordinates, in which NUTS moves, to the density's:
/// stretch, then scale. The inverse metric is that map times its transpose.
struct Metric {
  Vector scale;
  std::vector<Stretch> stretches;

  void to_position(std::span<const double> whitened, std::span<double> position) const;
  void whiten_position(std::span<const double> position, std::span<double> whitened) const;
  void whiten_gradient(std::span<double> gradient) const;
  void unwhiten_gradient(std::span<double> gradient) const;
};

/// A density seen through a metric.
class WhitenedDensity : public Density {
 public:
  WhitenedDensity(Density& density, const Metric& metric)
      : density_(density), metric_(metric), position_(density.dimension()) {}

  std::size_t dimension() const override { return position_.size(); }
  double log_density_gradient(std::span<const double> whitened,
                              std::span<double> gradient) override;

 private:
  Density& density_;
  const Metric& metric_;
  Vector position_;
};

}  // namespace cenote
