// NUTS and its warm-up on densities whose moments are known.

#include <cmath>
#include <functional>
#include <numbers>
#include <sstream>

#include <cereal/archives/binary.hpp>
#include <gtest/gtest.h>

#include "runtime/chain.h"
#include "runtime/diagnostics/diagnostics.h"
#include "runtime/modes/climb.h"
#include "runtime/modes/scout.h"
#include "runtime/moves/jump_move.h"
#include "runtime/moves/proposal_move.h"
#include "support/error.h"

namespace cenote {
namespace {

using Position = std::span<const double>;
using Formula = std::function<double(Position, std::span<double>)>;

class FormulaDensity : public Density {
 public:
  FormulaDensity(std::size_t dimension, Formula formula)
      : dimension_(dimension), formula_(std::move(formula)) {}

  std::size_t dimension() const override { return dimension_; }
  double log_density_gradient(Position position, std::span<double> gradient) override {
    return formula_(position, gradient);
  }

 private:
  std::size_t dimension_;
  Formula formula_;
};

FormulaDensity independent_normals(const Vector& means, const Vector& deviations) {
  return {means.size(), [=](Position x, std::span<double> gradient) {
            double total = 0;
            for (std::size_t i = 0; i < x.size(); ++i) {
              const double z = (x[i] - means[i]) / deviations[i];
              gradient[i] = -z / deviations[i];
              total -= z * z / 2;
            }
            return total;
          }};
}

struct Sample {
  static constexpr std::size_t chains = 4;
  static constexpr std::size_t draws = 5000;

  enum class Plan : std::uint8_t { Nuts, Proposals, ShortPaths };

  template <typename AnyDensity>
  explicit Sample(AnyDensity density, const SamplerSettings& settings = {},
                  Plan plan = Plan::Nuts) {
    for (std::size_t number = 0; number < chains; ++number) {
      Moves moves;
      if (plan == Plan::Proposals) {
        moves.push_back(std::make_unique<ProposalMove>(density, settings));
      } else if (plan == Plan::ShortPaths) {
        moves.push_back(
            std::make_unique<NutsMove>(density, settings, NutsMove::Paths::MostlyShort));
      }
      Chain chain(density, settings, 1, number, std::nullopt, std::move(moves));
      while (chain.is_warming_up()) {
        chain.advance();
      }
      for (std::size_t draw = 0; draw < draws; ++draw) {
        const TransitionStats stats = chain.advance();
        positions.push_back(chain.state().point.position);
        mean_steps += static_cast<double>(stats.steps) / (chains * draws);
        divergences += stats.diverged ? 1 : 0;
        divided_steps += stats.divided_steps;
        without_tree += stats.tree_depth == 0 ? 1.0 / (chains * draws) : 0;
        proposed += stats.tree_depth == 0 && stats.steps == 2 ? 1.0 / (chains * draws) : 0;
      }
    }
  }

  /// Within four Monte Carlo standard errors, which must themselves be small.
  void expect_mean(const std::function<double(const Vector&)>& function, double expected) const {
    Vector values;
    for (const Vector& position : positions) {
      values.push_back(function(position));
    }
    const DrawSummary summary = Summariser(chains, draws)(values);
    EXPECT_NEAR(summary.mean, expected, 4 * summary.mcse_mean);
    EXPECT_LT(summary.mcse_mean, 0.03 * summary.sd);
  }

  void expect_normal(const std::function<double(const Vector&)>& standardised) const {
    expect_mean(standardised, 0);
    expect_mean([&](const Vector& x) { return std::pow(standardised(x), 2); }, 1);
    expect_mean([&](const Vector& x) { return standardised(x) > 1.6448536 ? 1 : 0; }, 0.05);
  }

  std::vector<Vector> positions;
  double mean_steps = 0;
  // Shares of the draws.
  double proposed = 0;
  double without_tree = 0;
  std::size_t divergences = 0;
  std::size_t divided_steps = 0;
};

TEST(Nuts, RecoversAStandardNormal) {
  for (const std::size_t dimension : {1, 30}) {
    const Sample sample(independent_normals(Vector(dimension, 0), Vector(dimension, 1)));
    sample.expect_normal([](const Vector& x) { return x.back(); });
    EXPECT_EQ(sample.divergences, 0U);
  }
}

TEST(Nuts, RecoversABadlyScaledNormalInFewSteps) {
  const Vector means{1e9, -3, 0, 500};
  const Vector deviations{1e3, 1e-6, 1, 1e6};
  const Sample sample(independent_normals(means, deviations));
  for (std::size_t i = 0; i < means.size(); ++i) {
    sample.expect_normal([&](const Vector& x) { return (x[i] - means[i]) / deviations[i]; });
  }
  EXPECT_LT(sample.mean_steps, 8);
}

TEST(Nuts, RecoversACorrelatedNormalInFewSteps) {
  constexpr double narrow = 0.01;  // a correlation of 0.9998
  const Sample sample(FormulaDensity{2, [](Position x, std::span<double> gradient) {
                                       const double along = x[0] + x[1];
                                       const double across = (x[0] - x[1]) / narrow;
                                       gradient[0] = -along - across / narrow;
                                       gradient[1] = -along + across / narrow;
                                       return -(along * along + across * across) / 2;
                                     }});
  sample.expect_normal([](const Vector& x) { return x[0] + x[1]; });
  sample.expect_normal([](const Vector& x) { return (x[0] - x[1]) / narrow; });
  EXPECT_LT(sample.mean_steps, 8);
}

TEST(Nuts, RecoversASkewedDensityThroughItsWarp) {
  const Sample sample(
      FormulaDensity{5, [](Position x, std::span<double> gradient) {  // logarithms of exponentials
                       double total = 0;
                       for (std::size_t i = 0; i < x.size(); ++i) {
                         gradient[i] = 1 - std::exp(x[i]);
                         total += x[i] - std::exp(x[i]);
                       }
                       return total;
                     }});
  sample.expect_mean([](const Vector& x) { return x[0]; }, -std::numbers::egamma);
  sample.expect_mean([](const Vector& x) { return std::exp(x[1]); }, 1);
  sample.expect_mean([](const Vector& x) { return x[2] < -4 ? 1 : 0; }, -std::expm1(-std::exp(-4)));
}

/// Neal's, centred. With one length of step, NUTS diverges at its neck and stays out of it.
TEST(Nuts, DividesItsStepsInTheNeckOfAFunnel) {
  const Sample sample(FormulaDensity{3, [](Position x, std::span<double> gradient) {
                                       const double precision = std::exp(-2 * x[0]);
                                       const double squares =
                                           precision * (x[1] * x[1] + x[2] * x[2]);
                                       gradient[0] = -x[0] - 2 + squares;
                                       gradient[1] = -precision * x[1];
                                       gradient[2] = -precision * x[2];
                                       return -x[0] * x[0] / 2 - 2 * x[0] - squares / 2;
                                     }});
  sample.expect_normal([](const Vector& x) { return -x[0]; });
  sample.expect_normal([](const Vector& x) { return x[1] / std::exp(x[0]); });
  EXPECT_GT(sample.divided_steps, 100U);
  EXPECT_EQ(sample.divergences, 0U);
}

/// So long that most steps are divided, and many cannot be retraced.
TEST(Nuts, KeepsItsDensityWithAnyStride) {
  FormulaDensity quartic(1, [](Position x, std::span<double> gradient) {
    gradient[0] = -std::pow(x[0], 3);
    return -std::pow(x[0], 4) / 4;
  });
  for (const Stride& stride : {Stride{2.5, 6}, Stride{2.5, 1}, Stride{0.9, 6, 3}}) {
    Nuts nuts(1, 10);
    Point point(1);
    Rng rng(1);
    Vector fourth_powers(800000);
    for (double& value : fourth_powers) {
      nuts.transition(quartic, point, stride, rng);
      value = std::pow(point.position[0], 4);
    }
    const DrawSummary summary = Summariser(1, fourth_powers.size())(fourth_powers);
    EXPECT_NEAR(summary.mean, 1, 4 * summary.mcse_mean);  // by parts, E[x dU/dx] = 1
    EXPECT_LT(summary.mcse_mean, 0.03);
  }
}

TEST(DepthLearner, DeepensShallowTreesForASlowCoordinateOnly) {
  const auto least_depth = [](double autocorrelation, std::size_t depth) {
    DepthLearner learner(2);
    Rng rng(1);
    Vector position(2);
    for (int draw = 0; draw < 200; ++draw) {
      position = {rng.normal(), autocorrelation * position[1] + rng.normal()};
      learner.observe(position, depth);
    }
    return learner.least_depth();
  };
  EXPECT_EQ(least_depth(0.8, 3), 4U);
  EXPECT_EQ(least_depth(0.2, 3), 0U);
  EXPECT_EQ(least_depth(0.8, 5), 0U);
}

TEST(Nuts, CountsNanAsADivergenceAndStaysRight) {
  const Sample sample(FormulaDensity{1,
                                     [](Position x, std::span<double> gradient) {
                                       gradient[0] = -x[0];
                                       return x[0] > -1 ? -x[0] * x[0] / 2 : std::nan("");
                                     }},
                      {.target_acceptance = 0.8});
  EXPECT_GT(sample.divergences, 0U);
  sample.expect_mean([](const Vector& x) { return x[0]; }, 0.2875999709);  // phi(1) / Phi(1)
}

TEST(Nuts, StopsAtTheDeepestTree) {
  FormulaDensity density = independent_normals({0}, {1});
  Point point(1);
  Rng rng(1);
  const TransitionStats stats = Nuts(1, 3).transition(density, point, {1e-4}, rng);
  EXPECT_EQ(stats.tree_depth, 3U);
  EXPECT_EQ(stats.steps, 7U);
}

/// The logarithm of a gamma variate, and a normal that follows it closely.
FormulaDensity skewed_and_correlated() {
  return {2, [](Position x, std::span<double> gradient) {
            const double z = (x[1] - 10 - x[0]) / 0.1;
            gradient[0] = 5 - std::exp(x[0]) + z / 0.1;
            gradient[1] = -z / 0.1;
            return 5 * x[0] - std::exp(x[0]) - z * z / 2;
          }};
}

TEST(Proposals, ReplaceMostOfNutsAndKeepASkewedPosterior) {
  const Sample sample(skewed_and_correlated(), {}, Sample::Plan::Proposals);
  EXPECT_NEAR(sample.proposed, 0.875, 0.01);
  sample.expect_mean([](const Vector& x) { return std::exp(x[0]); }, 5);
  sample.expect_mean([](const Vector& x) { return std::exp(x[0]) < 1.97015 ? 1 : 0; }, 0.05);
  sample.expect_normal([](const Vector& x) { return (x[1] - 10 - x[0]) / 0.1; });
}

TEST(Proposals, AreLeftToNutsInAFunnelOrAtAGivenTarget) {
  const FormulaDensity funnel(8, [](Position x, std::span<double> gradient) {
    const double precision = std::exp(-x[0]);
    const double squares = math::dot(x.subspan(1), x.subspan(1));
    for (std::size_t i = 1; i < x.size(); ++i) {
      gradient[i] = -precision * x[i];
    }
    gradient[0] = -x[0] - 3.5 + precision * squares / 2;
    return -x[0] * x[0] / 2 - 3.5 * x[0] - precision * squares / 2;
  });
  const Sample sample(funnel, {}, Sample::Plan::Proposals);
  EXPECT_LT(sample.proposed, 0.01);
  sample.expect_normal([](const Vector& x) { return x[0]; });
  EXPECT_LT(
      Sample(skewed_and_correlated(), {.target_acceptance = 0.9}, Sample::Plan::Proposals).proposed,
      0.01);
}

/// Each coordinate is the logarithm of a gamma variate of shape 2.
FormulaDensity log_gammas(std::size_t dimension) {
  return {dimension, [](Position x, std::span<double> gradient) {
            double total = 0;
            for (std::size_t i = 0; i < x.size(); ++i) {
              gradient[i] = 2 - std::exp(x[i]);
              total += 2 * x[i] - std::exp(x[i]);
            }
            return total;
          }};
}

TEST(ShortPaths, SaveStepsAndKeepASkewedPosterior) {
  const Sample sample(log_gammas(40), {}, Sample::Plan::ShortPaths);
  EXPECT_NEAR(sample.without_tree, 0.8, 0.02);
  EXPECT_LT(sample.mean_steps, 0.75 * Sample(log_gammas(40)).mean_steps);
  for (const std::size_t i : {0, 17, 39}) {
    sample.expect_mean([=](const Vector& x) { return std::exp(x[i]); }, 2);
    sample.expect_mean([=](const Vector& x) { return std::exp(x[i]) < 0.355362 ? 1 : 0; }, 0.05);
    sample.expect_mean([=](const Vector& x) { return std::exp(x[i]) > 4.743865 ? 1 : 0; }, 0.05);
  }
}

TEST(ShortPaths, AreLeftToNutsAtAGivenTarget) {
  EXPECT_LT(
      Sample(log_gammas(40), {.target_acceptance = 0.9}, Sample::Plan::ShortPaths).without_tree,
      0.01);
}

/// Geweke's test, for x ~ normal(0.5, 1) and y ~ normal(x * x, 0.3): the share of positive x after
/// a jump from an exact draw. The explanations' widths and masses are wrong on purpose.
double positive_share_after_jumps(double weight_of_prior) {
  constexpr std::size_t draws = 100'000;
  double y = 0;
  FormulaDensity density(1, [&](Position x, std::span<double> gradient) {
    gradient[0] = 0;
    return -(weight_of_prior * std::pow(x[0] - 0.5, 2) + std::pow((y - x[0] * x[0]) / 0.3, 2)) / 2;
  });
  ChainState state{Rng(1), Point(1)};
  std::size_t positive = 0;
  std::size_t jumps = 0;
  for (std::size_t draw = 0; draw < draws; ++draw) {
    const double x = state.point.position[0] = 0.5 + state.rng.normal();
    y = x * x + 0.3 * state.rng.normal();
    state.point.forget_density();
    const double root = std::sqrt(std::max(y, 0.1));
    JumpMove(density, {{{root}, {0.2}, 0}, {{-root}, {0.3}, -3}}).advance(state);
    positive += state.point.position[0] > 0 ? 1 : 0;
    jumps += state.point.position[0] != x ? 1 : 0;
  }
  EXPECT_GT(jumps, draws / 5);
  return static_cast<double>(positive) / draws;
}

TEST(Jumps, KeepThePriorUnlessTheirRatioHasAFault) {
  constexpr double exact = 0.691462;  // Phi(0.5)
  constexpr double standard_error = 0.00146;
  EXPECT_NEAR(positive_share_after_jumps(1), exact, 4 * standard_error);
  EXPECT_GT(std::abs(positive_share_after_jumps(0.5) - exact), 6 * standard_error);
}

/// Proposes the mirror image of the position, in every third iteration.
class Reflection : public Move {
 public:
  explicit Reflection(Density& density, std::uint32_t version = 1)
      : density_(density), version_(version) {}

  std::string name() const override { return "reflection"; }
  void begin_warmup(ChainState& /*state*/, const WarmupRequest& /*request*/) override {}
  bool is_warming_up() const override { return false; }

  TransitionStats advance(ChainState& state) override {
    Point mirrored = state.point;
    mirrored.position[0] *= -1;
    mirrored.evaluate(density_);
    const bool moves = ++calls_ % 3 == 0 && std::log(state.rng.uniform()) <
                                                mirrored.log_density - state.point.log_density;
    if (moves) {
      state.point = mirrored;
    }
    return {.acceptance_rate = moves ? 1.0 : 0.0};
  }

  std::uint32_t state_version() const override { return version_; }
  void save(cereal::BinaryOutputArchive& archive) const override { archive(calls_); }
  void load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) override {
    archive(calls_);
  }

 private:
  Density& density_;
  std::uint32_t version_;
  std::size_t calls_ = 0;
};

/// Unit normals at -20 and 20, with a quarter of the mass in the first.
FormulaDensity two_far_modes() {
  return {1, [](Position x, std::span<double> gradient) {
            const double z = x[0] - std::copysign(20, x[0]);
            gradient[0] = -z;
            return -z * z / 2 + std::log(x[0] < 0 ? 0.25 : 0.75);
          }};
}

Chain reflecting_chain(Density& density, std::uint32_t version = 1) {
  Moves moves;
  moves.push_back(std::make_unique<NutsMove>(density, SamplerSettings()));
  moves.push_back(std::make_unique<Reflection>(density, version));
  return {density, {}, 1, 0, std::nullopt, std::move(moves)};
}

TEST(Chain, RunsAFurtherMoveThatJoinsModesWhichNutsCannot) {
  constexpr std::size_t draws = 10'000;
  FormulaDensity density = two_far_modes();
  Chain chain = reflecting_chain(density);
  while (chain.is_warming_up()) {
    chain.advance();
  }
  double share = 0;
  for (std::size_t draw = 0; draw < draws; ++draw) {
    const double log_density = chain.advance().log_density;
    ASSERT_EQ(log_density, chain.state().point.log_density);
    share += chain.state().point.position[0] < 0 ? 1.0 / draws : 0;
  }
  EXPECT_NEAR(share, 0.25, 0.025);
  EXPECT_NEAR(chain.health()[1].acceptance_rate(), 0.5 / 3, 0.015);
}

TEST(Chain, ResumesEachMoveFromItsStateUnlessThatIsOfALaterVersion) {
  FormulaDensity density = two_far_modes();
  Chain chain = reflecting_chain(density, 2);
  for (int i = 0; i < 200; ++i) {
    chain.advance();
  }
  std::ostringstream saved;
  cereal::BinaryOutputArchive output(saved);
  chain.save_core(output);
  chain.save_rest(output);
  const auto resumed_by = [&](std::uint32_t version) {
    Chain resumed = reflecting_chain(density, version);
    std::istringstream bytes(saved.str());
    cereal::BinaryInputArchive input(bytes);
    resumed.load_core(input);
    resumed.load_rest(input);
    return resumed;
  };
  EXPECT_THROW(resumed_by(1), UserError);
  Chain resumed = resumed_by(3);
  for (int i = 0; i < 300; ++i) {
    chain.advance();
    resumed.advance();
    ASSERT_EQ(resumed.state().point.position, chain.state().point.position);
  }
}

/// Says that all its coordinates but the first are standard normal, whether they are or not.
class ClaimedStandard : public FormulaDensity {
 public:
  explicit ClaimedStandard(FormulaDensity density) : FormulaDensity(std::move(density)) {}
  std::size_t standard_coordinates() const override { return dimension() - 1; }
};

TEST(StandardCoordinates, TakeFewStepsInManyDimensions) {
  Vector means(200);
  means[0] = 50;
  const Sample sample(ClaimedStandard(independent_normals(means, Vector(200, 1))));
  EXPECT_LT(sample.mean_steps, 4);
  sample.expect_mean([](const Vector& x) { return x[0]; }, 50);
  sample.expect_mean([](const Vector& x) { return x[1] * x[1]; }, 1);
}

TEST(StandardCoordinates, AreSampledExactlyEvenIfTheyAreNotStandard) {
  // The last is the logarithm of a gamma variate of shape 2.
  const Sample sample(ClaimedStandard({3, [](Position x, std::span<double> gradient) {
                                         const double z = (x[1] - 3 - x[0]) / 0.5;
                                         gradient[0] = 2 * z - x[0];
                                         gradient[1] = -2 * z;
                                         gradient[2] = 2 - std::exp(x[2]);
                                         return 2 * x[2] - std::exp(x[2]) -
                                                (x[0] * x[0] + z * z) / 2;
                                       }}));
  sample.expect_mean([](const Vector& x) { return x[1]; }, 3);
  sample.expect_mean([](const Vector& x) { return std::pow(x[1] - 3, 2); }, 1.25);
  sample.expect_mean([](const Vector& x) { return std::exp(x[2]); }, 2);
}

TEST(Chain, RefusesADensityThatIsNowhereFinite) {
  FormulaDensity density(1, [](Position, std::span<double>) { return -INFINITY; });
  EXPECT_THROW(Chain(density, {}, 1, 0), NoStartingPoint);
}

/// It reads `precision` at each evaluation, so a test can change it under a chain.
FormulaDensity normal_that_follows(const double& precision) {
  return {1, [&precision](Position x, std::span<double> gradient) {
            gradient[0] = -precision * x[0];
            return -precision * x[0] * x[0] / 2;
          }};
}

TEST(Chain, WarmsUpAgainWhereItsStepNoLongerFits) {
  double precision = 1;
  FormulaDensity density = normal_that_follows(precision);
  Chain chain(density, {}, 1, 0);
  for (int draw = 0; draw < 1000; ++draw) {
    chain.advance();
  }
  EXPECT_EQ(chain.repeated_warmups(), 0U);
  precision = 1e6;
  for (int draw = 0; draw < 100; ++draw) {
    chain.advance();
  }
  EXPECT_TRUE(chain.is_warming_up());
  EXPECT_EQ(chain.repeated_warmups(), 1U);
}

TEST(Chain, WarmsUpAgainWhereItsStepsAreRefusedWithoutDiverging) {
  double precision = 1;
  FormulaDensity density = normal_that_follows(precision);
  Chain chain(density, {}, 1, 0);
  while (chain.is_warming_up()) {
    chain.advance();
  }
  precision = 30;
  for (int draw = 0; draw < 250; ++draw) {
    EXPECT_FALSE(chain.advance().diverged);
  }
  EXPECT_TRUE(chain.is_warming_up());
  for (int draw = 0; draw < 2000; ++draw) {
    chain.advance();
  }
  EXPECT_EQ(chain.repeated_warmups(), 1U);
  EXPECT_GT(chain.health()[0].acceptance_rate(), 0.9);
}

TEST(Modes, AClimbAndAScoutWeighANormalOfUnlikeScales) {
  const Vector means{1e3, -2, 3e-6};
  const Vector deviations{50, 1, 1e-6};
  FormulaDensity density = independent_normals(means, deviations);
  Point start(3);
  start.evaluate(density);
  Peak peak = climb(density, start, 200);
  weigh(density, peak);
  ASSERT_TRUE(peak.is_summit);
  for (std::size_t i = 0; i < means.size(); ++i) {
    EXPECT_NEAR(peak.point.position[i], means[i], 0.1 * deviations[i]);
    EXPECT_NEAR(peak.scale[i], deviations[i], 0.01 * deviations[i]);
  }
  const double log_volume = std::log(50 * 1e-6);
  EXPECT_NEAR(peak.log_mass, log_volume, 0.02);
  EXPECT_NEAR(peak.rough_log_mass, log_volume, 0.02);
  const Survey survey = scout(density, {peak.point.position, peak.scale}, 10, 1, 0, [] {});
  EXPECT_NEAR(survey.log_mass, log_volume - 1.5, 0.3);
}

TEST(Modes, AClimbDownAFunnelEndsWhereItPassedTheMostMass) {
  constexpr std::size_t effects = 20;
  FormulaDensity density(effects + 1, [](Position x, std::span<double> gradient) {
    const double precision = std::exp(-2 * x[0]);
    double squares = 0;
    for (std::size_t i = 1; i <= effects; ++i) {
      squares += precision * x[i] * x[i];
      gradient[i] = -precision * x[i];
    }
    gradient[0] = squares + 1 - std::exp(x[0]) - effects;
    return x[0] - std::exp(x[0]) - effects * x[0] - squares / 2;
  });
  Point start(effects + 1);
  std::ranges::fill(start.position, 0.5);
  start.evaluate(density);
  const Peak peak = climb(density, start, 200);
  EXPECT_FALSE(peak.is_summit);
  EXPECT_GT(peak.point.position[0], -10);
  EXPECT_LT(peak.rough_log_mass, 0);
}

TEST(Chain, LeavesATrapThatWarmingUpInPlaceDoesNotCure) {
  double centre = 100;
  bool is_trapped = false;
  FormulaDensity density(1, [&](Position x, std::span<double> gradient) {
    gradient[0] = centre - x[0];
    return is_trapped && x[0] > 50 ? std::nan("") : -gradient[0] * gradient[0] / 2;
  });
  Chain chain(density, {}, 1, 0);
  for (int draw = 0; draw < 2000; ++draw) {
    if (draw == 500) {
      is_trapped = true;
      centre = 0;
    }
    chain.advance();
  }
  EXPECT_EQ(chain.repeated_warmups(), 2U);
  EXPECT_LT(std::abs(chain.state().point.position[0]), 5);
}

TEST(Warmup, ShortensTheStepWhenTransitionsDiverge) {
  const auto final_step = [](bool diverges) {
    FormulaDensity density = independent_normals({0}, {1});
    Point point(1);
    Warmup warmup(400, std::nullopt, point);
    for (int draw = 0; !warmup.is_done(); ++draw) {
      const double step = warmup.stride().step_size;
      warmup.observe(density, point,
                     {.acceptance_rate = std::exp(-step * step),
                      .step_size = step,
                      .diverged = diverges && draw % 40 == 0});
    }
    return warmup.stride().step_size;
  };
  EXPECT_NEAR(final_step(false), std::sqrt(-std::log(0.8)), 0.03);
  EXPECT_LT(final_step(true), 0.6 * final_step(false));
}

TEST(Summariser, KeepsTheSpreadOfHugeAndTinyDraws) {
  Rng rng(1);
  Vector draws(400);
  std::ranges::generate(draws, [&] { return rng.normal(); });
  const DrawSummary usual = Summariser(2, 200)(draws);
  for (const double factor : {1e200, 1e-200}) {
    Vector scaled(draws.size());
    std::ranges::transform(draws, scaled.begin(), [&](double draw) { return draw * factor; });
    const DrawSummary summary = Summariser(2, 200)(scaled);
    EXPECT_NEAR(summary.sd / factor, usual.sd, 1e-12);
    EXPECT_NEAR(summary.mcse_mean / factor, usual.mcse_mean, 1e-12);
  }
}

TEST(Summariser, GivesAConstantNoDiagnostics) {
  const DrawSummary summary = Summariser(2, 10)(Vector(20, 0.1));
  EXPECT_EQ(summary.mean, 0.1);
  EXPECT_EQ(summary.sd, 0);
  EXPECT_TRUE(std::isnan(summary.rhat));
}

}  // namespace
}  // namespace cenote
