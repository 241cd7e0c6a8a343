#include <cmath>

#include <gtest/gtest.h>

#include "analysis/criticism/calibrate.h"
#include "case.h"
#include "compiler/ir/build.h"
#include "compiler/lower.h"
#include "table/csv.h"
#include "workflow/models.h"

namespace cenote::test {
namespace {

constexpr const char* two_rows = "y\n1\n2";

TEST(Calibration, CatchesAMissingJacobian) {
  const Case subject("data y\nmu ~ normal(0, 1)\nsigma ~ gamma(3, 3)\ny ~ normal(mu, sigma)",
                     two_rows);
  const Table table = parse_csv(two_rows, "test.csv");
  CalibrateOptions options{.fit = {.chains = 1, .draws = 400, .seed = 1}};
  EXPECT_EQ(calibrate({subject.model, subject.data, table}, options).failures(), 0U);

  options.compiler = [](const Model& model, const ModelData& data, const FitOptions&) {
    ir::Program program = lower(model, to_dataset(model, data));
    program.terms.push_back(-log(program.priors[1].value));  // which cancels that of sigma = exp(u)
    return std::make_shared<const CompiledModel>(passes::run_pipeline(program, {}));
  };
  const Calibration::Quantity sigma =
      calibrate({subject.model, subject.data, table}, options).quantities[1];
  EXPECT_TRUE(sigma.has_failed);
  EXPECT_GT(sigma.mean_rank, 0.55);
}

TEST(Calibration, UniformRanksFailAsOftenAsTheLevelSays) {
  Rng rng(1);
  constexpr int trials = 100'000;
  std::map<double, double> shares{{0.1, 0}, {0.01, 0}, {0.001, 0}};
  for (int trial = 0; trial < trials; ++trial) {
    Values ranks(50);
    std::ranges::generate(ranks, [&] { return rng.uniform(); });
    const double p_value = p_value_of_uniform(ranks);
    for (auto& [level, share] : shares) {
      share += p_value < level ? 1.0 / trials : 0;
    }
  }
  for (const auto& [level, share] : shares) {
    EXPECT_NEAR(share, level, 4 * std::sqrt(level / trials));
  }
}

TEST(Constants, OneCompiledModelServesEveryValue) {
  const Case subject("data y\nconst centre = 0\nmu ~ normal(centre, 1)\ny ~ normal(mu, 1)",
                     two_rows);
  for (const double centre : {-3.0, 6.0}) {
    const FitOptions options{.draws = 1000, .seed = 1, .constants = {{"centre", centre}}};
    const SampledFit fit = sample_posterior(subject.compiled, subject.model, subject.data, {},
                                            options, testing::TempDir());
    EXPECT_NEAR(fit.result.summary.elements[0].mean, (centre + 3) / 3, 0.04);
  }
}

}  // namespace
}  // namespace cenote::test
