#include "compiler/centring.h"

#include <cmath>
#include <utility>

namespace cenote {
namespace {

/// A change restarts the metric, so it must promise more than the noise of a window, in nats.
constexpr double least_gain = 0.02;

double coordinate(double weight, double location, double log_scale, double standardised) {
  return weight * location + std::exp(weight * log_scale) * standardised;
}

}  // namespace

CentringLearner::CentringLearner(const CentringArrays& arrays)
    : arrays_(arrays), elements_(size_of(arrays.weight->axes)) {}

void CentringLearner::observe(Machine& machine) {
  const std::span<double> weight = machine[arrays_.weight];
  const std::span<double> gradient = machine[arrays_.gradient];
  const std::span<double> location = machine[arrays_.location];
  const std::span<double> log_scale = machine[arrays_.log_scale];
  const std::span<double> standardised = machine[arrays_.standardised];
  constexpr double step = 1.0 / (candidates - 1);
  for (std::size_t i = 0; i < elements_.size(); ++i) {
    const double growth = std::exp(step * log_scale[i]);
    double deviation = standardised[i];
    double slope = gradient[i] * std::exp(weight[i] * log_scale[i]);
    for (std::size_t k = 0; k < candidates; ++k, deviation *= growth, slope /= growth) {
      elements_[i].coordinate[k].add(k * step * location[i] + deviation);
      elements_[i].gradient[k].add(slope);
    }
  }
}

bool CentringLearner::update(Machine& machine) {
  const std::span<double> weights = machine[arrays_.weight];
  bool changed = false;
  for (std::size_t i = 0; i < elements_.size(); ++i) {
    const Element element = std::exchange(elements_[i], {});
    const auto loss = [&](double weight) {
      const std::size_t k = std::lround(weight * (candidates - 1));
      return 0.25 * std::log(element.coordinate[k].variance() * element.gradient[k].variance());
    };
    double best = weights[i];
    for (std::size_t k = 0; k < candidates; ++k) {
      if (const double weight = k / (candidates - 1.0); loss(weight) < loss(best)) {
        best = weight;
      }
    }
    if (!std::isfinite(loss(best)) || loss(best) > loss(weights[i]) - least_gain) {
      continue;
    }
    weights[i] = best;
    machine[arrays_.sampled][i] =
        coordinate(best, machine[arrays_.location][i], machine[arrays_.log_scale][i],
                   machine[arrays_.standardised][i]);
    changed = true;
  }
  return changed;
}

}  // namespace cenote
