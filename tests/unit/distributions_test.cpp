// Each distribution's generated log density, gradient and draws against Boost.Math.

#include "compiler/ir/distributions.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/extreme_value.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/inverse_gamma.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/logistic.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/pareto.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/skew_normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <boost/math/special_functions/binomial.hpp>
#include <gtest/gtest.h>

#include "compiler/autodiff/differentiate.h"
#include "compiler/codegen/executable.h"
#include "compiler/ir/build.h"
#include "compiler/ir/evaluate.h"
#include "interpreter.h"
#include "math/special.h"
#include "math/tails.h"
#include "support/moments.h"

namespace cenote::test {
namespace {

namespace bm = boost::math;

struct Probabilities {
  double density;
  double cumulative;
};

template <typename Oracle>
Probabilities of(const Oracle& oracle, double x, double scale = 1) {
  return {pdf(oracle, x / scale) / scale, cdf(oracle, x / scale)};
}

Probabilities halved(Probabilities whole) { return {2 * whole.density, 2 * whole.cumulative - 1}; }

double odds_to_chance(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

/// Each side is an exponential distribution.
Probabilities skew_laplace(double z, double scale, double skewness) {
  const Probabilities side =
      of(bm::gamma_distribution<>(1, 0.5 / (z < 0 ? 1 - skewness : skewness)), std::abs(z));
  return z < 0 ? Probabilities{skewness * side.density / scale, skewness * (1 - side.cumulative)}
               : Probabilities{(1 - skewness) * side.density / scale,
                               skewness + (1 - skewness) * side.cumulative};
}

Probabilities exp_mod_normal(double x, const Values& a) {
  const double delayed = std::exp(a[2] * (a[0] - x + a[2] * a[1] * a[1] / 2)) *
                         cdf(bm::normal(a[0] + a[2] * a[1] * a[1], a[1]), x);
  return {a[2] * delayed, cdf(bm::normal(a[0], a[1]), x) - delayed};
}

Probabilities beta_binomial(double x, const Values& a) {
  Probabilities found{};
  for (unsigned k = 0; k <= x; ++k) {
    found.density = bm::binomial_coefficient<double>(static_cast<unsigned>(a[0]), k) *
                    bm::beta(k + a[1], a[0] - k + a[2]) / bm::beta(a[1], a[2]);
    found.cumulative += found.density;
  }
  return found;
}

struct Reference {
  std::string name;
  Values arguments;
  std::function<Probabilities(double, const Values&)> oracle;
};

std::vector<Reference> references() {
  using A = const Values&;
  return {
      {"normal", {1, 2}, [](double x, A a) { return of(bm::normal(a[0], a[1]), x); }},
      {"student_t",
       {3.5, 1, 2},
       [](double x, A a) { return of(bm::students_t(a[0]), x - a[1], a[2]); }},
      {"cauchy", {1, 2}, [](double x, A a) { return of(bm::cauchy(a[0], a[1]), x); }},
      {"laplace", {1, 2}, [](double x, A a) { return of(bm::laplace(a[0], a[1]), x); }},
      {"logistic", {1, 2}, [](double x, A a) { return of(bm::logistic(a[0], a[1]), x); }},
      {"skew_normal",
       {1, 2, -1.5},
       [](double x, A a) { return of(bm::skew_normal(a[0], a[1], a[2]), x); }},
      {"exponential",
       {3},
       [](double x, A a) { return of(bm::gamma_distribution<>(1, 1 / a[0]), x); }},
      {"half_normal", {2}, [](double x, A a) { return halved(of(bm::normal(0, a[0]), x)); }},
      {"half_cauchy", {2}, [](double x, A a) { return halved(of(bm::cauchy(0, a[0]), x)); }},
      {"half_student_t",
       {3.5, 2},
       [](double x, A a) { return halved(of(bm::students_t(a[0]), x, a[1])); }},
      {"lognormal", {1, 0.7}, [](double x, A a) { return of(bm::lognormal(a[0], a[1]), x); }},
      {"gamma",
       {2.5, 3},
       [](double x, A a) { return of(bm::gamma_distribution<>(a[0], 1 / a[1]), x); }},
      {"inv_gamma", {2.5, 3}, [](double x, A a) { return of(bm::inverse_gamma(a[0], a[1]), x); }},
      {"weibull", {1.5, 3}, [](double x, A a) { return of(bm::weibull(a[0], a[1]), x); }},
      {"uniform", {-1, 3}, [](double x, A a) { return of(bm::uniform(a[0], a[1]), x); }},
      {"beta", {0.8, 3}, [](double x, A a) { return of(bm::beta_distribution<>(a[0], a[1]), x); }},
      {"bernoulli", {0.3}, [](double x, A a) { return of(bm::binomial(1, a[0]), x); }},
      {"bernoulli_logit",
       {-0.8},
       [](double x, A a) { return of(bm::binomial(1, odds_to_chance(a[0])), x); }},
      {"binomial", {12, 0.3}, [](double x, A a) { return of(bm::binomial(a[0], a[1]), x); }},
      {"binomial_logit",
       {12, 0.8},
       [](double x, A a) { return of(bm::binomial(a[0], odds_to_chance(a[1])), x); }},
      {"poisson", {3.5}, [](double x, A a) { return of(bm::poisson(a[0]), x); }},
      {"neg_binomial",
       {3.5, 1.7},
       [](double x, A a) { return of(bm::negative_binomial(a[1], a[1] / (a[0] + a[1])), x); }},
      {"beta_binomial", {12, 0.7, 2.5}, beta_binomial},
      {"gumbel", {1, 2}, [](double x, A a) { return of(bm::extreme_value(a[0], a[1]), x); }},
      {"pareto", {2, 4.5}, [](double x, A a) { return of(bm::pareto(a[0], a[1]), x); }},
      {"skew_double_exponential",
       {1, 2, 0.7},
       [](double x, A a) { return skew_laplace((x - a[0]) / a[1], a[1], a[2]); }},
      {"exp_mod_normal", {1, 2, 0.8}, exp_mod_normal},
      {"poisson_log", {1.2}, [](double x, A a) { return of(bm::poisson(std::exp(a[0])), x); }},
  };
}

class EachDistribution : public testing::TestWithParam<Reference> {
 protected:
  static const ir::Distribution& distribution() { return *ir::find_distribution(GetParam().name); }

  static Values draws(std::size_t count) {
    Rng rng(3);
    Values values(count);
    for (double& value : values) {
      value = distribution().draw(rng, GetParam().arguments.data());
    }
    return values;
  }

  /// Boost's log density, with input `moved` (0 is the value) shifted by `step`.
  static double expected(double x, std::size_t moved = 0, double step = 0) {
    Values arguments = GetParam().arguments;
    (moved == 0 ? x : arguments[moved - 1]) += step;
    return std::log(GetParam().oracle(x, arguments).density);
  }
};

TEST_P(EachDistribution, HasBoostsDensityAndItsGradient) {
  const Values points = draws(11);
  const auto graph = std::make_shared<ir::Graph>();
  const ir::Axes axes{graph->add_axis("point", points.size(), ir::Axis::Rank::Row)};
  ir::Exprs inputs;
  for (std::size_t i = 0; i <= GetParam().arguments.size(); ++i) {
    inputs.push_back(graph->argument("input", axes));
  }
  const ir::Expr log_density =
      broadcast(distribution().log_density(inputs[0], {inputs.begin() + 1, inputs.end()}), axes);
  ir::Exprs results = differentiate(sum(axes, log_density), inputs);
  results.push_back(log_density);
  Machine machine(std::make_shared<const Executable>(
                      graph, std::vector{codegen::Function{"results", results, true}}, inputs),
                  {});
  std::ranges::copy(points, machine[inputs[0]].begin());
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    std::ranges::fill(machine[inputs[i]], GetParam().arguments[i - 1]);
  }
  machine.run("results");

  constexpr double step = 1e-7;
  for (std::size_t n = 0; n < points.size(); ++n) {
    EXPECT_NEAR(machine[log_density][n], expected(points[n]), 1e-12);
    const std::size_t counts = (distribution().is_discrete() ? 1 : 0) +
                               (distribution().position_of(ir::Role::Trials) ? 1 : 0);
    for (std::size_t i = counts; i < inputs.size(); ++i) {
      const double slope =
          (expected(points[n], i, step) - expected(points[n], i, -step)) / (2 * step);
      EXPECT_NEAR(machine[results[i]][n], slope, 1e-6 * (1 + std::abs(slope))) << "input " << i;
    }
  }
}

TEST_P(EachDistribution, DrawsFollowBoostsDistributionFunction) {
  Values values = draws(20000);
  std::ranges::sort(values);
  const double kolmogorov_bound = 1.95 / std::sqrt(values.size());  // at 0.1%
  for (std::size_t i = 0; i < values.size(); i += 50) {
    const auto at_most =
        static_cast<double>(std::ranges::upper_bound(values, values[i]) - values.begin());
    ASSERT_NEAR(at_most / values.size(),
                GetParam().oracle(values[i], GetParam().arguments).cumulative, kolmogorov_bound);
  }
}

TEST_P(EachDistribution, HasTheMeansOfItsDraws) {
  const Values values = draws(200000);
  const double* arguments = GetParam().arguments.data();
  const auto expect_mean = [&](const auto& function, double expected) {
    Moments moments;
    for (const double value : values) {
      moments.add(function(value));
    }
    EXPECT_NEAR(moments.mean(), expected, 4 * std::sqrt(moments.variance() / moments.count()));
  };
  ASSERT_EQ(distribution().mean == nullptr, distribution().name.ends_with("cauchy"));
  if (distribution().mean != nullptr) {
    expect_mean(std::identity(), distribution().mean(arguments));
  }
  if (distribution().log_mean_exp != nullptr) {
    expect_mean([](double x) { return std::exp(0.2 * x); },
                std::exp(distribution().log_mean_exp(arguments, 0.2)));
  }
}

class EachWithTails : public EachDistribution {};

TEST_P(EachWithTails, HasBoostsTailsAndTheirGradients) {
  for (const ir::Tail tail : {ir::Tail::Lower, ir::Tail::Upper}) {
    const auto boosts = [&](Values at, std::size_t moved, double step) {
      at[moved] += step;
      const double below = GetParam().oracle(at[0], {at.begin() + 1, at.end()}).cumulative;
      return std::log(tail == ir::Tail::Lower ? below : 1 - below);
    };
    const auto log_tail = [&](ir::Expr x, const ir::Exprs& a) {
      return distribution().log_tail_anywhere(tail, x, a);
    };
    const std::size_t count = GetParam().arguments.size();
    const ir::Formula ours(count, log_tail);
    EXPECT_EQ(ours(tail == ir::Tail::Lower ? HUGE_VAL : -HUGE_VAL, GetParam().arguments.data()), 0);
    for (const double x : draws(11)) {
      Values at = GetParam().arguments;
      at.insert(at.begin(), x);
      EXPECT_NEAR(std::exp(ours(x, &at[1])), std::exp(boosts(at, 0, 0)), 1e-13);
      const std::size_t counts = (distribution().is_discrete() ? 1 : 0) +
                                 (distribution().position_of(ir::Role::Trials) ? 1 : 0);
      for (std::size_t i = counts; i <= count && std::isfinite(boosts(at, 0, 0)); ++i) {
        const ir::Formula slope(count, [&](ir::Expr value, const ir::Exprs& a) {
          return differentiate(log_tail(value, a), {i == 0 ? value : a[i - 1]})[0];
        });
        const double expected = (boosts(at, i, 1e-6) - boosts(at, i, -1e-6)) / 2e-6;
        EXPECT_NEAR(slope(x, &at[1]), expected, 1e-6 * (1 + std::abs(expected))) << "input " << i;
      }
    }
  }
}

/// In the upper 0.3%, most draws come from the quantile and not from rejection.
TEST_P(EachWithTails, TruncatedHasTheDrawsAndMeanOfItsRejectedDraws) {
  Values all = draws(1000000);
  std::ranges::sort(all);
  for (const auto& [from, to] : {std::pair(0.2, 0.9), std::pair(0.997, 0.9999)}) {
    const auto quantile = [&](double share) {
      return all[static_cast<std::size_t>(share * all.size())];
    };
    Values arguments = GetParam().arguments;
    arguments.insert(arguments.end(), {quantile(from), quantile(to)});
    const ir::Distribution& cut = ir::truncated(distribution(), {true, true});
    Moments kept;
    for (const double x : all) {
      if (quantile(from) <= x && x <= quantile(to)) {
        kept.add(x);
      }
    }
    Rng rng(5);
    Moments drawn;
    while (drawn.count() < 2000) {
      drawn.add(cut.draw(rng, arguments.data()));
    }
    const double mean = cut.mean(arguments.data());
    EXPECT_NEAR(mean, kept.mean(), 1e-12 + 4 * std::sqrt(kept.variance() / kept.count()));
    EXPECT_NEAR(mean, drawn.mean(), 1e-12 + 4 * std::sqrt(kept.variance() / drawn.count()));
  }
}

/// The density of a scale mixture at x, as the average of normal densities over the mixing variate.
double mixed_density(const ir::Distribution& law, const Values& arguments, double x) {
  const double deviation = x - arguments[law.position_of(ir::Role::Location).value()];
  const double scale = arguments[law.position_of(ir::Role::Scale).value()];
  if (law.mixing == nullptr) {
    return pdf(bm::normal(0, scale), deviation);
  }
  const ir::Formula log_joint(arguments.size(), [&](ir::Expr log_variate, const ir::Exprs& a) {
    const auto [mixing, given, power, draw] = law.mixing(a);
    const ir::Expr log_sd = power * log_variate + std::log(scale);
    return mixing->log_density(exp(log_variate), given) + log_variate +
           unit_normal(deviation * exp(-log_sd)) - log_sd;
  });
  constexpr double step = 0.1;
  double sum = 0;
  for (int i = -400; i < 100; ++i) {
    sum += step * std::exp(log_joint(i * step, arguments.data()));
  }
  return sum;
}

/// Rewrites trust these declarations, so a false one would give a wrong posterior in silence.
TEST_P(EachDistribution, HasTheStructureThatItDeclares) {
  const ir::Distribution& law = distribution();
  if (!law.position_of(ir::Role::Location) || !law.position_of(ir::Role::Scale)) {
    EXPECT_FALSE(law.is_location_scale || law.has_symmetric_noise() || law.is_scale_mixture);
    return;
  }
  const Values& given = GetParam().arguments;
  const auto density = [&](double x) { return GetParam().oracle(x, given).density; };
  Values unit = given;
  const double location = std::exchange(unit[law.position_of(ir::Role::Location).value()], 0);
  const double scale = std::exchange(unit[law.position_of(ir::Role::Scale).value()], 1);
  for (const double z : {-1.3, 0.4, 2.0}) {
    const double x = location + scale * z;
    const auto expect_if = [&](bool is_declared, double ours, double exact) {
      EXPECT_NEAR(is_declared ? ours : exact, exact, 1e-10) << "at " << z;
    };
    const bool is_of_log = law.gaussian == ir::GaussianForm::OfLog;
    const double height = is_of_log ? density(std::exp(x)) * std::exp(x) : density(x);
    expect_if(law.gaussian != ir::GaussianForm::None, pdf(bm::normal(), z) / scale, height);
    if (is_of_log) {
      continue;
    }
    expect_if(law.is_location_scale, GetParam().oracle(z, unit).density / scale, height);
    expect_if(law.is_symmetric, density(location - scale * z), height);
    expect_if(law.is_scale_mixture, mixed_density(law, given, x), height);
  }
}

TEST(Distributions, CompositesKeepTheirPartsRolesAndNoneOfTheirStructure) {
  const ir::Distribution& student = *ir::find_distribution("student_t");
  const ir::Distribution& normal = *ir::find_distribution("normal");
  const ir::Distribution& censored =
      ir::censored(ir::truncated(student, {true, false}), {false, true});
  EXPECT_EQ(censored.linear_predictor(), 1);
  EXPECT_EQ(censored.position_of(ir::Role::LowerBound), 3);
  EXPECT_EQ(censored.position_of(ir::Role::UpperLimit), 4);
  EXPECT_EQ(ir::mixture(student, normal).position_of(ir::Role::Scale), 3);
  EXPECT_EQ(ir::find_distribution("binomial_logit")->linear_predictor(), 1);
  EXPECT_EQ(ir::find_distribution("binomial")->linear_predictor(), std::nullopt);
  for (const ir::Distribution* law :
       {&censored, &ir::truncated(normal, {true, true}), &ir::mixture(normal, normal)}) {
    EXPECT_FALSE(law->is_location_scale || law->has_symmetric_noise() || law->is_scale_mixture)
        << law->name;
  }
}

TEST(Distributions, TailsGoOnSmoothlyWhereTheyUnderflow) {
  using Wide = long double;
  EXPECT_NEAR(math::log_normal_cdf(-50), std::log(std::erfc(50 / std::sqrt(Wide{2})) / 2), 1e-9);
  EXPECT_NEAR(math::log_gamma_q(0, 3.5, std::log(900)), std::log(bm::gamma_q(Wide{3.5}, Wide{900})),
              1e-9);
  EXPECT_NEAR(math::log_gamma_p(0, 300, std::log(2)), std::log(bm::gamma_p(Wide{300}, Wide{2})),
              1e-9);
  EXPECT_NEAR(math::log_beta_i(0, 400, 3, -std::log(9)),
              std::log(bm::ibeta(Wide{400}, Wide{3}, Wide{0.1})), 1e-9);
}

TEST(Distributions, APoissonOfThreeFromTwoToSixSumsToOne) {
  const ir::Formula log_mass(
      3, ir::truncated(*ir::find_distribution("poisson"), {true, true}).log_density);
  const Values arguments{3, 2, 6};
  double total = 0;
  for (int count = 2; count <= 6; ++count) {
    total += std::exp(log_mass(count, arguments.data()));
  }
  EXPECT_NEAR(total, 1, 1e-14);
  EXPECT_NEAR(std::exp(log_mass(2, arguments.data())), 0.2920, 5e-5);
}

INSTANTIATE_TEST_SUITE_P(Boost, EachDistribution, testing::ValuesIn(references()),
                         [](const auto& instance) { return instance.param.name; });

std::vector<Reference> references_with_tails() {
  std::vector<Reference> all = references();
  std::erase_if(all, [](const Reference& it) { return it.name == "beta_binomial"; });
  return all;
}

INSTANTIATE_TEST_SUITE_P(Boost, EachWithTails, testing::ValuesIn(references_with_tails()),
                         [](const auto& instance) { return instance.param.name; });

TEST(Distributions, AllProperOnesHaveAReference) {
  const std::vector<Reference> all = references();
  for (const std::string& name : ir::distribution_names()) {
    EXPECT_EQ(std::ranges::count(all, name, &Reference::name) == 1,
              ir::find_distribution(name)->draw != nullptr)
        << name;
  }
}

}  // namespace
}  // namespace cenote::test
