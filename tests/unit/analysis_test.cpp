// The analyses' estimators, against closed forms and optimality conditions.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "analysis/effects/influences.h"
#include "analysis/evaluation/lasso.h"
#include "analysis/evaluation/score.h"

namespace cenote {
namespace {

template <typename Draw>
Vector draws_of(std::size_t count, const Draw& draw) {
  Vector values(count);
  std::ranges::generate(values, draw);
  return values;
}

Vector normal_draws(Rng& rng, double mean, double sd, std::size_t count = 4000) {
  return draws_of(count, [&] { return mean + sd * rng.normal(); });
}

double divergence(const Vector& own, const Vector& other,
                  DivergenceEstimator estimator = DivergenceEstimator::NormalScores) {
  return Sample(own, estimator).divergence_from(Sample(other, estimator));
}

TEST(Divergence, OfNormalsHasTheClosedForm) {
  Rng rng(1);
  for (const double mean : {0.0, 1.0, 3.0, 20.0}) {
    for (const double sd : {0.05, 1.0, 3.0}) {
      const double expected = (sd * sd + mean * mean - 1) / 2 - std::log(sd);
      double estimate = 0;
      for (int repeat = 0; repeat < 200; ++repeat) {
        const Vector standard = normal_draws(rng, 1e6, 1);
        estimate += divergence(normal_draws(rng, 1e6 + mean, sd), standard) / 200;
      }
      EXPECT_NEAR(estimate, expected, 0.02 + 0.06 * expected) << mean << " " << sd;
    }
  }
}

TEST(Divergence, FromHeavyTailsHasTheClosedForm) {
  Rng rng(1);
  const double expected = std::numbers::ln2 + std::sqrt(2 / std::numbers::pi) -
                          0.5 * std::log(2 * std::numbers::pi * std::numbers::e);
  EXPECT_NEAR(divergence(normal_draws(rng, 0, 1), draws_of(4000, [&] { return rng.laplace(); })),
              expected, 0.03);
}

TEST(Divergence, OfConstantsIsFinite) {
  EXPECT_EQ(divergence(Vector(100, 2), Vector(100, 2)), 0);
  EXPECT_EQ(divergence(Vector(100, 2), Vector(100, 0)), 1e9);
}

TEST(Divergence, OfHyPerfIsItsFormula) {
  Rng rng(1);
  const Vector x = normal_draws(rng, 0, 1, 80);
  const Vector y = normal_draws(rng, 2, 1, 120);
  const auto mean_log_distance_to_x = [&](const Vector& points) {
    double total = 0;
    for (const double point : points) {
      double nearest = INFINITY;
      for (const double other : x) {
        nearest = other == point ? nearest : std::min(nearest, std::abs(other - point));
      }
      total += std::log(nearest) / points.size();
    }
    return total;
  };
  EXPECT_NEAR(divergence(x, y, DivergenceEstimator::HyPerf),
              mean_log_distance_to_x(y) - mean_log_distance_to_x(x) + std::log(120.0 / 79), 1e-12);
}

TEST(HighestDensityInterval, OfAnExponentialStartsAtZero) {
  Rng rng(1);
  const Influence found = Influence::of(draws_of(100000, [&] { return rng.exponential(); }));
  EXPECT_NEAR(found.low, 0, 1e-3);
  EXPECT_NEAR(found.high, -std::log(0.05), 0.05);
}

TEST(Scores, OfACalibratedNormalHaveTheClosedFormFromFewDraws) {
  Rng rng(1);
  Scorer scorer;
  for (int row = 0; row < 40000; ++row) {
    Vector draws = normal_draws(rng, 1000, 10, 19);
    scorer.add(draws, 1000 + 10 * rng.normal());
  }
  EXPECT_NEAR(scorer.score().pmape, std::numbers::inv_sqrtpi, 0.01);
  EXPECT_NEAR(scorer.score().coverage90, 0.9, 0.006);
}

TEST(Scores, KeepTheirDigitsBesideAHugeDraw) {
  Scorer scorer;
  Vector draws{1e300, 3, 4};
  scorer.add(draws, 2);
  EXPECT_DOUBLE_EQ(scorer.score().pmape, 100 * (4.0 / 3) / 2);
  EXPECT_EQ(scorer.score().mape, 100);
}

TEST(Lasso, MeetsItsOptimalityConditions) {
  Rng rng(1);
  std::vector<Observation> rows(30);
  for (Observation& row : rows) {
    row.x = normal_draws(rng, 1, 1, 8);
    row.x[1] += row.x[0];
    row.y = 5 + 2 * row.x[0] - row.x[2] + rng.normal();
  }
  constexpr double penalty = 0.2;
  const LinearModel model = lasso_path(rows, {1, penalty}).back();
  EXPECT_GT(std::ranges::count(model.coefficients, 0.0), 0);
  for (std::size_t j = 0; j < 8; ++j) {
    double pull = 0;
    for (const Observation& row : rows) {
      pull += row.x[j] * (row.y - model(row.x)) / rows.size();
    }
    const double coefficient = model.coefficients[j];
    EXPECT_NEAR(pull, coefficient == 0 ? 0 : std::copysign(penalty, coefficient),
                coefficient == 0 ? penalty : 1e-3);
  }
}

}  // namespace
}  // namespace cenote
