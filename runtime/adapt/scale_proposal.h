#pragma once

#include <cmath>
#include <span>

#include "math/random.h"
#include "math/vectors.h"

namespace cenote {

/// Proposes an array of local scales, in unconstrained coordinates, whatever they are now. A *near*
/// proposal is a Student's t about the element's own draws in warm-up. A *far* one is uniform from
/// the usual element up to the largest, so it finds an effect that has not shown yet.
class ScaleProposal {
 public:
  explicit ScaleProposal(std::size_t size = 0);

  void observe(std::span<const double> values);

  /// The sum of the logarithms of the near proposals' widths.
  double log_volume() const;

  // With two degrees of freedom, the quantile and the density need only a square root.
  double draw_near(std::size_t i, Rng& rng) const {
    const double share = rng.uniform();
    return means_[i] + widths_[i] * (2 * share - 1) / std::sqrt(2 * share * (1 - share));
  }
  double near_density(std::size_t i, double value) const {
    const double distance = (value - means_[i]) / widths_[i];
    const double base = 2 + distance * distance;
    return 1 / (widths_[i] * base * std::sqrt(base));
  }
  double draw_far(Rng& rng) const { return std::lerp(lowest_, highest_, rng.uniform()); }
  double far_density(double value) const {
    return value >= lowest_ && value <= highest_ ? 1 / (highest_ - lowest_) : 0;
  }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(count_, means_, variances_, widths_, lowest_, highest_);
  }

 private:
  void fit();

  double count_ = 0;
  Vector means_;
  Vector variances_;
  Vector widths_;
  double lowest_ = 0;
  double highest_ = 0;
};

}  // namespace cenote
