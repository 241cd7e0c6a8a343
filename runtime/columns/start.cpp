#include "runtime/columns/start.h"

#include <algorithm>
#include <cmath>

#include "support/moments.h"

namespace cenote {
namespace {

using math::columns::Block;

constexpr std::size_t settling_rounds = 40;
constexpr std::size_t rounds_for_spreads = 20;
constexpr std::size_t gradients_a_climb = 30;

/// About the error of a log mass. Chains take either side of a smaller gap, and R-hat shows it.
constexpr double doubt_of_masses = 4;

bool has_means_and_spreads(const Block& block) {
  return block.shared && block.local && block.columns > 1;
}

struct Starter {
  Density& density;
  math::columns::Model& model;
  ColumnSweep& sweep;
  Rng& rng;

  void clear_effects(std::span<double> whole) const {
    for (const Block& block : model.blocks()) {
      if (block.shared) {
        std::ranges::fill(whole.subspan(*block.shared, block.columns), 0);
      }
      if (block.local) {
        std::ranges::fill(whole.subspan(*block.local, block.columns * model.design().groups()), 0);
      }
    }
  }

  /// The local effects take over nearly all of the shared ones.
  void explain_by_spreads(const Block& block, std::span<double> whole) const {
    constexpr double share_taken = 0.999;
    const std::span<double> shared = whole.subspan(*block.shared, block.columns);
    for (std::size_t group = 0; group < model.design().groups(); ++group) {
      math::add_scaled(whole.subspan(*block.local + group * block.columns, block.columns),
                       share_taken, shared);
    }
    math::add_scaled(shared, -share_taken, shared);
  }

  /// The other parameters may be off by many powers of ten, which NUTS could not adapt to.
  Peak climb_at(Vector& whole) const {
    Peak peak{sweep.condition_on(whole, rng)};
    if (model.dimension() > 0 && std::isfinite(peak.point.log_density)) {
      peak = climb(model, peak.point, gradients_a_climb);
      model.carry(peak.point.position, whole);
    }
    return peak;
  }

  void run_round(Vector& whole) const {
    climb_at(whole);
    model.fit_stand_ins_at(whole);
    sweep.run(whole, ColumnSweep::Phase::Settling, rng);
  }

  /// Returns roughly the log of the mass where it ends.
  double settle(Vector& whole) const {
    Moments log_mass;
    for (std::size_t round = 0; round < settling_rounds; ++round) {
      run_round(whole);
      if (round >= settling_rounds / 2) {
        log_mass.add(density.log_density(whole) + sweep.log_volume());
      }
    }
    return log_mass.mean();
  }

  /// If few columns matter, their spreads may explain them all, while the shared effects' scale is
  /// tiny. No one column can lead there or back, so the chain tries both.
  void try_spreads(Vector& whole, double log_mass) const {
    Vector other = whole;
    sweep.forget();
    for (std::size_t round = 0; round < rounds_for_spreads; ++round) {
      for (const Block& block : model.blocks()) {
        if (has_means_and_spreads(block)) {
          explain_by_spreads(block, other);
        }
      }
      run_round(other);
    }
    const double gain = settle(other) - log_mass;
    if (gain > doubt_of_masses * rng.logistic()) {
      whole = std::move(other);
    } else {
      sweep.forget();
      settle(whole);
    }
  }
};

}  // namespace

/// It begins without effects, and so with as much noise as that needs. With too little, many
/// columns would fit the noise, and keep it small.
Peak find_start(Density& density, math::columns::Model& model, ColumnSweep& sweep, Vector& whole,
                Rng& rng) {
  const Starter starter{density, model, sweep, rng};
  sweep.forget();
  starter.clear_effects(whole);
  const double log_mass = starter.settle(whole);
  if (std::ranges::any_of(model.blocks(), has_means_and_spreads)) {
    starter.try_spreads(whole, log_mass);
  }
  return starter.climb_at(whole);
}

}  // namespace cenote
