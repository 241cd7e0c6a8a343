// Generated code against the interpreter and finite differences, and each form against the model
// as written.

#include <cmath>
#include <numbers>
#include <numeric>

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "case.h"
#include "math/special.h"
#include "random_programs.h"
#include "runtime/chain.h"

namespace cenote::test {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The elements of the parameters that are sampled, or of those that are integrated out.
std::vector<double*> elements_of(const Case& subject, ValuesByName& values, bool sampled) {
  std::vector<double*> elements;
  for (const ir::Random& prior : subject.written.priors) {
    if ((subject.samples(prior.name) || subject.samples(prior.variable())) != sampled ||
        prior.distribution->is_discrete()) {
      continue;
    }
    for (double& value : values.at(prior.name)) {
      elements.push_back(&value);
    }
  }
  return elements;
}

bool are_shares(const std::string& name) { return name == "share" || name == "move"; }

/// Leaves out the shares, which have fewer dimensions than coordinates.
double log_jacobian(Case& subject, const Values& position) {
  constexpr double step = 1e-5;
  std::vector<std::size_t> coordinates;
  for (const ir::Expr part : subject.compiled->form().position) {
    const std::size_t first = subject.compiled->form().first_coordinate_of(part);
    for (std::size_t i = 0; !are_shares(part->name) && i < size_of(part->axes); ++i) {
      coordinates.push_back(first + i);
    }
  }
  MatrixXd jacobian = MatrixXd::Zero(coordinates.size(), coordinates.size());
  Rng rng(0);
  for (Index j = 0; j < jacobian.cols(); ++j) {
    for (const double sign : {-1.0, 1.0}) {
      Values moved = position;
      moved[coordinates[j]] += sign * step;
      ValuesByName values = subject.recover(moved, rng);
      values["share"] = values["move"] = {};
      const std::vector<double*> elements = elements_of(subject, values, true);
      for (Index i = 0; i < jacobian.rows(); ++i) {
        jacobian(i, j) += sign * *elements.at(i) / (2 * step);
      }
    }
  }
  return std::log(std::abs(jacobian.determinant()));
}

/// The written density is quadratic in the effects that were integrated out, so unit differences
/// give their conditional normal exactly.
struct Conditional {
  Conditional(const Case& subject, ValuesByName values) {
    const std::vector<double*> effects = elements_of(subject, values, false);
    const auto count = std::ssize(effects);
    const auto at = [&](Index i, Index j) {
      for (Index k = 0; k < count; ++k) {
        *effects[k] = (k == i ? 1 : 0) + (k == j ? 1 : 0);
      }
      return subject.written_log_density(values);
    };
    const double origin = at(-1, -1);
    VectorXd single(count);
    precision.resize(count, count);
    for (Index i = 0; i < count; ++i) {
      single[i] = at(i, -1) - origin;
      for (Index j = 0; j <= i; ++j) {
        precision(i, j) = precision(j, i) = origin + single[i] + single[j] - at(i, j);
      }
    }
    const VectorXd slope = single + precision.diagonal() / 2;
    mean = precision.llt().solve(slope);
    log_integral = origin + 0.5 * (slope.dot(mean) - std::log(precision.determinant()) +
                                   count * std::log(2 * std::numbers::pi));
  }

  MatrixXd precision;
  VectorXd mean;
  double log_integral;
};

void expect_interpreter_agrees(Case& subject, const Values& position) {
  Interpreter interpret(subject.leaves(position));
  const double log_density = subject.log_density(position);
  EXPECT_NEAR(log_density, interpret(subject.compiled->form().log_density)[0],
              1e-11 * (1 + std::abs(log_density)));
  const Values gradient = subject.gradient(position);
  std::size_t i = 0;
  for (const ir::Expr part : subject.compiled->form().gradient) {
    for (const double expected : interpret(part)) {
      EXPECT_NEAR(gradient[i++], expected, 1e-10 * (1 + std::abs(log_density)));
    }
  }
}

void expect_differences_agree(Case& subject, const Values& position) {
  constexpr double step = 1e-6;
  const Values gradient = subject.gradient(position);
  const double tolerance = 1e-7 * (1 + std::abs(subject.log_density(position)));
  for (std::size_t i = 0; i < position.size(); ++i) {
    Values above = position;
    Values below = position;
    above[i] += step;
    below[i] -= step;
    EXPECT_NEAR(gradient[i], (subject.log_density(above) - subject.log_density(below)) / (2 * step),
                tolerance)
        << "element " << i;
  }
}

/// Whitened by the exact conditional, the recovered effects must be independent unit normals.
void expect_exact_draws(Case& subject, const Values& position, const Conditional& exact, Rng& rng) {
  constexpr Index draws = 4000;
  const Index count = exact.mean.size();
  MatrixXd deviations(count, draws);
  for (Index draw = 0; draw < draws; ++draw) {
    ValuesByName values = subject.recover(position, rng);
    const std::vector<double*> effects = elements_of(subject, values, false);
    for (Index i = 0; i < count; ++i) {
      deviations(i, draw) = *effects[i] - exact.mean[i];
    }
  }
  const MatrixXd whitened = exact.precision.llt().matrixU() * deviations;
  const double error = 1 / std::sqrt(draws);
  EXPECT_LT(whitened.rowwise().mean().cwiseAbs().maxCoeff(), 5 * error);
  EXPECT_LT((whitened * whitened.transpose() / draws - MatrixXd::Identity(count, count))
                .cwiseAbs()
                .maxCoeff(),
            5 * std::numbers::sqrt2 * error);
}

void expect_same_posterior(Case& subject, Rng& rng) {
  for (std::size_t i = 0; i < subject.compiled->form().program.centrings.size(); ++i) {
    for (double& weight : subject.density.centring_weights(i)) {
      weight = rng.uniform();
    }
  }
  const Values position = random_values(subject.density.dimension(), rng, 0.8);
  expect_interpreter_agrees(subject, position);
  expect_differences_agree(subject, position);
  const Conditional exact(subject, subject.recover(position, rng));
  const double expected = exact.log_integral + log_jacobian(subject, position);
  EXPECT_NEAR(subject.log_density(position), expected, 1e-7 * (10 + std::abs(expected)));
  if (exact.mean.size() > 0) {
    expect_exact_draws(subject, position, exact, rng);
  }
}

class RandomProgram : public testing::TestWithParam<int> {};

TEST_P(RandomProgram, HasTheWrittenPosteriorWithEachRewriteOnAndOff) {
  Rng rng(GetParam());
  const std::string table = random_table(rng);
  const std::string source = random_program(rng);
  std::vector<Rewrites> choices{{},
                                all_rewrites(),
                                {"marginalise"},
                                {"marginalise-shared"},
                                {"marginalise", "fold"},
                                {"sparse", "stand-in"},
                                {"sparse", "sweep", "stand-in"}};
  for (const std::string& only : passes::rewrite_names()) {
    if (only != "marginalise-shared" && only != "dense" && only != "sparse" && only != "sweep" &&
        only != "propose" && only != "shorten" && only != "jump") {
      choices.emplace_back(all_rewrites()).erase(only);
    }
  }
  for (const Rewrites& disabled : choices) {
    SCOPED_TRACE(source + "without " + testing::PrintToString(disabled));
    Case subject(source, table, disabled, {.vector_math = disabled.size() != 2});
    expect_same_posterior(subject, rng);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomProgram, testing::Range(0, 80));

class RandomSeries : public testing::TestWithParam<int> {};

TEST_P(RandomSeries, HaveTheWrittenPosteriorIntegratedNoncentredAndCentred) {
  Rng rng(GetParam());
  const std::string table = random_series(rng);
  const std::string source = random_program_of_series(rng);
  for (const Rewrites& disabled : {Rewrites{}, Rewrites{"sparse", "stand-in"}, all_rewrites()}) {
    SCOPED_TRACE(source + table + "\nwithout " + testing::PrintToString(disabled));
    Case subject(source, table, disabled);
    expect_same_posterior(subject, rng);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomSeries, testing::Range(0, 60));

class RandomSmoothProgram : public testing::TestWithParam<int> {};

TEST_P(RandomSmoothProgram, HasTheWrittenPosteriorByEachSolver) {
  Rng rng(GetParam());
  const std::string table = random_short_series(rng);
  const std::string source = random_smooth_program(rng);
  SCOPED_TRACE(source + "\n" + table);
  for (const Rewrites& disabled : {Rewrites{}, Rewrites{"dense"}, all_rewrites()}) {
    SCOPED_TRACE("without " + testing::PrintToString(disabled));
    Case subject(source, table, disabled);
    expect_same_posterior(subject, rng);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomSmoothProgram, testing::Range(0, 60));

/// 200 rows at 40 inputs, which is enough for a dense factor to be the cheaper.
std::string repeated_inputs(Rng& rng) {
  std::string table = "x,z,y,k\n";
  for (int row = 0; row < 200; ++row) {
    table += fmt::format("{},{},{},{}\n", row % 40, rng.normal(), rng.normal(), row % 7);
  }
  return table;
}

class DenseFactorOfEffects : public testing::TestWithParam<const char*> {};

TEST_P(DenseFactorOfEffects, HasTheWrittenPosterior) {
  const std::string shared =
      "data x\ndata z\na ~ normal(1, 2)\nb ~ normal(0, 1)\ns ~ lognormal(0, 0.3)\n";
  Rng rng(1);
  Case subject(shared + GetParam(), repeated_inputs(rng));
  EXPECT_TRUE(subject.fired("dense"));
  expect_same_posterior(subject, rng);
}

INSTANTIATE_TEST_SUITE_P(
    Programs, DenseFactorOfEffects,
    testing::Values("factor at = \"x\" ordered\ndata y\nl ~ lognormal(0, 0.3)\n"
                    "f[at] ~ normal(0, s) correlated by matern12(at / l)\n"
                    "y ~ normal(a + b * z + f[at], 1)",
                    "factor at = \"x\" ordered\ndata k\nl ~ lognormal(0, 0.3)\n"
                    "f[at] ~ normal(0, s) correlated by matern12(at / l)\n"
                    "k ~ poisson_log(a + b * z + f[at])",
                    "data y\ncolumns c[j] = spline(x, 12)\nw[j] ~ normal(0, s)\n"
                    "g ~ normal(0, 0.3)\n"
                    "y ~ normal(a + b * z + sum(j, w[j] * c[j]), exp(g * z))"));

/// The written density of every assignment of the one discrete parameter.
std::map<Values, double> enumerated(const Case& subject, ValuesByName values,
                                    const ir::Random& discrete) {
  const Values& outcomes = discrete.distribution->outcomes;
  Values& path = values.at(discrete.name);
  std::map<Values, double> log_densities;
  const auto count = static_cast<std::size_t>(std::pow(outcomes.size(), path.size()));
  for (std::size_t number = 0; number < count; ++number) {
    for (std::size_t i = 0, rest = number; i < path.size(); ++i, rest /= outcomes.size()) {
      path[i] = outcomes[rest % outcomes.size()];
    }
    log_densities[path] = subject.written_log_density(values);
  }
  return log_densities;
}

class RandomDiscreteProgram : public testing::TestWithParam<int> {};

TEST_P(RandomDiscreteProgram, IsTheSumOverAllAssignmentsAndDrawsEachAsOften) {
  Rng rng(GetParam());
  const std::string table = random_short_series(rng);
  const std::string source = random_discrete_program(rng);
  SCOPED_TRACE(source + "\n" + table);
  Case subject(source, table);
  const auto is_discrete = [](const ir::Random& prior) {
    return prior.distribution->is_discrete();
  };
  const ir::Random& discrete = *std::ranges::find_if(subject.written.priors, is_discrete);
  Values position = random_values(subject.density.dimension(), rng, 0.8);
  expect_interpreter_agrees(subject, position);
  expect_differences_agree(subject, position);

  // Shares are sampled as gamma variates, whose logarithms are their own coordinates.
  ValuesByName values = subject.recover(position, rng);
  double log_volume = 0;
  for (const auto& [name, free] : subject.leaves(position)) {
    if (are_shares(name)) {
      std::ranges::transform(free, values.at(name).begin(), [](double x) { return std::exp(x); });
      log_volume += std::reduce(free.begin(), free.end());
    }
  }
  const std::map<Values, double> exact = enumerated(subject, values, discrete);
  double log_total = -HUGE_VAL;
  for (const auto& [path, log_density] : exact) {
    log_total = math::log_sum(log_total, log_density);
  }
  EXPECT_NEAR(subject.log_density(position),
              log_total + log_volume + log_jacobian(subject, position), 1e-6);

  constexpr int draws = 4000;
  std::map<Values, double> shares;
  for (int draw = 0; draw < draws; ++draw) {
    shares[subject.recover(position, rng).at(discrete.name)] += 1.0 / draws;
  }
  for (const auto& [path, log_density] : exact) {
    const double chance = std::exp(log_density - log_total);
    EXPECT_NEAR(shares[path], chance,
                chance == 0 ? 0 : 5 * std::sqrt(chance / draws) + 3.0 / draws);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomDiscreteProgram, testing::Range(0, 60));

TEST(Recurrences, WithAStepTooLongToCompileAreInterpreted) {
  Rng rng(1);
  Case subject(
      "factor t ordered\ndim k = 1 to 300\ndata u\na ~ normal(0, 1)\n"
      "x[t, k] = sin(a * k / 300 + mean(k, x[t - 1, k])) else a\nu ~ normal(x[t, 7], 1)",
      random_series(rng));
  expect_same_posterior(subject, rng);
}

TEST(RandomPrograms, ExerciseEveryRewrite) {
  std::map<std::string, int> fired;
  for (int seed = 0; seed < 80; ++seed) {
    Rng rng(seed);
    const std::string table = random_table(rng);
    const std::string source = random_program(rng);
    const Case subject(source, table);
    const Case without_factors(source, table, {"sparse", "stand-in"});
    for (const std::string& name : passes::rewrite_names()) {
      fired[name] += subject.fired(name) || without_factors.fired(name) ? 1 : 0;
    }
  }
  for (const char* name : {"marginalise", "sparse", "stand-in", "absorb", "merge", "noncentre"}) {
    EXPECT_GE(fired[name], 3) << name;
  }
}

/// Unbalanced groups, and a number of binary columns that fills no word.
std::string wide_binary_table(Rng& rng, int rows = 70) {
  std::string table = "g,y";
  for (int column = 0; column < 75; ++column) {
    table += ",x" + std::to_string(column);
  }
  for (int row = 0; row < rows; ++row) {
    table += (row % 3 == 1 ? "\na," : "\nb,") + std::to_string(rng.normal());
    for (int column = 0; column < 75; ++column) {
      table += rng.uniform() < 0.5 ? ",0" : ",1";
    }
  }
  return table;
}

TEST(WideSums, HaveTheWrittenPosteriorAsBytesAndAsBits) {
  Rng rng(1);
  const std::string table = wide_binary_table(rng);
  const std::string priors =
      "factor g\ncolumns x[k]\ndata y\nb[k] ~ normal(0, 1)\nd[g, k] ~ normal(0, 1)\n";
  for (const char* term : {"b[k] * x[k]", "d[g, k] * x[k]", "x[k] * (b[k] + d[g, k]) * b[k]"}) {
    const std::string source = priors + "y ~ logistic(sum(k, " + term + "), 1)";
    for (const Rewrites& disabled : {Rewrites{}, Rewrites{"pack"}}) {
      SCOPED_TRACE(source);
      Case subject(source, table, disabled);
      EXPECT_EQ(subject.fired("pack"), disabled.empty());
      expect_same_posterior(subject, rng);
    }
  }
}

TEST(Marginalisation, IsExactForOneGroupWithMoreRowsOrMoreColumns) {
  Rng rng(2);
  for (const int rows : {30, 90}) {
    const std::string table = wide_binary_table(rng, rows);
    for (const std::string intercept : {"normal(1, 2)", "flat()"}) {
      Case subject("columns x[k]\ndata y\nfactor g\nt ~ exponential(1)\ns ~ exponential(1)\na ~ " +
                       intercept +
                       "\nb[k] ~ normal(t, t)\ny ~ normal(a + sum(k, s * b[k] * x[k]), s)",
                   table);
      EXPECT_FALSE(subject.samples("b"));
      expect_same_posterior(subject, rng);
    }
  }
}

TEST(Marginalisation, TakesAWideSampledBlockAsAnOffset) {
  Rng rng(3);
  const std::string table = wide_binary_table(rng);
  Case subject(
      "columns x[k]\ndata y\nfactor g\nm ~ normal(0, 1)\nt ~ exponential(1)\na[g] ~ normal(m, t)\n"
      "b[k] ~ logistic(0, 1)\ny ~ normal(a[g] + sum(k, b[k] * x[k]), 2)",
      table);
  EXPECT_FALSE(subject.samples("a") || subject.samples("m"));
  expect_same_posterior(subject, rng);
}

TEST(Marginalisation, IsExactForWideBordersAndForLargeFronts) {
  Rng rng(4);
  std::string table = "g,h,few,x,y";
  for (int row = 0; row < 19 * 11; ++row) {
    table +=
        fmt::format("\n{},{},{},{},{}", row / 11, row % 11, row % 5, rng.normal(), rng.normal());
  }
  const std::string head =
      "factor g\nfactor h\nfactor few\ndata x\ndata y\ns ~ exponential(1)\nv[h] ~ normal(0, s)\n";
  for (const char* rest :
       {"u[g] ~ normal(0, s)\nm[row] = u[g] + v[h]",
        "dim k = a, b, c\nu[few, k] ~ normal(0, s)\n"
        R"(m[row] = v[h] + u[few, "a"] + u[few, "b"] * x + u[few, "c"] * x^2)"}) {
    for (const char* law : {"normal", "logistic"}) {
      Case subject(fmt::format("{}{}\ny ~ {}(m[row], 2)", head, rest, law), table);
      EXPECT_TRUE(subject.fired("sparse") || subject.fired("stand-in"));
      expect_same_posterior(subject, rng);
    }
  }
}

const char* const three_groups = "g,y\na,1\nb,2\nc,4\nc,3";

TEST(Noncentring, KeepsTheMean) {
  Case subject("factor g\ntau ~ half_normal(1)\na[g] ~ normal(5, tau)", three_groups);
  ASSERT_TRUE(subject.fired("noncentre"));
  Rng rng(1);
  const Values a = subject.recover({std::numbers::ln2, -1, 0, 1}, rng).at("a");
  EXPECT_NEAR(a[0], 3, 1e-12);
  EXPECT_NEAR(a[1], 5, 1e-12);
  EXPECT_NEAR(a[2], 7, 1e-12);
}

TEST(Noncentring, LeavesAnEffectCentredWhereManyRowsMeasureIt) {
  std::string table = "g,y\nfew,1";
  for (int row = 0; row < 100; ++row) {
    table += "\nmany," + std::to_string(row % 7);
  }
  Case subject(
      "factor g\ndata y\ntau ~ half_normal(1)\na[g] ~ normal(0, tau)\ny ~ poisson_log(a[g])", table,
      {"stand-in"});
  EXPECT_EQ(subject.density.centring_weights(0)[0], 0);
  EXPECT_EQ(subject.density.centring_weights(0)[1], 1);
}

TEST(Noncentring, IsLearnedWithoutMovingTheParameter) {
  // One row each, so both start non-centred; but the first row is precise.
  Case subject(
      "factor g\ndata y\ndata se\ntau ~ lognormal(0, 1)\na[g] ~ normal(0, tau)\ny ~ normal(a[g], "
      "se)",
      "g,y,se\na,1,0.01\nb,1,100", {"marginalise"});
  Chain chain(subject.density, {}, 1, 0);
  while (chain.is_warming_up()) {
    chain.advance();
  }
  EXPECT_EQ(subject.density.centring_weights(0)[0], 1);
  EXPECT_EQ(subject.density.centring_weights(0)[1], 0);

  Rng rng(1);
  subject.density.centring_weights(0)[1] = 1;
  for (int i = 0; i < 200; ++i) {
    const double log_tau = 2 * rng.normal();
    subject.density.observe(
        Values{log_tau, 1 + 0.01 * rng.normal(), std::exp(log_tau) * rng.normal()});
  }
  Values position{0.7, 1, 3};
  ASSERT_TRUE(subject.density.reparameterise(position));
  EXPECT_NEAR(subject.recover(position, rng).at("a")[1], 3, 1e-12);
}

TEST(Branches, NotTakenLeaveTheGradientFinite) {
  Case subject("a ~ normal(0, 1)\nb ~ normal(if(a > 0, sqrt(a) + log(a), a), 1)", "",
               all_rewrites());
  EXPECT_EQ(subject.gradient({-1, 1}), (Values{3, -2}));
  EXPECT_EQ(subject.gradient({0, 1}), (Values{1, -1}));
}

TEST(Roots, OfWhatTheDataMakeZeroHaveAGradient) {
  Case subject(
      "data k\ndata y\na ~ exponential(1)\ny ~ normal(sqrt(a * k) + (a * k) ^ 0.3 + hypot(a * k, "
      "k), 1)",
      "k,y\n0,1\n1,2");
  expect_differences_agree(subject, {0.3});
}

TEST(Densities, AreZeroOutsideTheSupport) {
  Case subject("factor g\ndata y\ns ~ normal(1, 1)\ny ~ uniform(0, 3 + s)", three_groups);
  EXPECT_EQ(subject.log_density({0.5}), -INFINITY);
  EXPECT_NEAR(subject.log_density({1}), -0.5 * std::log(2 * std::numbers::pi) - 4 * std::log(4),
              1e-12);
}

TEST(Recovery, FollowsTheOrderOfTheSubscriptsAsWritten) {
  Case subject("factor g\ncolumns x[k]\nb[g, k] ~ normal(0, 1)\nt[k, g] = b[g, k]",
               "g,p,q\na,0,1\nb,1,0\nc,1,1");
  Rng rng(1);
  Values saved(12);
  subject.density.recover(Values{1, 2, 3, 4, 5, 6}, rng, saved);
  EXPECT_EQ(saved, (Values{1, 2, 3, 4, 5, 6, 1, 3, 5, 2, 4, 6}));
}

TEST(Constants, ChangeWithoutCompilingAgain) {
  const Case subject("const s = 1\na ~ normal(0, s)", "");
  ModelDensity wider(subject.compiled, {{"s", 2}});
  Values gradient(1);
  wider.log_density_gradient(Values{1}, gradient);
  EXPECT_DOUBLE_EQ(gradient[0], -0.25);
}

}  // namespace
}  // namespace cenote::test
