#include "runtime/modes/climb.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <random>

#include <Eigen/Cholesky>

namespace cenote {
namespace {

/// The limited-memory BFGS estimate of the inverse Hessian. Its initial matrix is a diagonal that
/// is learned too (Gilbert and Lemaréchal, 1989), since the coordinates' scales can differ by many
/// orders of magnitude.
class InverseCurvature {
 public:
  explicit InverseCurvature(Vector diagonal) : diagonal_(std::move(diagonal)) {}

  bool is_empty() const { return secants_.empty(); }
  const Vector& diagonal() const { return diagonal_; }

  void learn(const Point& from, const Point& to) {
    constexpr std::size_t remembered = 8;
    Secant secant{to.position, from.gradient};
    math::add_scaled(secant.step, -1, from.position);
    math::add_scaled(secant.change, -1, to.gradient);
    secant.curvature = math::dot(secant.step, secant.change);
    if (!std::isnormal(secant.curvature) || secant.curvature < 0) {
      return;
    }
    update_diagonal(secant);
    if (secants_.size() == remembered) {
      secants_.pop_back();
    }
    secants_.push_front(std::move(secant));
  }

  void forget() { secants_.clear(); }

  Vector times(Vector slope) const {
    Vector shares(secants_.size());
    for (std::size_t i = 0; i < secants_.size(); ++i) {
      shares[i] = math::dot(secants_[i].step, slope) / secants_[i].curvature;
      math::add_scaled(slope, -shares[i], secants_[i].change);
    }
    math::multiply(slope, slope, diagonal_);
    for (std::size_t i = secants_.size(); i-- > 0;) {
      const double back = math::dot(secants_[i].change, slope) / secants_[i].curvature;
      math::add_scaled(slope, shares[i] - back, secants_[i].step);
    }
    return slope;
  }

 private:
  struct Secant {
    Vector step;
    Vector change;  // the gradient before the step, minus that after it
    double curvature = 0;
  };

  void update_diagonal(const Secant& secant) {
    double of_change = 0;
    double of_step = 0;
    for (std::size_t i = 0; i < diagonal_.size(); ++i) {
      of_change += secant.change[i] * secant.change[i] * diagonal_[i];
      of_step += secant.step[i] * secant.step[i] / diagonal_[i];
    }
    for (std::size_t i = 0; i < diagonal_.size(); ++i) {
      const double share = secant.step[i] * secant.step[i] / (diagonal_[i] * of_step);
      const double updated = secant.curvature / (of_change * (1 - share) / diagonal_[i] +
                                                 secant.change[i] * secant.change[i]);
      if (std::isnormal(updated) && updated > 0) {
        diagonal_[i] = updated;
      }
    }
  }

  Vector diagonal_;
  std::deque<Secant> secants_;  // the newest first
};

class Climber {
 public:
  Climber(Density& density, Point start, Vector variances, std::size_t most_gradients,
          const std::vector<std::size_t>& held)
      : density_(density),
        held_(held),
        most_gradients_(most_gradients),
        here_(std::move(start)),
        curvature_(std::move(variances)) {
    hold(here_);
  }

  /// Calls `look_around` with the current point at regular intervals.
  Peak run(const std::function<void(Peak)>& look_around) {
    constexpr double negligible_gain = 1e-3;
    constexpr int settled = 3;
    constexpr int steps_between_looks = 15;
    int small_steps = 0;
    for (int step = 1; small_steps < settled && gradients_ < most_gradients_; ++step) {
      std::optional<Point> next = search_along(curvature_.times(here_.gradient));
      small_steps =
          next && next->log_density - here_.log_density > negligible_gain ? 0 : small_steps + 1;
      if (next) {
        curvature_.learn(here_, *next);
        here_ = std::move(*next);
      } else {
        curvature_.forget();
      }
      if (step % steps_between_looks == 0) {
        look_around(peak_here(false));
      }
    }
    return peak_here(small_steps == settled);
  }

 private:
  Peak peak_here(bool is_summit) const {
    Vector scale = curvature_.diagonal();
    std::ranges::transform(scale, scale.begin(),
                           [](double variance) { return std::sqrt(variance); });
    return {here_, std::move(scale), is_summit, gradients_};
  }

  void hold(Point& point) const {
    for (const std::size_t i : held_) {
      point.gradient[i] = 0;
    }
  }

  /// A line search for a step that meets the Wolfe conditions. If it finds none, it returns the
  /// longest step that raised the density enough.
  std::optional<Point> search_along(const Vector& direction) {
    constexpr int most_tries = 20;
    const double slope = math::dot(direction, here_.gradient);
    double length =
        curvature_.is_empty() ? std::min(1.0, 1 / std::sqrt(math::dot(direction, direction))) : 1;
    double too_short = 0;
    double too_long = std::numeric_limits<double>::infinity();
    std::optional<Point> best;
    Point trial = here_;
    for (int i = 0; i < most_tries && slope > 0 && gradients_ < most_gradients_; ++i) {
      math::add_scaled(trial.position, here_.position, length, direction);
      ++gradients_;
      const bool is_finite = trial.evaluate(density_);
      hold(trial);
      if (!is_finite || trial.log_density < here_.log_density + 1e-4 * length * slope) {
        too_long = length;
      } else {
        best = trial;
        too_short = length;
        if (math::dot(direction, trial.gradient) < 0.9 * slope) {
          break;
        }
      }
      length = std::isinf(too_long) ? 4 * length : too_short + (too_long - too_short) / 4;
    }
    return best;
  }

  Density& density_;
  const std::vector<std::size_t>& held_;
  std::size_t most_gradients_;
  std::size_t gradients_ = 0;
  Point here_;
  InverseCurvature curvature_;
};

/// Roughly each coordinate's conditional variance, from one finite difference of the gradient in
/// which all coordinates move at once.
Vector rough_variances(Density& density, const Peak& peak) {
  constexpr double step = 1e-4;  // in sds
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same signs every time are wanted.
  std::minstd_rand signs;
  Point moved = peak.point;
  for (std::size_t i = 0; i < peak.scale.size(); ++i) {
    moved.position[i] += (signs() < std::minstd_rand::max() / 2 ? step : -step) * peak.scale[i];
  }
  moved.evaluate(density);
  Vector variances(peak.scale.size());
  for (std::size_t i = 0; i < variances.size(); ++i) {
    const double variance =
        step * peak.scale[i] / std::abs(moved.gradient[i] - peak.point.gradient[i]);
    variances[i] = std::isnormal(variance) ? variance : peak.scale[i] * peak.scale[i];
  }
  return variances;
}

double rough_log_mass(const Point& point, const Vector& variances) {
  double log_mass = point.log_density;
  for (const double variance : variances) {
    log_mass += std::log(variance) / 2;
  }
  return log_mass;
}

/// The rise in log density that a Newton step with these variances would give.
double gain_left(const Point& point, const Vector& variances) {
  double gain = 0;
  for (std::size_t i = 0; i < variances.size(); ++i) {
    gain += variances[i] * point.gradient[i] * point.gradient[i] / 2;
  }
  return gain;
}

}  // namespace

/// L-BFGS can stall when the narrowest coordinates force tiny steps on all the others. The climb
/// then starts again from there, with variances that are measured at that point.
Peak climb(Density& density, Point start, std::size_t most_gradients,
           const std::vector<std::size_t>& held) {
  constexpr double negligible_gain = 0.1;
  constexpr int most_stages = 4;
  Peak peak{std::move(start)};
  Vector variances(density.dimension(), 1);
  Peak heaviest{.point = peak.point, .rough_log_mass = -HUGE_VAL};
  const auto look_around = [&](Peak passed) {
    if (held.empty()) {
      passed.rough_log_mass = rough_log_mass(passed.point, rough_variances(density, passed));
      if (passed.rough_log_mass > heaviest.rough_log_mass) {
        heaviest = std::move(passed);
      }
    }
  };
  for (int stage = 0; stage < most_stages && !peak.is_summit && peak.gradients < most_gradients;
       ++stage) {
    const std::size_t spent = peak.gradients + 2;
    peak = Climber(density, peak.point, variances, most_gradients - peak.gradients, held)
               .run(look_around);
    peak.gradients += spent;
    const Point but_for_held = peak.point;
    if (!held.empty()) {
      peak.point.evaluate(density);
    }
    variances = rough_variances(density, peak);
    peak.is_summit = peak.is_summit && gain_left(but_for_held, variances) < negligible_gain;
  }
  peak.rough_log_mass = rough_log_mass(peak.point, variances);
  heaviest.gradients = peak.gradients;
  return !peak.is_summit && heaviest.rough_log_mass > peak.rough_log_mass ? heaviest : peak;
}

Peak climb_to_highest(Density& function, Point start, std::size_t most_gradients) {
  return Climber(function, std::move(start), Vector(function.dimension(), 1), most_gradients, {})
      .run([](const Peak&) {});
}

bool lies_apart(Density& density, const Peak& lower, const Peak& higher) {
  constexpr double deep_valley = 3;
  Vector way = higher.point.position;
  math::add_scaled(way, -1, lower.point.position);
  double squared_sds = 0;
  for (std::size_t i = 0; i < way.size(); ++i) {
    squared_sds += std::pow(way[i] / std::min(lower.scale[i], higher.scale[i]), 2);
  }
  Point between(way.size());
  // Some probes are close to `lower`: a narrow peak on the flank of a wide one has its valley
  // there.
  return squared_sds > 1 &&
         std::ranges::any_of(std::array{0.5, 0.2, 0.8, 0.05, 0.01}, [&](double share) {
           math::add_scaled(between.position, lower.point.position, share, way);
           return !between.evaluate(density) ||
                  between.log_density < lower.point.log_density - deep_valley;
         });
}

void weigh(Density& density, Peak& peak) {
  constexpr double step = 1e-3;  // in sds
  const auto dimension = static_cast<Eigen::Index>(peak.scale.size());
  Eigen::Map<Eigen::VectorXd> scale(peak.scale.data(), dimension);
  Eigen::MatrixXd curvature(dimension, dimension);
  for (Eigen::Index j = 0; j < dimension; ++j) {
    Point moved = peak.point;
    moved.position[j] += step * scale[j];
    moved.evaluate(density);
    for (Eigen::Index i = 0; i < dimension; ++i) {
      curvature(i, j) = (peak.point.gradient[i] - moved.gradient[i]) * scale[i] / step;
    }
  }
  const Eigen::LLT<Eigen::MatrixXd> factor((curvature + curvature.transpose()) / 2);
  peak.is_summit = factor.info() == Eigen::Success && curvature.allFinite();
  if (peak.is_summit) {
    peak.log_mass = peak.point.log_density +
                    (scale.array() / factor.matrixLLT().diagonal().array()).log().sum();
    scale.array() /= curvature.diagonal().array().sqrt();
  }
}

}  // namespace cenote
