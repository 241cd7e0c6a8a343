#pragma once

#include "math/random.h"
#include "runtime/adapt/metric.h"

namespace cenote {

/// A Student's t in coordinates in which some draws are about standard normal.
class Proposal {
 public:
  /// Fits it as NUTS's metric is fitted, to the draws and their gradients. That is exact for a
  /// normal posterior, however few they are.
  void fit(Density& density, const std::vector<Point>& draws);

  /// How many proposals a chain would need to leave one of these draws, on average.
  double holding_time(Density& density, const std::vector<Point>& draws, Rng& rng) const;

  /// Some Metropolis steps. Returns their mean probability of acceptance.
  double step(Density& density, Point& point, std::size_t count, Rng& rng) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(metric_, centre_);
  }

 private:
  // These take and give whitened points.
  Point propose(Density& whitened, Rng& rng) const;
  /// The posterior over the proposal.
  double log_weight(const Point& point) const;

  Metric metric_;
  Vector centre_;
};

}  // namespace cenote
