#include <algorithm>
#include <cmath>

#include "runtime/first_point.h"
#include "runtime/point.h"
#include "runtime/variational/normal.h"
#include "support/parallel.h"

namespace cenote::variational {
namespace {

constexpr std::size_t steps_a_round = 72;
constexpr std::size_t most_rounds = 4;

/// Adam's direction for one number, from slopes that are clipped to a few times their usual size.
class Adam {
 public:
  double direction(double slope) {
    constexpr double kept_mean = 0.5;
    constexpr double kept_square = 0.8;
    constexpr double negligible_slope = 0.1;
    if (++steps_ > 3) {
      const double limit = 3 * std::sqrt(square_) + 3;
      slope = std::clamp(slope, -limit, limit);
    }
    mean_ = std::lerp(slope, mean_, kept_mean);
    square_ = std::lerp(slope * slope, square_, kept_square);
    return mean_ / (1 - std::pow(kept_mean, steps_)) /
           (std::sqrt(square_ / (1 - std::pow(kept_square, steps_))) + negligible_slope);
  }

 private:
  int steps_ = 0;
  double mean_ = 0;
  double square_ = 0;
};

class Ascent {
 public:
  Ascent(const std::array<Density*, 2>& densities, const Normal& start, Rng& rng,
         std::size_t threads)
      : densities_(densities),
        rng_(rng),
        threads_(threads),
        size_(start.mean.size()),
        units_(start.scale),
        normal_(start),
        of_means_(size_),
        of_scales_(size_) {
    // A narrow normal widens quickly, while a wide one has noisy slopes and narrows slowly.
    constexpr double first_share = 0.15;
    for (double& scale : normal_.scale) {
      scale *= first_share;
    }
  }

  const Normal& normal() const { return normal_; }

  /// A coordinate that is far narrower than its prior needs shorter steps.
  void shorten_steps() {
    const double most_sds = 5 * std::sqrt(static_cast<double>(densities_[0]->parts()));
    for (std::size_t i = 0; i < size_; ++i) {
      units_[i] = std::min(units_[i], most_sds * normal_.scale[i]);
    }
  }

  /// Adding the normal's own slope removes the noise where it fits well (Roeder et al., 2017).
  void step(double length) {
    const std::array<Point, 2> pair = opposite_draws();
    for (std::size_t i = 0; i < size_; ++i) {
      const double distance = pair[0].position[i] - normal_.mean[i];
      const double by_mean = (pair[0].gradient[i] + pair[1].gradient[i]) / 2;
      const double by_scale = (pair[0].gradient[i] - pair[1].gradient[i]) / 2 * distance +
                              std::pow(distance / normal_.scale[i], 2);
      normal_.mean[i] += length * units_[i] * of_means_[i].direction(by_mean * units_[i]);
      normal_.scale[i] *= std::exp(length * of_scales_[i].direction(by_scale));
    }
  }

  /// How far the means are from another's, in sds, as a root mean square. A density in parts
  /// counts as one part, whose noise it has.
  double distance_from(const Normal& earlier) const {
    double squares = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      squares += std::pow((normal_.mean[i] - earlier.mean[i]) / normal_.scale[i], 2);
    }
    return std::sqrt(squares / static_cast<double>(size_ * densities_[0]->parts()));
  }

 private:
  /// Where the density is not finite it tries again, with a narrower normal.
  std::array<Point, 2> opposite_draws() {
    constexpr int most_tries = 50;
    std::array pair{Point(size_), Point(size_)};
    Vector variates(size_);
    for (int i = 0; i < most_tries; ++i, ++part_) {
      std::ranges::generate(variates, [&] { return rng_.normal(); });
      normal_.place(variates, pair[0].position);
      std::ranges::transform(variates, variates.begin(), std::negate<>());
      normal_.place(variates, pair[1].position);
      std::array<bool, 2> is_finite{};
      parallel_for(2, threads_, [&](std::size_t side) {
        densities_[side]->choose_part(part_);
        is_finite[side] = pair[side].evaluate(*densities_[side]);
      });
      if (is_finite[0] && is_finite[1]) {
        ++part_;
        return pair;
      }
      std::ranges::transform(normal_.scale, normal_.scale.begin(),
                             [](double scale) { return 0.8 * scale; });
    }
    throw NoStartingPoint();
  }

  const std::array<Density*, 2>& densities_;
  Rng& rng_;
  std::size_t threads_;
  std::size_t size_;
  Vector units_;  // of the means' steps
  Normal normal_;
  std::vector<Adam> of_means_;
  std::vector<Adam> of_scales_;
  std::size_t part_ = 0;
};

}  // namespace

/// In each round the steps are long for the first half, and then shrink. It has settled if the
/// last third has not led far.
Fitted fit_by_stochastic_steps(const std::array<Density*, 2>& densities, const Normal& start,
                               Rng& rng, std::size_t threads, const OnStep& on_step) {
  constexpr double longest_step = 0.25;
  constexpr double settled_within = 1;
  Ascent ascent(densities, start, rng, threads);
  for (std::size_t round = 0; round < most_rounds; ++round) {
    Normal earlier;
    for (std::size_t step = 0; step < steps_a_round; ++step) {
      const double done = 1.0 * step / steps_a_round;
      on_step(done);
      if (step == steps_a_round * 2 / 3) {
        earlier = ascent.normal();
        ascent.shorten_steps();
      }
      ascent.step(longest_step * std::min(1.0, 2.1 - 2 * done));
    }
    if (ascent.distance_from(earlier) < settled_within) {
      return {ascent.normal(), true};
    }
  }
  return {ascent.normal(), false};
}

}  // namespace cenote::variational
