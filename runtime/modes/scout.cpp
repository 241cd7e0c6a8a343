#include "runtime/modes/scout.h"

#include <algorithm>
#include <cmath>

#include "support/moments.h"

namespace cenote {
namespace {

constexpr std::size_t scout_warmup = 150;
constexpr std::size_t scout_draws = 100;
constexpr std::size_t deepest_tree = 6;  // keeps a scout cheap beside the chains

/// Hides a density's adaptive centring from the chain, so that a position means the same to every
/// chain.
class InFixedCoordinates : public Density {
 public:
  explicit InFixedCoordinates(Density& density) : density_(density) {}

  std::size_t dimension() const override { return density_.dimension(); }
  std::size_t standard_coordinates() const override { return density_.standard_coordinates(); }
  double log_density_gradient(std::span<const double> position,
                              std::span<double> gradient) override {
    return density_.log_density_gradient(position, gradient);
  }

 private:
  Density& density_;
};

/// Estimates a mode's log mass as the mean log density plus the entropy of a normal with the draws'
/// variances. Both are taken in whitened coordinates, where that normal fits best, and their errors
/// largely cancel.
double log_mass_of(Density& density, const Metric& metric, std::vector<Point> draws) {
  const WhitenedDensity whitened(density, metric);
  Moments log_density;
  std::vector<Moments> coordinates(density.dimension());
  for (Point& draw : draws) {
    whitened.whiten(draw);
    log_density.add(draw.log_density);
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      coordinates[i].add(draw.position[i]);
    }
  }
  double log_mass = log_density.mean();
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    log_mass += std::log(metric.scale[i]) + 0.5 * std::log(coordinates[i].variance());
  }
  for (const Stretch& stretch : metric.stretches) {
    log_mass += std::log(stretch.factor);
  }
  return log_mass;
}

}  // namespace

Survey scout(Density& density, const ChainStart& start, std::size_t max_depth, std::uint64_t seed,
             std::size_t stream, const std::function<void()>& on_transition) {
  InFixedCoordinates fixed(density);
  const SamplerSettings settings{scout_warmup, default_target_acceptance,
                                 std::min(max_depth, deepest_tree)};
  auto nuts = std::make_unique<NutsMove>(fixed, settings);
  const Metric& metric = nuts->metric();
  Moves moves;
  moves.push_back(std::move(nuts));
  Chain chain(fixed, settings, seed, stream, start, std::move(moves));
  std::vector<Point> draws;
  Survey survey;
  while (draws.size() < scout_draws) {
    const bool is_kept = !chain.is_warming_up();
    chain.advance();
    if (is_kept) {
      survey.positions.push_back(draws.emplace_back(chain.state().point).position);
    }
    on_transition();
  }
  survey.end = {draws.back().position, metric.scale};
  survey.log_mass = log_mass_of(fixed, metric, std::move(draws));
  return survey;
}

}  // namespace cenote
