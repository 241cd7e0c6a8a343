#pragma once

#include "compiler/ir/distributions/window.h"

namespace cenote::ir {

/// Draws and means of a distribution between two bounds: from its tails and closed forms where
/// those keep their digits, else by quadrature, and for a mixture part by part.
class Between {
 public:
  /// This thread's.
  static const Between& of(const Distribution& whole);
  explicit Between(const Distribution& whole);

  // Each is NaN if there is no mass between the bounds, and a mean is if it is infinite.
  double draw(Rng& rng, const double* arguments, Bounds bounds) const;
  double mean(const double* arguments, Bounds bounds) const;
  double log_mean_exp(const double* arguments, Bounds bounds, double t) const;
  double quantile(double probability, const double* arguments, Bounds bounds) const;

  /// NaN where the window is too narrow, or too far out, for a closed form to rest on it.
  double log_mass_by_tails(const double* arguments, Bounds bounds) const;

 private:
  /// One part of a mixture.
  struct Share {
    const Between& part;
    const double* arguments;
    double log_share;  // of the mass between the bounds
  };

  /// The log tails at the two ends, on the side where they are small.
  struct Tails {
    bool are_upper;
    double start;
    double end;
  };

  double before(Bounds bounds) const;
  Tails tails_at(const double* arguments, Bounds bounds) const;
  double log_mass(const double* arguments, Bounds bounds) const;
  std::array<Share, 2> weighted_parts(const double* arguments, Bounds bounds) const;
  std::array<Share, 2> shares(const double* arguments, Bounds bounds) const;
  const Window& window(const double* arguments, Bounds bounds) const;

  const Distribution& whole_;
  Formula log_lower_tail_;
  Formula log_upper_tail_;
  const Window* density_ = nullptr;  // null for a composite
};

}  // namespace cenote::ir
