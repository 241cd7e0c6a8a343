#pragma once

#include "runtime/adapt/autocorrelation.h"

namespace cenote {

/// Learns how many rounds of a sweep make a draw, from the autocorrelation after the first quarter
/// of warm-up. A slow chain gets more rounds from halfway on, and is judged again.
class RoundLearner {
 public:
  /// It aims at one effective draw in `autocorrelation_time`.
  explicit RoundLearner(std::size_t warmup = 0, double autocorrelation_time = 1)
      : warmup_(warmup), target_(autocorrelation_time) {}

  std::size_t rounds() const { return rounds_; }

  /// Is due in each iteration of warm-up. `others` are the coordinates that NUTS moves.
  void observe(std::span<const double> others, std::span<const double> whole);

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(warmup_, target_, seen_, rounds_, of_others_, of_whole_);
  }

 private:
  std::size_t rounds_needed() const;

  std::size_t warmup_;
  double target_;
  std::size_t seen_ = 0;
  std::size_t rounds_ = 1;
  Autocorrelation of_others_;
  Autocorrelation of_whole_;
};

}  // namespace cenote
