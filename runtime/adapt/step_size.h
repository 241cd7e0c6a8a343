#pragma once

#include <algorithm>
#include <cmath>

namespace cenote {

/// Tunes the step size towards a target acceptance rate by Nesterov's dual averaging, with Hoffman
/// and Gelman's constants.
class DualAveraging {
 public:
  explicit DualAveraging(double first_step = 1)
      : log_step_(std::log(first_step)), log_average_(log_step_), anchor_(log_step_) {}

  void observe(double acceptance_rate, double target) {
    constexpr double delay = 10;
    constexpr double shrinkage = 0.05;
    constexpr double forgetting = 0.75;
    constexpr double widest_log_step = 100;
    count_ += 1;
    shortfall_ += (target - acceptance_rate - shortfall_) / (count_ + delay);
    log_step_ = std::clamp(anchor_ - std::sqrt(count_) / shrinkage * shortfall_, -widest_log_step,
                           widest_log_step);
    log_average_ += std::pow(count_, -forgetting) * (log_step_ - log_average_);
  }

  double step() const { return std::exp(log_step_); }
  double average_step() const { return std::exp(log_average_); }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(log_step_, log_average_, anchor_, shortfall_, count_);
  }

 private:
  double log_step_;
  double log_average_;
  double anchor_;
  double shortfall_ = 0;
  double count_ = 0;
};

}  // namespace cenote
