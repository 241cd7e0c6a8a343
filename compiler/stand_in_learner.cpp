#include "compiler/stand_in_learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cenote {
namespace {

/// An outlier under heavy tails has a negative curvature. It keeps its pull, with little weight.
constexpr double least_curvature = 1e-6;

double median_of(Vector values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// An outlier, or the code of a censored row, would drag the first stand-ins far from the
/// posterior.
void widen_at_far_responses(std::span<const double> responses, std::span<double> sds) {
  constexpr double far_in_median_distances = 30;
  const double centre = median_of({responses.begin(), responses.end()});
  Vector distances(responses.size());
  std::ranges::transform(responses, distances.begin(),
                         [&](double y) { return std::abs(y - centre); });
  const double far = far_in_median_distances * median_of(distances);
  for (std::size_t row = 0; far > 0 && row < sds.size(); ++row) {
    sds[row] = std::max(1.0, distances[row] / far);
  }
}

}  // namespace

StandInLearner::StandInLearner(const ir::StandIn& arrays)
    : arrays_(arrays),
      predictors_(size_of(arrays.response->axes)),
      slopes_(predictors_),
      curvatures_(predictors_) {}

bool StandInLearner::begin(Machine& machine) const {
  std::ranges::fill(machine[arrays_.sd], 1);
  if (!arrays_.first_response) {
    return true;
  }
  std::ranges::transform(machine[arrays_.first_response], machine[arrays_.response].begin(),
                         [](double y) { return std::isfinite(y) ? y : 0; });
  widen_at_far_responses(machine[arrays_.response], machine[arrays_.sd]);
  return false;
}

void StandInLearner::observe(Machine& machine) {
  ++draws_;
  math::add_scaled(predictors_, 1, machine[arrays_.predictor]);
  math::add_scaled(slopes_, 1, machine[arrays_.slope]);
  math::add_scaled(curvatures_, 1, machine[arrays_.curvature]);
}

double StandInLearner::update(Machine& machine, double longest_step) {
  const std::span<double> response = machine[arrays_.response];
  const std::span<double> sd = machine[arrays_.sd];
  const auto draws = static_cast<double>(std::exchange(draws_, 0));
  double largest_change = 0;
  for (std::size_t row = 0; row < response.size(); ++row) {
    const auto mean_of = [&](Vector& sums) { return std::exchange(sums[row], 0) / draws; };
    const double curvature = std::max(mean_of(curvatures_), least_curvature);
    const double step = std::clamp(mean_of(slopes_) / curvature, -longest_step, longest_step);
    const double predictor = mean_of(predictors_);
    if (std::isinf(predictor)) {  // the row says nothing of the effects
      sd[row] = 1 / std::sqrt(least_curvature);
    } else if (const double target = predictor + step; std::isfinite(target + curvature)) {
      largest_change = std::max(largest_change, std::abs(target - response[row]));
      response[row] = target;
      sd[row] = 1 / std::sqrt(curvature);
    }
  }
  return largest_change;
}

}  // namespace cenote
