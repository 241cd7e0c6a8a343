#include "analysis/regressions/find_steps.h"

#include <algorithm>
#include <cmath>

#include "analysis/regressions/suite.h"

namespace cenote {
namespace {

struct Jump {
  std::size_t draw;
  double size;
};

/// By commit.
using Jumps = std::vector<std::vector<Jump>>;

Jumps jumps_in(std::span<const double> levels, std::size_t draws, double threshold, int direction) {
  const double least = std::min(std::log1p(threshold), 1.0) / 2;  // spares most an exponential
  Jumps jumps(levels.size() / draws);
  for (std::size_t i = draws; i < levels.size(); ++i) {
    const double size = levels[i] - levels[i - draws];
    if (std::abs(size) > least && direction_of(size, threshold) == direction) {
      jumps[i / draws].push_back({i % draws, size});
    }
  }
  return jumps;
}

void set_range(StepDraws& step, std::vector<std::size_t> places) {
  constexpr double share = 0.95;
  std::ranges::sort(places);
  const auto held = static_cast<std::size_t>(std::ceil(share * places.size()));
  step.first = places.front();
  step.last = places.back();
  for (std::size_t i = 0; i + held <= places.size(); ++i) {
    if (places[i + held - 1] - places[i] < step.last - step.first) {
      step.first = places[i];
      step.last = places[i + held - 1];
    }
  }
  step.first = std::min(step.first, step.likeliest);
  step.last = std::max(step.last, step.likeliest);
}

/// Takes from each draw its jump that is nearest to the peak. It looks further on either side until
/// some commits in a row have none to give.
StepDraws take_step(Jumps& jumps, std::size_t peak, std::size_t draws) {
  constexpr std::size_t longest_gap = 4;
  StepDraws step{peak, peak, peak, std::vector<bool>(draws)};
  std::vector<std::size_t> places;
  const auto take_at = [&](std::size_t commit) {
    return std::erase_if(jumps[commit], [&](const Jump& jump) {
      if (step.is_in_draw[jump.draw]) {
        return false;
      }
      step.is_in_draw[jump.draw] = true;
      step.sizes.push_back(jump.size);
      places.push_back(commit);
      return true;
    });
  };
  take_at(peak);
  std::size_t before = 0;  // the furthest that has given one
  std::size_t after = 0;
  for (std::size_t far = 1; far <= std::max(before, after) + longest_gap; ++far) {
    if (far <= before + longest_gap && far <= peak && take_at(peak - far) > 0) {
      before = far;
    }
    if (far <= after + longest_gap && peak + far < jumps.size() && take_at(peak + far) > 0) {
      after = far;
    }
  }
  set_range(step, std::move(places));
  return step;
}

}  // namespace

std::vector<StepDraws> find_steps(std::span<const double> levels, std::size_t draws,
                                  double threshold) {
  std::vector<StepDraws> steps;
  for (const int direction : {1, -1}) {
    Jumps jumps = jumps_in(levels, draws, threshold, direction);
    while (true) {
      const auto peak =
          std::ranges::max_element(jumps, {}, [](const auto& at) { return at.size(); });
      if (peak->empty()) {
        break;
      }
      steps.push_back(take_step(jumps, peak - jumps.begin(), draws));
    }
  }
  return steps;
}

}  // namespace cenote
