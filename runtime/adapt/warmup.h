#pragma once

#include <optional>

#include "runtime/adapt/step_size.h"
#include "runtime/adapt/tree_depth.h"
#include "runtime/adapt/window.h"
#include "runtime/nuts/nuts.h"
#include "runtime/settings.h"

namespace cenote {

/// Watches a chain's first draws, and tunes its step, its metric and its density's coordinates.
/// Two windows overlap: the metric comes from the foreground, which the younger background
/// replaces from time to time, so that the earliest draws are forgotten.
class Warmup {
 public:
  /// Without a target, it starts at 0.8 and rises when transitions diverge.
  Warmup(std::size_t length, std::optional<double> target_acceptance, const Point& start);

  bool is_done() const { return seen_ >= length_; }
  const Metric& metric() const { return metric_; }

  Stride stride() const;
  const DepthLearner& depth_learner() const { return depth_learner_; }
  void set_first_scale(Vector scale) { metric_.scale = std::move(scale); }
  void set_first_step(double step) { averaging_ = DualAveraging(step); }

  /// `point` is in the density's coordinates, and is moved if the density changes them.
  void observe(Density& density, Point& point, const TransitionStats& stats);

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(length_, seen_, target_, may_raise_target_, metric_, foreground_, background_,
            late_window_, window_end_, last_reparameterised_, depth_learner_, least_depth_,
            averaging_, final_log_steps_);
  }

 private:
  std::size_t share(double fraction) const { return static_cast<std::size_t>(fraction * length_); }
  double step_size() const;
  void tune_step(const TransitionStats& stats);
  void end_window(Density& density, Point& point);
  std::size_t next_window_end();

  std::size_t length_;
  std::size_t seen_ = 0;
  double target_;
  bool may_raise_target_;

  Metric metric_;
  Window foreground_;
  Window background_;
  std::size_t late_window_ = 80;
  std::size_t window_end_;
  std::size_t last_reparameterised_ = 0;

  DepthLearner depth_learner_;
  std::size_t least_depth_ = 0;

  DualAveraging averaging_;
  Moments final_log_steps_;
};

}  // namespace cenote
