#pragma once

#include <cmath>
#include <span>

#include "math/columns/model.h"
#include "math/log_of_product.h"

namespace cenote::math::columns {

/// One column's effects given all the others, which is the problem of the eight schools: each
/// school has an estimate of shared + local with a known precision, and both have normal priors.
class Schools {
 public:
  struct Normal {
    double mean = 0;
    double variance = 0;
  };

  explicit Schools(std::size_t count) : estimates(count) {}

  Vector estimates;
  std::span<const double> precisions;

  /// The prior variances of one column's effects, which are 0 for those that it lacks.
  class Variances {
   public:
    Variances(const Priors& priors, std::size_t column, std::size_t columns)
        : shared_(priors.shared_sd.empty() ? 0 : priors.shared_sd[column]),
          local_(priors.local_sd.empty() ? &none : &priors.local_sd[column]),
          stride_(priors.local_sd.size() > columns ? columns : 0) {}

    double shared() const { return shared_ * shared_; }
    double local(std::size_t school) const {
      return local_[school * stride_] * local_[school * stride_];
    }

   private:
    static constexpr double none = 0;

    double shared_;
    const double* local_;
    std::size_t stride_;
  };

  /// The log likelihood of the variances, with all effects integrated out, but for a constant. It
  /// is multiplied by `factor`, which saves the caller a logarithm.
  double log_evidence(const Variances& prior, double factor) const {
    LogOfProduct determinant;
    determinant.multiply(1 / (factor * factor));
    // Squares are taken about the surest estimate, since all may be far from 0.
    double weights = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t school = 0; school < estimates.size(); ++school) {
      const double widening = 1 + prior.local(school) * precisions[school];
      const double weight = precisions[school] / widening;
      const double distance = estimates[school] - centre_;
      determinant.multiply(widening);
      weights += weight;
      sum += weight * distance;
      squares += weight * distance * distance;
    }
    if (weights > 0) {
      const double offset = sum / weights;
      const double widening = std::isinf(prior.shared()) ? 0 : 1 + prior.shared() * weights;
      determinant.multiply(widening > 0 ? widening : weights);
      squares += (widening > 0 ? weights / widening * (centre_ + offset) * (centre_ + offset) : 0) -
                 sum * offset;
    }
    return -(determinant.value() + squares) / 2;
  }

  /// The same for one school's local variance, given the shared effect.
  double log_evidence_of_cell(std::size_t school, double shared, double variance,
                              double factor) const {
    const double widening = 1 + variance * precisions[school];
    const double distance = estimates[school] - shared;
    return -(std::log(widening / (factor * factor)) +
             precisions[school] / widening * distance * distance) /
           2;
  }

  /// With the local effects integrated out.
  Normal shared_effect(const Variances& prior) const {
    double precision = 1 / prior.shared();
    double pull = 0;
    for (std::size_t school = 0; school < estimates.size(); ++school) {
      const double weight = precisions[school] / (1 + prior.local(school) * precisions[school]);
      precision += weight;
      pull += weight * estimates[school];
    }
    return {pull / precision, 1 / precision};
  }

  Normal local_effect(std::size_t school, double shared, const Variances& prior) const {
    const double variance = prior.local(school) / (1 + prior.local(school) * precisions[school]);
    return {variance * precisions[school] * (estimates[school] - shared), variance};
  }

  /// Is due when the estimates have changed.
  void centre() {
    std::size_t surest = 0;
    for (std::size_t school = 1; school < estimates.size(); ++school) {
      surest = precisions[school] > precisions[surest] ? school : surest;
    }
    centre_ = estimates[surest];
  }

 private:
  double centre_ = 0;
};

}  // namespace cenote::math::columns
