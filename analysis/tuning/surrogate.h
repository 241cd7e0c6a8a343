#pragma once

#include "analysis/decisions/outcome_draws.h"
#include "measure/space.h"
#include "support/moments.h"
#include "workflow/fit.h"

namespace cenote::tuning {

inline constexpr const char* default_model = "surface";

/// Puts an outcome on a scale on which effects add up: its logarithm if it was always positive,
/// and else one that is linear around its median, and logarithmic far from it.
class Scale {
 public:
  explicit Scale(std::vector<double> values);

  bool is_log() const { return is_log_; }
  double forward(double value) const {
    return is_log_ ? std::log(value) : std::asinh((value - median_) / spread_);
  }
  double back(double scaled) const {
    return is_log_ ? std::exp(scaled) : median_ + spread_ * std::sinh(scaled);
  }

 private:
  bool is_log_;
  double median_;
  double spread_;
};

struct Observations {
  std::string outcome;
  double limit = HUGE_VAL;  // of a wall time
  std::vector<Configuration> configurations;
  std::vector<double> values;
};

/// A model's fit to one outcome of the runs, which predicts it for any configuration.
class Surrogate {
 public:
  static constexpr std::size_t draws = 128;

  /// The options' ranges and labels are those of the observations and of `reach` together.
  Surrogate(const Space& space, const Model& model, const Observations& observed,
            const std::vector<Configuration>& reach, const FitOptions& options);

  /// Throws a UserError unless the model finds its columns among those of these configurations.
  static void require_bindable(const Space& space, const Model& model, std::size_t outcome,
                               const std::vector<Configuration>& configurations);

  const Scale& scale() const { return scale_; }

  /// On that scale. A configuration that was observed is drawn towards its own runs.
  OutcomeDraws predict(const std::vector<Configuration>& configurations) const;

 private:
  const Space& space_;
  Scale scale_;
  std::map<Configuration, Moments> seen_;
  double least_ = HUGE_VAL;
  Model model_;
  double limit_;
  std::optional<std::size_t> threads_;
  std::unique_ptr<Posterior> fit_;  // none if all values were the same
};

}  // namespace cenote::tuning
