// Each turn of a sweep against the model's whole density, which rewrites_test.cpp checks against
// the model as written. That density is quadratic in a block, so differences give its exact
// Gaussian.

#include <cmath>
#include <numbers>

#include <Eigen/Cholesky>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "case.h"
#include "compiler/turn_density.h"

namespace cenote::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Two crossed factors, and a third in which the second is nested.
std::string crossed_table(Rng& rng) {
  std::string table = "a,b,c,x,w,y,t";
  for (std::size_t row = 0; row < 150; ++row) {
    const std::size_t b = row < 12 ? row : rng.below(12);
    table += fmt::format("\n{},{},{},{},{},{},{}", row % 17, b, b % 3, rng.normal(),
                         0.5 + rng.uniform(), 2 * rng.normal(), 0.1 + rng.exponential());
  }
  return table;
}

struct Piece {
  const char* statements;
  const char* summand;
};

std::string crossed_program(Rng& rng) {
  const std::vector<std::vector<Piece>> choices{
      {{"m ~ normal(1, 2)", "m"},
       {"m ~ student_t(3, 1, 2)", "m"},
       {"m ~ uniform(-3, 3)", "m"},
       {"m ~ normal(0, 1)\nslope ~ laplace(0, s)", "m + slope * x"}},
      {{"u[a] ~ normal(0, s)", "u[a]"},
       {"u[a] ~ normal(0, 1)", "s * u[a]"},
       {"top ~ normal(0, 1)\nu[a] ~ normal(top, s)", "u[a] * (1 + x)"},
       {"dim k = p, q\nsd[k] ~ exponential(1)\nrho[k, k] ~ lkj(2)\nu[a, k] ~ normal(0.5, sd[k]) "
        "correlated by rho",
        R"(u[a, "p"] + u[a, "q"] * x)"},
       {"dim k = p, q\nsd[k] ~ exponential(1)\nu[a, k] ~ normal(0, 1)",
        R"(sum(k, sd[k] * u[a, k] * if(k == "p", 1, x)))"}},
      {{"v[b] ~ normal(0, s)", "v[b]"},
       {"r ~ half_normal(1)\nv[b] ~ normal(0, r)\nz[c] ~ normal(0, 1)", "v[b] + z[c]"},
       {"r ~ half_normal(1)\nv[b] ~ student_t(4, 0, r)", "v[b] * x"},
       {"r ~ half_normal(1)\nv[b] ~ normal(0, 1)", "r * v[b]"}}};
  std::string text =
      "factor a\nfactor b\nfactor c\ndata x\ndata w\ndata y\ndata t\ns ~ half_normal(1)\nnoise[c] "
      "~ lognormal(0, s)\n";
  std::string mean = "0.3 * w";
  for (const std::vector<Piece>& pieces : choices) {
    const Piece& piece = pieces[rng.below(pieces.size())];
    text += fmt::format("{}\n", piece.statements);
    mean += fmt::format(" + {}", piece.summand);
  }
  const std::array scales{"2", "noise[c]", "s * w"};
  text += fmt::format("y ~ normal({}, {})\n", mean, scales[rng.below(scales.size())]);
  const std::array others{"", "t ~ lognormal(v[b], 1)", "t ~ gamma(2, s)"};
  return text + others[rng.below(others.size())];
}

std::vector<std::size_t> coordinates_of(const Case& subject, const ir::Exprs& parts) {
  std::vector<std::size_t> coordinates;
  std::size_t next = 0;
  for (const ir::Expr part : subject.compiled->form().position) {
    for (std::size_t i = 0; i < size_of(part->axes); ++i, ++next) {
      if (std::ranges::count(parts, part) > 0) {
        coordinates.push_back(next);
      }
    }
  }
  return coordinates;
}

/// A block's Gaussian given the rest of a position, from the whole density's gradient.
struct DenseBlock {
  DenseBlock(Case& subject, Values position, const std::vector<std::size_t>& block)
      : precision(block.size(), block.size()) {
    const auto slope = [&] {
      return VectorXd(
          VectorXd::Map(subject.gradient(position).data(), std::ssize(position))(block));
    };
    for (const std::size_t i : block) {
      position[i] = 0;
    }
    const VectorXd at_zero = slope();
    for (Eigen::Index j = 0; j < precision.cols(); ++j) {
      position[block[j]] = 1;
      precision.col(j) = at_zero - slope();
      position[block[j]] = 0;
    }
    const Eigen::LLT<MatrixXd> factor(precision);
    mean = factor.solve(at_zero);
    log_integral = subject.log_density(position) + 0.5 * at_zero.dot(mean) -
                   factor.matrixLLT().diagonal().array().log().sum();
  }

  MatrixXd precision;
  VectorXd mean;
  double log_integral;
};

void expect_exact_block(TurnDensity& turn, const Values& own, const DenseBlock& exact,
                        const std::vector<std::size_t>& block, Values whole) {
  constexpr Eigen::Index draws = 3000;
  Rng rng(1);
  MatrixXd deviations(block.size(), draws);
  for (Eigen::Index draw = 0; draw < draws; ++draw) {
    ASSERT_TRUE(turn.draw_block(own, &rng, whole));
    deviations.col(draw) = VectorXd::Map(whole.data(), std::ssize(whole))(block) - exact.mean;
  }
  ASSERT_TRUE(turn.draw_block(own, nullptr, whole));
  EXPECT_TRUE(VectorXd::Map(whole.data(), std::ssize(whole))(block).isApprox(exact.mean, 1e-9));
  const MatrixXd whitened = exact.precision.llt().matrixU() * deviations;
  const MatrixXd unit = MatrixXd::Identity(whitened.rows(), whitened.rows());
  const double error = 5 / std::sqrt(draws);
  EXPECT_LT(whitened.rowwise().mean().cwiseAbs().maxCoeff(), error);
  EXPECT_LT((whitened * whitened.transpose() / draws - unit).cwiseAbs().maxCoeff(),
            std::numbers::sqrt2 * error);
}

void expect_exact_turn(Case& subject, std::size_t number, Rng& rng) {
  const passes::Lowered& form = subject.compiled->form();
  const std::vector<std::size_t> moved = coordinates_of(subject, form.turns[number].moved);
  const std::vector<std::size_t> block =
      coordinates_of(subject, form.program.blocks[number].variables);
  const Values start = random_values(subject.density.dimension(), rng);
  const Values own = random_values(moved.size(), rng);
  Values end = start;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    end[moved[i]] = own[i];
  }
  const DenseBlock at_start(subject, start, block);
  const DenseBlock at_end(subject, end, block);

  TurnDensity turn(subject.density, number);
  const double first = turn.log_density(turn.condition_on(start));
  Values gradient(own.size());
  const double last = turn.log_density_gradient(own, gradient);
  EXPECT_NEAR(last - first, at_end.log_integral - at_start.log_integral,
              1e-9 * (100 + std::abs(last)));
  for (std::size_t i = 0; i < own.size(); ++i) {
    constexpr double step = 1e-5;
    Values above = own;
    Values below = own;
    above[i] += step;
    below[i] -= step;
    EXPECT_NEAR(gradient[i], (turn.log_density(above) - turn.log_density(below)) / (2 * step),
                1e-7 * (100 + std::abs(last)));
  }
  expect_exact_block(turn, own, at_end, block, start);
}

class CrossedProgram : public testing::TestWithParam<int> {};

TEST_P(CrossedProgram, HasExactTurnsThatMoveEveryCoordinate) {
  Rng rng(GetParam());
  const std::string table = crossed_table(rng);
  const std::string source = crossed_program(rng);
  SCOPED_TRACE(source);
  Case subject(source, table, {"sparse"});
  const passes::Lowered& form = subject.compiled->form();
  ASSERT_GE(form.turns.size(), 2);
  ir::Exprs changed;
  for (std::size_t i = 0; i < form.turns.size(); ++i) {
    expect_exact_turn(subject, i, rng);
    std::ranges::copy(form.turns[i].moved, std::back_inserter(changed));
    std::ranges::copy(form.program.blocks[i].variables, std::back_inserter(changed));
  }
  EXPECT_EQ(coordinates_of(subject, changed).size(), subject.density.dimension());
}

INSTANTIATE_TEST_SUITE_P(Seeds, CrossedProgram, testing::Range(0, 30));

TEST(Sweeps, KeepAFactorWithWhatIsNestedInIt) {
  Rng rng(1);
  const Case subject(
      "factor a\nfactor b\nfactor c\ndata y\nm ~ normal(0, 1)\ns ~ half_normal(1)\nr ~ "
      "half_normal(1)\n"
      "u[a] ~ normal(0, s)\nv[b] ~ normal(0, r)\nz[c] ~ normal(0, r)\ny ~ normal(m + u[a] + v[b] + "
      "z[c], 1)",
      crossed_table(rng), {"sparse"});
  const passes::Lowered& form = subject.compiled->form();
  ASSERT_EQ(form.turns.size(), 2);
  std::string names;
  for (const ir::Expr part : form.program.blocks[1].variables) {
    names += part->name;
  }
  EXPECT_EQ(names, "mvz");
  ASSERT_EQ(form.turns[1].moved.size(), 1);
  EXPECT_EQ(form.turns[1].moved[0]->name, "r");
}

}  // namespace
}  // namespace cenote::test
