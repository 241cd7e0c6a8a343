#include "workflow/sampling/peaks.h"

#include <algorithm>
#include <cmath>

#include "compiler/starts/starts.h"
#include "support/parallel.h"

namespace cenote {
namespace {

constexpr std::size_t climbs_a_round = 4;
constexpr std::size_t most_climbs = 128;
constexpr std::size_t gradients_a_climb = 200;
constexpr std::size_t most_peaks = 6;

/// Beyond this, a Hessian costs more than a short chain does.
constexpr std::size_t most_laplace_dimensions = 300;

/// A peak is left out if Laplace's approximation puts it this many nats below another.
constexpr double hopeless_deficit = 8;

struct Candidate {
  Peak peak;
  bool is_above_origin = false;
};

/// Least squares once, and the other kinds in turn at first; then only those that scatter widely.
StartKind kind_of_start(std::size_t number) {
  constexpr std::size_t mixed_climbs = 16;
  if (number == 1) {
    return StartKind::LeastSquares;
  }
  if (number < mixed_climbs) {
    return static_cast<StartKind>(number % climbs_a_round);
  }
  return number % 2 == 0 ? StartKind::Prior : StartKind::Responses;
}

std::optional<Peak> climb_from_start(ModelDensity density, const Noise& noise, std::uint64_t seed,
                                     std::size_t number) {
  constexpr int tries = 5;
  Rng rng(seed, Rng::Purpose::Sampling, first_climb_stream + number);
  for (int i = 0; i < tries; ++i) {
    const SearchStart start = search_start(density, noise, kind_of_start(number), rng);
    Point point(density.dimension());
    point.position = start.position;
    if (!point.evaluate(density)) {
      continue;
    }
    std::size_t spent = 0;
    if (start.holds_noise && noise.coordinates().size() < density.dimension()) {
      const Peak fitted = climb(density, point, gradients_a_climb / 2, noise.coordinates());
      spent = fitted.gradients;
      point = fitted.point;
    }
    Peak peak = climb(density, point, gradients_a_climb);
    peak.gradients += spent;
    return peak;
  }
  return std::nullopt;
}

/// Whether enough climbs have all ended at one height, so that more probably would too.
bool are_unanimous(const std::vector<Candidate>& ends) {
  constexpr std::size_t enough = 32;
  constexpr double same_height = 0.1;
  return ends.size() >= enough && std::ranges::all_of(ends, [&](const Candidate& end) {
           return std::abs(end.peak.point.log_density - ends[0].peak.point.log_density) <
                  same_height;
         });
}

/// Rounds of a fixed size keep the result from depending on the threads.
std::vector<Candidate> climb_from_all_starts(const ModelDensity& density, const Noise& noise,
                                             const SearchSettings& settings) {
  std::vector<Candidate> ends;
  std::size_t spent = 0;
  const auto is_done = [&] { return spent >= settings.gradients / (are_unanimous(ends) ? 2 : 1); };
  for (std::size_t first = 0; first < most_climbs && !is_done(); first += climbs_a_round) {
    std::vector<std::optional<Peak>> round(climbs_a_round);
    parallel_for(round.size(), settings.threads, [&](std::size_t i) {
      round[i] = climb_from_start(density, noise, settings.seed, first + i);
      settings.on_step();
    });
    for (std::size_t i = 0; i < round.size(); ++i) {
      if (round[i]) {
        spent += round[i]->gradients;
        ends.push_back({std::move(*round[i]), kind_of_start(first + i) == StartKind::NearOrigin});
      }
    }
  }
  return ends;
}

/// A difference in nats that the heights and widths of two peaks alone can show.
double far_apart(std::size_t dimension) { return hopeless_deficit + 2.0 * dimension; }

/// A climb that found no summit may lie apart only because its ridge is curved, or be on its way
/// down a funnel. It counts if it is far above all that the origin leads to, or is the best of
/// those and no summit is better.
void drop_unfinished(std::vector<Candidate>& ends, std::size_t dimension) {
  double usual_height = -INFINITY;
  double usual_mass = -INFINITY;
  double summit_mass = -INFINITY;
  for (const Candidate& end : ends) {
    if (end.is_above_origin && end.peak.rough_log_mass > usual_mass) {
      usual_height = end.peak.point.log_density;
      usual_mass = end.peak.rough_log_mass;
    }
    summit_mass = end.peak.is_summit ? std::max(summit_mass, end.peak.rough_log_mass) : summit_mass;
  }
  const double far = far_apart(dimension);
  std::erase_if(ends, [&](const Candidate& end) {
    const double mass = end.peak.rough_log_mass;
    const bool is_far_above =
        end.peak.point.log_density > usual_height + far && mass > usual_mass + far;
    const bool is_best = mass == usual_mass && mass > summit_mass;
    return !end.peak.is_summit && !is_far_above && !is_best;
  });
}

/// Such a summit can hold a chain through its warm-up, even if the valley beside it is shallow.
bool has_summit_far_below(const std::vector<Candidate>& ends) {
  double highest = -INFINITY;
  double lowest = INFINITY;
  for (const Candidate& end : ends) {
    if (end.peak.is_summit) {
      highest = std::max(highest, end.peak.rough_log_mass);
      lowest = std::min(lowest, end.peak.rough_log_mass);
    }
  }
  return !ends.empty() && lowest < highest - far_apart(ends[0].peak.scale.size());
}

std::vector<Candidate> distinct_peaks(Density& density, std::vector<Candidate> ends) {
  std::ranges::stable_sort(ends, std::greater<>(),
                           [](const Candidate& end) { return end.peak.point.log_density; });
  std::vector<Candidate> candidates;
  for (Candidate& end : ends) {
    const auto same = std::ranges::find_if(candidates, [&](const Candidate& higher) {
      return !lies_apart(density, end.peak, higher.peak);
    });
    if (same != candidates.end()) {
      same->is_above_origin = same->is_above_origin || end.is_above_origin;
    } else {
      candidates.push_back(std::move(end));
    }
  }
  return candidates;
}

/// Returns one that is higher than any other end, and gains more from less noise than a sampled
/// location loses in width.
std::optional<ExactFit> drop_exact_fits(ModelDensity& density, const Noise& noise,
                                        std::vector<Candidate>& ends) {
  constexpr double least_gain = 1.5;
  std::ranges::stable_sort(ends, {},
                           [](const Candidate& end) { return end.peak.point.log_density; });
  std::optional<ExactFit> highest;
  std::vector<Candidate> others;
  for (Candidate& end : ends) {
    const std::optional<ExactFit> exact = noise.exact_fit(density, end.peak.point.position);
    if (!exact) {
      highest.reset();
      others.push_back(std::move(end));
    } else if (exact->gain > least_gain) {
      highest = exact;
    }
  }
  ends = std::move(others);
  return highest;
}

void weigh_summits(Density& density, std::vector<Candidate>& candidates) {
  for (Candidate& candidate : candidates) {
    if (candidate.peak.is_summit && density.dimension() <= most_laplace_dimensions) {
      weigh(density, candidate.peak);
    }
  }
}

void drop_hopeless(std::vector<Candidate>& candidates, std::size_t dimension) {
  double most = -INFINITY;
  double roughly_most = -INFINITY;
  for (const Candidate& candidate : candidates) {
    most = std::fmax(most, candidate.peak.log_mass);
    roughly_most = std::fmax(roughly_most, candidate.peak.rough_log_mass);
  }
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return std::isnan(candidate.peak.log_mass)
               ? candidate.peak.rough_log_mass < roughly_most - far_apart(dimension)
               : candidate.peak.log_mass < most - hopeless_deficit;
  });
}

}  // namespace

FoundPeaks find_peaks(const ModelDensity& density, const Noise& noise,
                      const SearchSettings& settings) {
  ModelDensity own = density;
  FoundPeaks found;
  std::vector<Candidate> ends = climb_from_all_starts(density, noise, settings);
  found.exact_fit = drop_exact_fits(own, noise, ends);
  drop_unfinished(ends, own.dimension());
  const bool has_trap = has_summit_far_below(ends);
  std::vector<Candidate> candidates = distinct_peaks(own, std::move(ends));
  if (candidates.size() > 1) {
    weigh_summits(own, candidates);
    drop_unfinished(candidates, own.dimension());
  }
  found.origin_leads_up = !has_trap && candidates.size() == 1 && candidates[0].is_above_origin;
  drop_hopeless(candidates, own.dimension());
  candidates.resize(std::min(candidates.size(), most_peaks));
  for (Candidate& candidate : candidates) {
    found.peaks.push_back(std::move(candidate.peak));
  }
  return found;
}

}  // namespace cenote
