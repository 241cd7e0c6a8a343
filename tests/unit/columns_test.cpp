// Geweke's test of the sweeps over columns. A chain alternates a draw of the response given the
// parameters with a move of the parameters given the response. If the move keeps every posterior,
// the parameters then have their prior.

#include <cmath>
#include <numbers>

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "case.h"
#include "compiler/column_density.h"
#include "runtime/chain.h"
#include "runtime/diagnostics/diagnostics.h"
#include "runtime/moves/column_move.h"

namespace cenote::test {
namespace {

constexpr std::size_t groups = 2;
constexpr std::size_t rows = 12;
constexpr std::size_t columns = 4;

/// The second column is nearly the first, and the third is nearly its negative.
constexpr std::array<std::array<double, rows>, columns> design{{
    {0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1},
    {0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 1},
    {1, 0.2, 0, 1, 0, 1, 1.3, 0, 0, 1, 1, 0},
    {2, 0.5, -1, 0, 1, 1, 0.3, 0, 2, 1, -1, 1},
}};

std::string table() {
  std::string text = "g,zero,x0,x1,x2,x3";
  for (std::size_t row = 0; row < rows; ++row) {
    text += fmt::format("\n{},0,{},{},{},{}", row % groups, design[0][row], design[1][row],
                        design[2][row], design[3][row]);
  }
  return text;
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double half_normal_cdf(double z) { return 2 * normal_cdf(z) - 1; }
double laplace_cdf(double z) { return z < 0 ? std::exp(z) / 2 : 1 - std::exp(-z) / 2; }
double student_cdf(double freedom, double z) { return cdf(boost::math::students_t(freedom), z); }
double gamma_cdf(double shape, double x) { return cdf(boost::math::gamma_distribution(shape), x); }

/// A prior for `beta`, with a global scale `tau`, and the distribution functions of its statements
/// at column j and cell c.
struct Prior {
  const char* name;
  const char* statements;
  const char* coefficient;
  Values (*uniforms)(const ValuesByName& draw, double tau, std::size_t j, std::size_t c);
};

constexpr std::array priors{
    Prior{"Laplace", "beta[j] ~ laplace(0, tau)", "beta[j]",
          [](const ValuesByName& draw, double tau, std::size_t j, std::size_t) {
            return Values{laplace_cdf(draw.at("beta")[j] / tau)};
          }},
    Prior{"StudentInEachGroup", "beta[g, j] ~ student_t(6, 0.3, tau)", "beta[g, j]",
          [](const ValuesByName& draw, double tau, std::size_t, std::size_t c) {
            return Values{student_cdf(6, (draw.at("beta")[c] - 0.3) / tau)};
          }},
    Prior{
        "HorseshoeWithDrift",
        "lambda[j] ~ half_cauchy(tau)\ns[j] = 1 / hypot(1 / lambda[j], 1)\nm[j] ~ normal(0, s[j])\n"
        "drift ~ half_normal(1)\nbeta[g, j] ~ normal(m[j], drift * s[j])",
        "beta[g, j]",
        [](const ValuesByName& draw, double tau, std::size_t j, std::size_t c) {
          const double lambda = draw.at("lambda")[j];
          const double s = 1 / std::hypot(1 / lambda, 1);
          const double m = draw.at("m")[j];
          const double drift = draw.at("drift")[0];
          return Values{std::atan(lambda / tau) * 2 / std::numbers::pi, normal_cdf(m / s),
                        half_normal_cdf(drift), normal_cdf((draw.at("beta")[c] - m) / (drift * s))};
        }},
    Prior{"MeanAndSpread",
          "m[j] ~ laplace(0, tau)\ns[j] ~ exponential(2)\nbeta[g, j] ~ laplace(m[j], s[j])",
          "beta[g, j]",
          [](const ValuesByName& draw, double tau, std::size_t j, std::size_t c) {
            const double s = draw.at("s")[j];
            const double m = draw.at("m")[j];
            return Values{laplace_cdf(m / tau), -std::expm1(-2 * s),
                          laplace_cdf((draw.at("beta")[c] - m) / s)};
          }},
    Prior{"CommonLocation", "m ~ normal(0, 0.5)\nbeta[g, j] ~ laplace(m, tau)", "beta[g, j]",
          [](const ValuesByName& draw, double tau, std::size_t, std::size_t c) {
            const double m = draw.at("m")[0];
            return Values{normal_cdf(m / 0.5), laplace_cdf((draw.at("beta")[c] - m) / tau)};
          }},
    Prior{"SpikeAndSlab",
          "w ~ uniform(0, 1)\nbeta[j] ~ mixture(w, normal(0, 0.05), laplace(0, tau))", "beta[j]",
          [](const ValuesByName& draw, double tau, std::size_t j, std::size_t) {
            const double w = draw.at("w")[0];
            const double beta = draw.at("beta")[j];
            return Values{w, w * normal_cdf(beta / 0.05) + (1 - w) * laplace_cdf(beta / tau)};
          }},
    Prior{"GammaVariancesByHand",
          "v[j] ~ gamma(0.5, 1 / tau)\nz[j] ~ normal(0, 1)\nbeta[j] = z[j] * sqrt(v[j])", "beta[j]",
          [](const ValuesByName& draw, double tau, std::size_t j, std::size_t) {
            return Values{gamma_cdf(0.5, draw.at("v")[j] / tau), normal_cdf(draw.at("z")[j])};
          }},
    Prior{"R2D2",
          "r ~ uniform(0, 1)\nphi[j] ~ dirichlet(0.5)\nbeta[j] ~ normal(0, tau * sqrt(phi[j] * r / "
          "(1 - r)) / 4)",
          "beta[j]",
          [](const ValuesByName& draw, double tau, std::size_t j, std::size_t) {
            const double r = draw.at("r")[0];
            const double phi = draw.at("phi")[j];
            return Values{
                r, cdf(boost::math::beta_distribution(0.5, 1.5), phi),
                normal_cdf(4 * draw.at("beta")[j] / (tau * std::sqrt(phi * r / (1 - r))))};
          }},
};

/// The response is a parameter here, so that a new one needs no compiling.
std::string source_of(const Prior& prior, bool is_student) {
  return fmt::format(
      "factor g\ndata zero\ncolumns x[j]\ny[row] ~ flat()\ntau ~ half_normal(0.7)\n{}\n"
      "level ~ normal(0, 0.5)\na[g] ~ normal(level, 0.5)\nsigma[g] ~ lognormal(0, 0.3)\n"
      "mu[row] = a[g] + sum(j, {} * x[j])\nzero ~ {}mu[row] - y[row], sigma[g])",
      prior.statements, prior.coefficient, is_student ? "student_t(4, " : "normal(");
}

double mean_of_row(const ValuesByName& draw, std::size_t row) {
  double mean = draw.at("a")[row % groups];
  for (std::size_t j = 0; j < columns; ++j) {
    const Values& beta = draw.contains("z") ? draw.at("z") : draw.at("beta");
    const double multiplier = draw.contains("z") ? std::sqrt(draw.at("v")[j]) : 1;
    mean += design[j][row] * multiplier * beta[(row % groups * columns + j) % beta.size()];
  }
  return mean;
}

Values uniforms_of(const Prior& prior, const ValuesByName& draw) {
  const double tau = draw.at("tau")[0];
  const double level = draw.at("level")[0];
  Values uniforms{half_normal_cdf(tau / 0.7), normal_cdf(level / 0.5),
                  normal_cdf((draw.at("a")[1] - level) / 0.5),
                  normal_cdf(std::log(draw.at("sigma")[0]) / 0.3)};
  for (std::size_t j = 0; j < columns; ++j) {
    std::ranges::copy(prior.uniforms(draw, tau, j, j % groups * columns + j),
                      std::back_inserter(uniforms));
  }
  return uniforms;
}

/// In Monte Carlo standard errors, of the mean and of the variance.
double largest_deviation_from_uniform(const std::vector<Values>& draws) {
  double largest = 0;
  for (std::size_t i = 0; i < draws[0].size(); ++i) {
    for (const int power : {1, 2}) {
      Values values;
      for (const Values& draw : draws) {
        values.push_back(std::pow(draw[i] - 0.5, power) - (power == 2 ? 1.0 / 12 : 0));
      }
      const DrawSummary summary = Summariser(1, values.size())(values);
      EXPECT_LT(summary.mcse_mean, 0.04 * summary.sd);
      largest = std::max(largest, std::abs(summary.mean) / summary.mcse_mean);
    }
  }
  return largest;
}

template <typename SweptDensity = ColumnDensity>
double geweke(const Prior& prior, bool is_student) {
  constexpr std::size_t iterations = 60'000;
  Case subject(source_of(prior, is_student), table(), {"marginalise", "stand-in", "noncentre"});
  const passes::Lowered& form = subject.compiled->form();
  EXPECT_TRUE(subject.fired("shrink"));
  const auto response =
      std::ranges::find(form.position, "y", [](ir::Expr part) { return part->name; });
  ColumnMove move(subject.density, std::make_unique<SweptDensity>(subject.density), {});
  ChainState state{Rng(1), Point(subject.density.dimension())};
  move.begin_warmup(state, {150});
  std::vector<Values> draws;
  while (draws.size() < iterations) {
    const ValuesByName draw = subject.recover(state.point.position, state.rng);
    for (std::size_t row = 0; row < rows; ++row) {
      state.point.position[form.first_coordinate_of(*response) + row] =
          mean_of_row(draw, row) + draw.at("sigma")[row % groups] *
                                       (is_student ? state.rng.student_t(4) : state.rng.normal());
    }
    if (!move.is_warming_up()) {
      draws.push_back(uniforms_of(prior, draw));
    }
    move.advance(state);
  }
  return largest_deviation_from_uniform(draws);
}

class ShrinkagePrior : public testing::TestWithParam<Prior> {};

TEST_P(ShrinkagePrior, IsKeptUnderNormalNoise) { EXPECT_LT(geweke(GetParam(), false), 4); }

TEST_P(ShrinkagePrior, IsKeptUnderStandIns) { EXPECT_LT(geweke(GetParam(), true), 4); }

INSTANTIATE_TEST_SUITE_P(Geweke, ShrinkagePrior, testing::ValuesIn(priors),
                         [](const auto& test) { return test.param.name; });

// Planted faults, each in one ratio of acceptance.

class WithFaultyScales : public ColumnDensity {
 public:
  using ColumnDensity::ColumnDensity;
  void find_priors(std::size_t block, std::span<const double> whole,
                   math::columns::Priors& found) override {
    ColumnDensity::find_priors(block, whole, found);
    math::add_scaled(found.of_column, -0.2, found.of_column);
  }
};

class WithFaultyStretches : public ColumnDensity {
 public:
  using ColumnDensity::ColumnDensity;
  double log_likelihood(std::span<const double> fit) override {
    return 0.8 * ColumnDensity::log_likelihood(fit);
  }
};

class WithFaultyGrips : public ColumnDensity {
 public:
  using ColumnDensity::ColumnDensity;
  Vector condition_on(std::span<const double> whole,
                      const std::vector<math::columns::Grip>& grips) override {
    std::vector<math::columns::Grip> wrong = grips;
    math::add_scaled(wrong.back().shared_information, 0.5, grips.back().shared_information);
    return ColumnDensity::condition_on(whole, wrong);
  }
};

TEST(Geweke, CatchesAFaultInEachRatio) {
  EXPECT_GT(geweke<WithFaultyScales>(priors[2], false), 6);
  EXPECT_GT(geweke<WithFaultyStretches>(priors[0], true), 6);
  EXPECT_GT(geweke<WithFaultyGrips>(priors[0], false), 6);
}

TEST(Twins, AreFoundWithTheirSignsAmongManyRareColumns) {
  constexpr std::size_t count = 400;
  constexpr std::size_t height = 1000;
  Rng rng(1);
  Vector block(count * height);
  for (std::size_t row = 0; row < height; ++row) {
    const std::span<double> cells = std::span(block).subspan(row * count, count);
    std::ranges::generate(cells, [&] { return rng.uniform() < 0.05 ? 1 : 0; });
    cells[7] = row % 500 == 0 ? 1 : cells[3];
    cells[300] = 5 - 2 * cells[3];
    cells[20] = cells[21] = 1;
  }
  const math::columns::Twins twins = math::columns::find_twins(block, count);
  std::string found;
  for (std::size_t j = 0; j < count; ++j) {
    for (const auto& [column, sign] : twins[j]) {
      found += fmt::format("{}{}{} ", j, sign > 0 ? "=" : "~", column);
    }
  }
  EXPECT_EQ(found, "3=7 3~300 7=3 7~300 300~3 300~7 ");
}

}  // namespace
}  // namespace cenote::test
