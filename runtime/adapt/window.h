#pragma once

#include <vector>

#include "runtime/adapt/metric.h"
#include "support/moments.h"

namespace cenote {

/// Collects the draws and gradients of one window of warm-up, and estimates a metric from them.
class Window {
 public:
  explicit Window(std::size_t dimension = 0) : positions_(dimension), gradients_(dimension) {}

  /// The last `standard` coordinates get a scale and no more.
  void add(const Point& point, std::size_t standard);
  std::size_t size() const { return size_; }

  /// Sets the inverse metric's diagonal to sqrt(Var draw / Var gradient), where that is known.
  void update_scale(Vector& scale) const;

  /// Sets the warp, then the scale, then the stretches. Those are the eigenvectors, with
  /// eigenvalues far from 1, of the S that solves S Cov(gradient) S = Cov(draw). In very many
  /// dimensions it sets only the scale.
  /// A direction whose variance is within a factor of `notable_variance` of 1 gets no stretch.
  void update_whole(Metric& metric, double notable_variance) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(positions_, gradients_, points_, size_);
  }

 private:
  std::vector<Moments> positions_;
  std::vector<Moments> gradients_;
  std::vector<Point> points_;
  std::size_t size_ = 0;
};

}  // namespace cenote
