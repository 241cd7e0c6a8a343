#include "workflow/sampling/explanations.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/parallel.h"

namespace cenote {
namespace {

/// Beyond this, weighing a peak costs more than jumps gain.
constexpr std::size_t most_dimensions = 300;
constexpr std::size_t most_probes = 24;
constexpr std::size_t most_explanations = 6;
constexpr double negligible_deficit = 7;  // of log mass

/// A coordinate, and the value that it is held at while the others climb.
struct Probe {
  std::size_t coordinate;
  double value;
};

void add_outliers(std::vector<Probe>& probes, std::span<const double> array, std::size_t first) {
  constexpr std::size_t at_each_end = 2;
  constexpr double far = 1;
  std::vector<std::size_t> order(array.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return array[i]; });
  const double median = array[order[order.size() / 2]];
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const bool is_at_end = rank < at_each_end || rank + at_each_end >= order.size();
    if (is_at_end && std::abs(array[order[rank]] - median) > far) {
      probes.push_back({first + order[rank], median});
    }
  }
}

Point probed(const Peak& peak, const Probe& probe) {
  Point point = peak.point;
  point.position[probe.coordinate] = probe.value;
  return point;
}

/// Where rows are few, effects can take up most of a noise. Where they are many, that costs
/// thousands of nats. The cheapest come first.
std::vector<Probe> small_noises(Density& density, const Noise& noise, const Peak& peak) {
  constexpr double fall = 3;
  constexpr double out_of_reach = 500;
  std::vector<std::pair<double, Probe>> losses;
  for (const std::size_t i : noise.coordinates()) {
    const Probe probe{i, peak.point.position[i] - fall};
    if (const double loss =
            peak.point.log_density - density.log_density(probed(peak, probe).position);
        loss < out_of_reach) {
      losses.emplace_back(loss, probe);
    }
  }
  std::ranges::stable_sort(losses, {}, [](const auto& one) { return one.first; });
  std::vector<Probe> probes(losses.size());
  std::ranges::transform(losses, probes.begin(), [](const auto& one) { return one.second; });
  return probes;
}

std::vector<Probe> probes_of(ModelDensity& density, const Noise& noise, const Peak& peak) {
  constexpr std::size_t fewest_elements = 3;
  std::vector<Probe> probes;
  for (const ir::Expr part : density.form().position) {
    const std::size_t first = density.form().first_coordinate_of(part);
    if (size_of(part->axes) >= fewest_elements) {
      add_outliers(probes, std::span(peak.point.position).subspan(first, size_of(part->axes)),
                   first);
    }
  }
  std::ranges::copy(small_noises(density, noise, peak), std::back_inserter(probes));
  probes.resize(std::min(probes.size(), most_probes));
  return probes;
}

std::optional<Peak> climb_from(ModelDensity density, const Peak& peak, const Probe& probe) {
  constexpr std::size_t gradients_while_held = 20;
  constexpr std::size_t gradients_after = 100;
  constexpr double too_low = 25;  // for any peak with mass to be near
  Point start = probed(peak, probe);
  if (!start.evaluate(density)) {
    return std::nullopt;
  }
  start = climb(density, start, gradients_while_held, {probe.coordinate}).point;
  // If the way back is steep, it leads to the first peak.
  const double way_back =
      start.gradient[probe.coordinate] * (peak.point.position[probe.coordinate] - probe.value);
  if (start.log_density < peak.point.log_density - too_low || way_back > too_low) {
    return std::nullopt;
  }
  return climb(density, start, gradients_after);
}

bool is_new(const Peak& peak, const std::vector<Peak>& known) {
  constexpr double far_in_sds = 2;
  return std::ranges::all_of(known, [&](const Peak& other) {
    for (std::size_t i = 0; i < peak.scale.size(); ++i) {
      if (std::abs(peak.point.position[i] - other.point.position[i]) >
          far_in_sds * std::min(peak.scale[i], other.scale[i])) {
        return true;
      }
    }
    return false;
  });
}

std::vector<Explanation> with_mass(Density& density, std::vector<Peak> peaks) {
  std::vector<Explanation> weighed;
  for (Peak& peak : peaks) {
    if (std::isnan(peak.log_mass)) {
      weigh(density, peak);
    }
    if (peak.is_summit) {
      weighed.push_back({peak.point.position, peak.scale, peak.log_mass});
    }
  }
  std::ranges::stable_sort(weighed, std::greater<>(), &Explanation::log_mass);
  while (weighed.size() > most_explanations ||
         (!weighed.empty() && weighed.back().log_mass < weighed[0].log_mass - negligible_deficit)) {
    weighed.pop_back();
  }
  return weighed;
}

}  // namespace

std::vector<Explanation> find_explanations(const ModelDensity& density, const Noise& noise,
                                           const std::vector<Peak>& peaks,
                                           const SearchSettings& settings) {
  if (peaks.empty() || density.dimension() > most_dimensions) {
    return {};
  }
  ModelDensity own = density;
  const std::vector<Probe> probes = probes_of(own, noise, peaks[0]);
  std::vector<std::optional<Peak>> ends(probes.size());
  parallel_for(ends.size(), settings.threads, [&](std::size_t i) {
    ends[i] = climb_from(density, peaks[0], probes[i]);
    settings.on_step();
  });
  std::vector<Peak> distinct = peaks;
  for (const std::optional<Peak>& end : ends) {
    if (end && end->is_summit && is_new(*end, distinct) &&
        !noise.exact_fit(own, end->point.position)) {
      distinct.push_back(*end);
    }
  }
  std::vector<Explanation> explanations =
      distinct.size() > 1 ? with_mass(own, distinct) : std::vector<Explanation>();
  return explanations.size() > 1 ? explanations : std::vector<Explanation>();
}

}  // namespace cenote
