// Folded and marginal densities against sums and dense normals in fifty digits.

#include <cmath>

#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "case.h"

namespace cenote::test {
namespace {

using Big = boost::multiprecision::cpp_bin_float_50;

struct Row {
  std::size_t group;
  Values x;
  double y;
};

/// Unbalanced groups. `collinear` makes the last column the sum of the first two.
std::vector<Row> make_rows(std::size_t count, std::size_t columns, double x_offset, double y_offset,
                           bool collinear) {
  Rng rng(7);
  std::vector<Row> rows;
  for (std::size_t i = 0; i < count; ++i) {
    Values x = random_values(columns, rng, 20);
    for (double& value : x) {
      value = std::round(value) + x_offset;
    }
    if (collinear) {
      x.back() = x[0] + x[1];
    }
    rows.push_back({i < 5 ? i : i * i % 3, x, y_offset + 0.5 * x[0] + rng.normal()});
  }
  return rows;
}

std::string as_csv(const std::vector<Row>& rows) {
  std::string text = "g,y";
  for (std::size_t k = 0; k < rows[0].x.size(); ++k) {
    text += fmt::format(",x{}", k);
  }
  for (const Row& row : rows) {
    text += fmt::format("\n{},{}", row.group, row.y);
    for (const double value : row.x) {
      text += fmt::format(",{}", value);
    }
  }
  return text;
}

Big log_root_two_pi() { return log(2 * boost::math::constants::pi<Big>()) / 2; }

template <typename Covariance>
double dense_normal(const std::vector<Row>& rows, const Covariance& covariance) {
  std::vector<std::vector<Big>> factor(rows.size(), std::vector<Big>(rows.size()));
  std::vector<Big> whitened;
  Big total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Big rest = rows[i].y;
    for (std::size_t j = 0; j <= i; ++j) {
      Big entry = covariance(i, j);
      for (std::size_t k = 0; k < j; ++k) {
        entry -= factor[i][k] * factor[j][k];
      }
      factor[i][j] = i == j ? Big(sqrt(entry)) : Big(entry / factor[j][j]);
      if (j < i) {
        rest -= factor[i][j] * whitened[j];
      }
    }
    whitened.emplace_back(rest / factor[i][i]);
    total -= whitened[i] * whitened[i] / 2 + log(factor[i][i]) + log_root_two_pi();
  }
  return total.convert_to<double>();
}

TEST(Folding, KeepsItsDigitsWithXNear4000AndYNearABillion) {
  const std::vector<Row> rows = make_rows(200, 2, 4000, 1e9, false);
  Case subject(
      "factor g\ndata y\ncolumns x[k]\na ~ flat()\nb[k] ~ flat()\ny ~ normal(a + sum(k, b[k] * "
      "x[k]), 1)",
      as_csv(rows), {"marginalise"});
  ASSERT_TRUE(subject.fired("fold"));
  const Values position{1e9 + 3, 0.501, -0.002};
  Big expected = 0;
  Big slope = 0;
  for (const Row& row : rows) {
    const Big residual =
        Big(row.y) - position[0] - Big(position[1]) * row.x[0] - Big(position[2]) * row.x[1];
    expected -= residual * residual / 2 + log_root_two_pi();
    slope += residual * row.x[0];
  }
  EXPECT_NEAR(subject.log_density(position) / expected.convert_to<double>(), 1, 1e-9);
  EXPECT_NEAR(subject.gradient(position)[1] / slope.convert_to<double>(), 1, 1e-9);
}

struct Conditioning {
  const char* name;
  std::size_t rows;
  std::size_t columns;
  double x_offset;
  double y_offset;
  bool collinear;
  double shared_sd;
  double local_sd;
};

class Marginal : public testing::TestWithParam<Conditioning> {};

TEST_P(Marginal, EqualsTheDenseNormal) {
  const Conditioning& given = GetParam();
  const std::vector<Row> rows =
      make_rows(given.rows, given.columns, given.x_offset, given.y_offset, given.collinear);
  constexpr double intercept_sd = 1e10;
  Case subject(fmt::format("factor g\ndata y\ncolumns x[k]\nam ~ normal(0, {0})\nbm[k] ~ normal(0, "
                           "{1})\na[g] ~ normal(am, {2})\n"
                           "b[g, k] ~ normal(bm[k], {2})\ns[g] ~ half_flat()\ny ~ normal(a[g] + "
                           "sum(k, b[g, k] * x[k]), s[g])",
                           intercept_sd, given.shared_sd, given.local_sd),
               as_csv(rows));
  const Values log_scales{0.1, -0.3, 0.2, 0.5,
                          -0.5};  // they add up to 0, and so does the log-Jacobian
  ASSERT_EQ(subject.density.dimension(), log_scales.size());
  const double expected = dense_normal(rows, [&](std::size_t i, std::size_t j) {
    Big product = 0;
    for (std::size_t k = 0; k < given.columns; ++k) {
      product += Big(rows[i].x[k]) * rows[j].x[k];
    }
    Big entry = Big(intercept_sd) * intercept_sd + product * given.shared_sd * given.shared_sd;
    if (rows[i].group == rows[j].group) {
      entry += (1 + product) * given.local_sd * given.local_sd;
    }
    if (i == j) {
      entry += std::exp(2 * log_scales[rows[i].group]);
    }
    return entry;
  });
  EXPECT_NEAR(subject.log_density(log_scales) / expected, 1, 1e-9);
}

INSTANTIATE_TEST_SUITE_P(Conditionings, Marginal,
                         testing::Values(Conditioning{"plain", 60, 4, 0, 0, false, 1, 0.5},
                                         Conditioning{"wide", 20, 17, 0, 0, false, 1, 0.5},
                                         Conditioning{"tiny_spread", 60, 4, 0, 0, false, 1, 1e-9},
                                         Conditioning{"huge_spread", 60, 4, 0, 0, true, 1, 1e4},
                                         Conditioning{"collinear", 60, 4, 0, 0, true, 1e5, 0.5},
                                         Conditioning{"large_y", 60, 4, 0, 1e9, false, 1, 0.5},
                                         Conditioning{"all_at_once", 60, 4, 4000, 1e9, true, 1e3,
                                                      10}),
                         [](const auto& instance) { return std::string(instance.param.name); });

TEST(ScaleMixtures, GiveTheEvidenceOfThePriorAsWritten) {
  using Quadrature = boost::math::quadrature::gauss_kronrod<double, 31>;
  for (const char* prior : {"laplace(0.5, 2)", "student_t(3, 0.5, 2)", "cauchy(0.5, 2)"}) {
    const std::string source = fmt::format("data y\nm ~ {}\ny ~ normal(m, 1)", prior);
    const auto evidence = [](Case subject) {
      const auto density = [&](double position) {
        return std::exp(subject.log_density({position}));
      };
      return Quadrature::integrate(density, -60, 0.5) + Quadrature::integrate(density, 0.5, 60);
    };
    const Case mixed(source, "y\n1\n3");
    ASSERT_FALSE(mixed.samples("m"));
    EXPECT_NEAR(evidence(mixed) / evidence(Case(source, "y\n1\n3", all_rewrites())), 1, 1e-7)
        << prior;
  }
}

}  // namespace
}  // namespace cenote::test
