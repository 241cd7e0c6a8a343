#pragma once

#include <span>
#include <vector>

#include "runtime/adapt/warp.h"
#include "runtime/point.h"
#include "support/density.h"

namespace cenote {

/// A direction, after scaling, in which the posterior is wider or narrower than in others.
struct Stretch {
  Vector direction;  // of length one, and at right angles to the others
  double factor;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(direction, factor);
  }
};

/// The map from whitened coordinates, in which NUTS moves with a unit metric, to the density's own.
/// It applies the stretches, then the scale, then the warp. The first two form a matrix A, and A A'
/// is the usual inverse metric. The stretches and the warp leave out a density's standard
/// coordinates.
struct Metric {
  Vector scale;
  std::vector<Stretch> stretches;
  Warp warp;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(scale, stretches, warp);
  }
};

/// A density as a function of whitened coordinates, with the warp's log-Jacobian added.
class WhitenedDensity : public Density {
 public:
  WhitenedDensity(Density& density, const Metric& metric)
      : density_(density),
        metric_(metric),
        position_(density.dimension()),
        slopes_(density.dimension()) {}

  std::size_t dimension() const override { return position_.size(); }
  std::size_t standard_coordinates() const override { return density_.standard_coordinates(); }
  double log_density_gradient(std::span<const double> whitened,
                              std::span<double> gradient) override;

  double log_density(std::span<const double> whitened) override;

  /// These convert a point's position, gradient and log density in place, without evaluating the
  /// density.
  void whiten(Point& point) const;
  void unwhiten(Point& point);

 private:
  /// Returns the warp's log-Jacobian.
  double to_position(std::span<double> position);
  void whiten_gradient(std::span<double> straightened) const;

  Density& density_;
  const Metric& metric_;
  Vector position_;
  Warp::Slopes slopes_;
};

}  // namespace cenote
