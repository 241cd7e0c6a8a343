#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/diagnostics/diagnostics.h"
#include "support/moments.h"

namespace cenote {

double effective_sample_size(std::span<double> values, std::size_t chains) {
  const std::size_t length = values.size() / chains;
  const auto total = static_cast<double>(values.size());
  Moments means;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    const std::span<double> draws = values.subspan(chain * length, length);
    const double mean = math::mean(draws);
    means.add(mean);
    for (double& draw : draws) {
      draw -= mean;
    }
  }
  // Direct sums beat an FFT here, since a chain that mixes well needs only a few lags.
  const auto autocovariance = [&](std::size_t lag) {
    double sum = 0;
    for (std::size_t start = 0; start < values.size(); start += length) {
      sum +=
          math::dot(values.subspan(start, length - lag), values.subspan(start + lag, length - lag));
    }
    return sum / total;
  };
  const double biased_within = autocovariance(0);
  const double within = biased_within * length / (length - 1);
  const double overall = biased_within + means.variance();
  if (overall == 0) {
    return total;
  }
  const auto correlation = [&](std::size_t lag) {
    return 1 - (within - autocovariance(lag)) / overall;
  };

  // Geyer's initial monotone sequence: add autocorrelations in pairs while a pair's sum is
  // positive, and let no pair exceed the one before. The even lag of the last pair is then added
  // alone.
  double even = 1;
  double pair = even + correlation(1);
  double ceiling = pair;
  double time = -1;
  for (std::size_t lag = 2; lag + 2 < length && pair > 0; lag += 2) {
    ceiling = std::min(ceiling, pair);
    time += 2 * ceiling;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  time += even > 0 || pair >= 0 ? even : 0;
  return total / std::max(time, 1 / std::log10(total));
}

double potential_scale_reduction(std::span<const double> values, std::size_t chains) {
  const std::size_t length = values.size() / chains;
  Moments means;
  double within = 0;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    const std::span<const double> draws = values.subspan(chain * length, length);
    const double mean = math::mean(draws);
    means.add(mean);
    const auto squared_deviation = [mean](double draw) { return (draw - mean) * (draw - mean); };
    within +=
        std::transform_reduce(draws.begin(), draws.end(), 0.0, std::plus<>(), squared_deviation) /
        ((length - 1) * chains);
  }
  return std::sqrt(means.variance() / within + (length - 1.0) / length);
}

double energy_fraction(std::span<const double> energies) {
  Moments levels;
  double squared_changes = 0;
  for (std::size_t i = 0; i < energies.size(); ++i) {
    levels.add(energies[i]);
    if (i > 0) {
      squared_changes += std::pow(energies[i] - energies[i - 1], 2);
    }
  }
  return squared_changes / (levels.count() - 1) / levels.variance();
}

double quantile(std::span<double> values, double probability) {
  const double place = probability * (values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, below);
  const double beyond = place - std::floor(place);
  if (beyond == 0) {
    return *below;
  }
  const double above = *std::min_element(below + 1, values.end());
  return above == *below ? above : std::lerp(*below, above, beyond);
}

}  // namespace cenote
