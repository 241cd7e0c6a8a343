#include "support/options.h"

#include <fstream>

#include <gtest/gtest.h>

#include "analysis/criticism/calibrate.h"
#include "analysis/criticism/loo.h"
#include "analysis/decisions/best.h"
#include "analysis/decisions/contrast.h"
#include "analysis/effects/coverage.h"
#include "analysis/evaluation/evaluate.h"
#include "analysis/fourier/fourier.h"
#include "report/files.h"
#include "support/files.h"
#include "table/read.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/simulate/simulate.h"

namespace cenote::test {
namespace {

BoundModel bound_mean() {
  return BoundModel::of(
      load_model({"mean", "data y\nconst centre = 0\nmu ~ normal(centre, 1)\ny ~ normal(mu, 1)"}),
      parse_csv("y\n1\n2", "two rows"));
}

template <typename Work>
void expect_refusal(const std::string& words, const Work& work) {
  std::string message = "it was accepted";
  try {
    work();
  } catch (const UserError& error) {
    message = error.what();
  }
  EXPECT_NE(message.find(words), std::string::npos) << message << "\nlacks: " << words;
}

TEST(Options, ANumberMayBeAPercentageOrAFraction) {
  EXPECT_EQ(option::least_gain.read("2%"), 0.02);
  EXPECT_EQ(option::least_gain.read("1/8"), 0.125);
  for (const char* text : {"", "1", "100%", "1/0", "nan", "2%%", "-1/8"}) {
    EXPECT_FALSE(option::least_gain.parse(text)) << text;
  }
  EXPECT_EQ(option::chains.read("010"), 10U);
  EXPECT_FALSE(option::seed.parse("-1"));
  EXPECT_EQ(read_alphas("1/2,all"), std::vector({0.5, unbounded}));
  expect_refusal("for a percentage write \"2%\"", [] { read_threshold("2"); });
}

TEST(Options, AFitRefusesWhatTheCommandDoes) {
  const BoundModel bound = bound_mean();
  const auto expect_refused = [&](const std::string& words, const FitOptions& options) {
    expect_refusal(words, [&] { sample_posterior(bound, options, testing::TempDir()); });
  };
  expect_refused("`FitOptions::chains` takes a whole number from 1 to 512", {.chains = 513});
  expect_refused("FitOptions::draws", {.draws = 0});
  expect_refused("SamplerSettings::warmup", {.sampler = {.warmup = 1'000'001}});
  expect_refused("above 0 and below 1, not '1'", {.sampler = {.target_acceptance = 1}});
  expect_refused("not 'nan'", {.sampler = {.target_acceptance = std::nan("")}});
  expect_refused("SamplerSettings::max_depth", {.sampler = {.max_depth = 31}});
  expect_refused("threads", {.threads = 0});
  expect_refused("a finite number", {.constants = {{"centre", unbounded}}});
  expect_refused("no const 'center'", {.constants = {{"center", 1}}});
  expect_refused("no rewrite 'flod'", {.disabled_rewrites = {"flod"}});
  expect_refused("`FitOptions::keep`: the model saves no 'nu'", {.keep = {"nu"}});
}

TEST(Options, AFitReplacesNoOtherKindOfFile) {
  const std::string path = testing::TempDir() + "cenote-measurements";
  std::ofstream(path) << "y\n1\n";
  expect_refusal("is not a fit", [&] { fit(bound_mean(), {}, path); });
  const SampledFit sampled =
      sample_posterior(bound_mean(), {.chains = 1, .draws = 10, .seed = 1}, testing::TempDir());
  expect_refusal("is not a fit", [&] { write_fit_file(path, *sampled.posterior, false); });
  expect_refusal("is not a report", [&] { write_text({"it", path, outputs::report}, "x"); });
  EXPECT_EQ(read_bytes(path), "y\n1\n");
  std::filesystem::remove(path);
}

TEST(Options, TablesAndAnalysesRefuseWhatTheCommandDoes) {
  const BoundModel bound = bound_mean();
  const Table& table = bound.table();
  const SampledFit sampled =
      sample_posterior(bound, {.chains = 1, .draws = 10, .seed = 1}, testing::TempDir());
  const Posterior& fit = *sampled.posterior;
  expect_refusal("Dialect::decimal", [] { parse_table("y\n1", "t", {.decimal = ';'}); });
  expect_refusal("Dialect::separator", [] { parse_table("y\n1", "t", {.separator = '"'}); });
  expect_refusal("SimulateOptions::draws", [&] { simulate_from_prior(bound, {}, {.draws = 0}); });
  expect_refusal("simulations", [&] { calibrate(bound, {.simulations = 9}); });
  expect_refusal("chains", [&] { calibrate(bound, {.fit = {.chains = 0}}); });
  expect_refusal("different positive", [&] { Experiment({}, table, {.alphas = {1, 1}}); });
  expect_refusal("repetitions", [&] { Experiment({}, table, {.repetitions = 0}); });
  expect_refusal("`threads` takes", [&] { summarise(fit, 0); });
  expect_refusal("`threads` takes", [&] { leave_one_out(fit, 0); });
  expect_refusal("every parameter",
                 [] { FitOptions{.keep = {"mu"}, .stores_log_likelihood = true}.validate(); });
  expect_refusal("BestOptions::count", [&] { best(fit, table, {.count = 0}); });
  expect_refusal("above -1", [&] { contrast(fit, table, {.threshold = -1}); });
  expect_refusal("outlier", [&] { influences(fit, {}, {.outlier = -1}); });
  expect_refusal("least_gain", [] { cover({{"a"}, {"w"}}, {.least_gain = 10}); });
  expect_refusal("budget", [] { fourier::learn({}, {.budget = 0}); });
  expect_refusal("a lower and a higher",
                 [&] { fourier::system_of_table(table, {"y"}, fourier::Range{2, 1}); });
}

TEST(BoundModel, CompilesAgainOnlyForOptionsThatChangeTheCode) {
  const BoundModel bound = bound_mean();
  const auto code = bound.compiled();
  EXPECT_EQ(bound.with_constants({{"centre", 3}}).compiled({.chains = 1, .seed = 2}), code);
  EXPECT_NE(bound.compiled({.is_prior_only = true}), code);
  EXPECT_NE(bound.compiled({.keep = {"mu"}}), code);
  const std::vector<std::string> names = all_rewrite_names();
  const auto as_written = bound.compiled({.disabled_rewrites = {"all"}});
  EXPECT_NE(as_written, code);
  EXPECT_EQ(bound.compiled({.disabled_rewrites = {names.begin(), names.end()}}), as_written);
}

TEST(BoundModel, AFitsConstantsTakeThePlaceOfItsOwn) {
  const BoundModel bound = bound_mean().with_constants({{"centre", 6}});
  const auto mean_under = [&](const ConstantValues& constants) {
    const FitOptions options{.draws = 1000, .seed = 1, .constants = constants};
    return sample_posterior(bound, options, testing::TempDir()).result.summary.elements[0].mean;
  };
  // The posterior mean is (centre + 1 + 2) / 3.
  EXPECT_NEAR(mean_under({}), 3, 0.04);
  EXPECT_NEAR(mean_under({{"centre", -3}}), 0, 0.04);
}

}  // namespace
}  // namespace cenote::test
