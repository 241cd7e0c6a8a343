// Effects that are integrated out, with priors, columns and noise of any scale and in any order,
// against the closed form in 150 digits.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "case.h"
#include "compiler/turn_density.h"

namespace cenote::test {
namespace {

using Exact = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<150>,
                                            boost::multiprecision::et_off>;
using ExactVector = std::vector<Exact>;
using ExactMatrix = std::vector<ExactVector>;

/// A column and its coefficient: `top ~ normal(location, top_sd)` for all groups, and
/// `own[g] ~ normal(top, own_sd)` for each. An sd of 0 stands for a level that is not there.
struct ScaledTerm {
  double location = 0;
  double top_sd = 0;
  double own_sd = 0;
  Values x;
};

/// A random regression. Its sampled coordinates are each group's noise and a stretch of all own
/// sds, as logarithms; then, with an offset, a parameter in the mean that is not Gaussian.
struct ScaledProblem {
  /// For sweeps, the factors are larger, and no term has both levels.
  explicit ScaledProblem(std::uint64_t seed, bool is_for_sweeps = false);

  /// How many times the noise a prior predicts, at the most.
  double stiffness() const;

  std::string source() const;
  std::string csv() const;
  Values position() const { return Values(groups + 1 + (offset.empty() ? 0 : 1), 0.25); }

  std::size_t groups;
  double noise;
  std::vector<ScaledTerm> terms;
  std::vector<std::size_t> group_of_row;
  Values offset;
  Values y;
  double crossed_sd = 0;  // of an intercept for each row number modulo `crossed_levels`
  std::size_t crossed_levels;
};

/// The stiffness up to which the sparse factor is documented to be right.
constexpr double sparse_limit = 1e13;

ScaledProblem::ScaledProblem(std::uint64_t seed, bool is_for_sweeps)
    : crossed_levels(is_for_sweeps ? 13 : 3) {
  Rng rng(seed);
  const auto any_scale = [&] { return std::pow(10, 24 * rng.uniform() - 12); };
  groups = is_for_sweeps ? 14 : std::array<std::size_t, 4>{1, 2, 3, 6}[rng.below(4)];
  noise = any_scale();
  terms.resize(1 + rng.below(is_for_sweeps ? 2 : 5));
  const std::size_t rows = groups * (is_for_sweeps ? 10 : 1 + rng.below(7)) + rng.below(3);
  for (std::size_t row = 0; row < rows; ++row) {
    group_of_row.push_back(row < groups ? row : rng.below(groups));
    y.push_back(noise * rng.normal());
  }
  for (ScaledTerm& term : terms) {
    const std::size_t levels = rng.below(is_for_sweeps ? 2 : 3);
    term.top_sd = levels != 0 ? any_scale() : 0;
    term.own_sd = levels != 1 ? any_scale() : 0;
    term.location = rng.below(3) == 0 ? std::max(term.top_sd, term.own_sd) : 0;
    const double size = any_scale();
    // The truth is within the prior, and leaves y the digits to show its noise.
    const double signal = noise * std::pow(10, 8 * rng.uniform());
    const double truth = std::min(std::max(term.top_sd, term.own_sd), signal / size);
    const Values own = random_values(groups, rng, std::min(term.own_sd, truth));
    for (std::size_t row = 0; row < rows; ++row) {
      term.x.push_back(size * (1 + rng.normal()));
      y[row] += term.x[row] * (truth + own[group_of_row[row]]);
    }
  }
  if (rng.below(4) == 0) {
    offset = random_values(rows, rng, noise);
  }
}

double ScaledProblem::stiffness() const {
  double largest = crossed_sd;
  for (const ScaledTerm& term : terms) {
    for (const double x : term.x) {
      largest = std::max(largest, std::abs(x) * std::max(term.top_sd, term.own_sd));
    }
  }
  return largest / noise;
}

std::string ScaledProblem::source() const {
  std::string text = "factor g\ndata y\nlog_noise[g] ~ flat()\nlog_stretch ~ flat()\n";
  std::vector<std::string> summands;
  for (std::size_t j = 0; j < terms.size(); ++j) {
    const ScaledTerm& term = terms[j];
    text += fmt::format("data x{}\n", j);
    if (term.top_sd > 0) {
      text += fmt::format("top{} ~ normal({}, {})\n", j, term.location, term.top_sd);
    }
    if (term.own_sd > 0) {
      const std::string location =
          term.top_sd > 0 ? fmt::format("top{}", j) : fmt::format("{}", term.location);
      text +=
          fmt::format("own{}[g] ~ normal({}, {} * exp(log_stretch))\n", j, location, term.own_sd);
    }
    summands.push_back(term.own_sd > 0 ? fmt::format("own{0}[g] * x{0}", j)
                                       : fmt::format("top{0} * x{0}", j));
  }
  if (crossed_sd > 0) {
    text += fmt::format("factor h\ncrossed[h] ~ normal(0, {} * exp(log_stretch))\n", crossed_sd);
    summands.emplace_back("crossed[h]");
  }
  if (!offset.empty()) {
    text += "data z\nshift ~ flat()\n";
    summands.emplace_back("z * tanh(shift * z / abs(z))");
  }
  return text +
         fmt::format("y ~ normal({}, {} * exp(log_noise[g]))", fmt::join(summands, " + "), noise);
}

std::string ScaledProblem::csv() const {
  std::string text = offset.empty() ? "g,h,y" : "g,h,y,z";
  for (std::size_t j = 0; j < terms.size(); ++j) {
    text += fmt::format(",x{}", j);
  }
  for (std::size_t row = 0; row < y.size(); ++row) {
    text += fmt::format("\n{},{},{}", group_of_row[row], row % crossed_levels, y[row]);
    text += offset.empty() ? "" : fmt::format(",{}", offset[row]);
    for (const ScaledTerm& term : terms) {
      text += fmt::format(",{}", term.x[row]);
    }
  }
  return text;
}

/// The effects' posterior and the evidence, from the precision of all effects at once. Those that
/// are held at values count as data, and are given a standard normal in their place.
class ClosedForm {
 public:
  ClosedForm(const ScaledProblem& problem, const Values& position, const ValuesByName& held = {}) {
    std::vector<std::size_t> first_of_term;
    for (std::size_t j = 0; j < problem.terms.size(); ++j) {
      add_priors(problem, j, exp(Exact(position[problem.groups])));
      first_of_term.push_back(elements.size() - (problem.terms[j].own_sd > 0 ? problem.groups : 1));
    }
    const std::size_t first_crossed = elements.size();
    for (std::size_t h = 0;
         problem.crossed_sd > 0 && h < std::min(problem.crossed_levels, problem.y.size()); ++h) {
      equations_.push_back(
          {{{elements.size(), 1}}, 0, problem.crossed_sd * exp(Exact(position[problem.groups]))});
      elements.emplace_back("crossed", h);
    }
    for (std::size_t row = 0; row < problem.y.size(); ++row) {
      const std::size_t group = problem.group_of_row[row];
      Equation equation{{}, problem.y[row], problem.noise * exp(Exact(position[group]))};
      for (std::size_t j = 0; j < problem.terms.size(); ++j) {
        equation.weights.emplace_back(first_of_term[j] + (problem.terms[j].own_sd > 0 ? group : 0),
                                      problem.terms[j].x[row]);
      }
      if (problem.crossed_sd > 0) {
        equation.weights.emplace_back(first_crossed + row % problem.crossed_levels, 1);
      }
      if (!problem.offset.empty()) {
        equation.value -= std::abs(problem.offset[row]) * std::tanh(position.back());
      }
      equations_.push_back(equation);
    }
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (held.contains(elements[i].first)) {
        hold(i, held.at(elements[i].first)[elements[i].second]);
      }
    }
    solve();
  }

  std::vector<std::pair<std::string, std::size_t>> elements;
  ExactVector mean;
  ExactMatrix covariance;
  Exact log_density = 0;

 private:
  /// The sum of the weighted elements is normal about `value`.
  struct Equation {
    std::vector<std::pair<std::size_t, Exact>> weights;
    Exact value;
    Exact sd;
  };

  void add_priors(const ScaledProblem& problem, std::size_t j, const Exact& stretch) {
    const ScaledTerm& term = problem.terms[j];
    const std::size_t top = elements.size();
    if (term.top_sd > 0) {
      equations_.push_back({{{top, 1}}, term.location, term.top_sd});
      elements.emplace_back(fmt::format("top{}", j), 0);
    }
    for (std::size_t group = 0; term.own_sd > 0 && group < problem.groups; ++group) {
      Equation prior{{{elements.size(), 1}}, term.location, term.own_sd * stretch};
      if (term.top_sd > 0) {
        prior.weights.emplace_back(top, -1);
        prior.value = 0;
      }
      equations_.push_back(prior);
      elements.emplace_back(fmt::format("own{}", j), group);
    }
  }

  void hold(std::size_t element, double value) {
    for (Equation& equation : equations_) {
      for (auto& [i, weight] : equation.weights) {
        equation.value -= i == element ? std::exchange(weight, 0) * value : 0;
      }
    }
    equations_.push_back({{{element, 1}}, 0, 1});
  }

  void solve() {
    const std::size_t size = elements.size();
    covariance.assign(size, ExactVector(size));
    ExactVector pull(size);
    const Exact log_root_two_pi = std::log(2 * std::numbers::pi) / 2;
    for (const Equation& equation : equations_) {
      const Exact precision = 1 / (equation.sd * equation.sd);
      for (const auto& [i, first] : equation.weights) {
        pull[i] += precision * first * equation.value;
        for (const auto& [k, second] : equation.weights) {
          covariance[i][k] += precision * first * second;
        }
      }
      log_density -= precision * equation.value * equation.value / 2 + log_root_two_pi +
                     std::log(equation.sd.convert_to<double>());
    }
    for (std::size_t i = 0; i < size; ++i) {
      log_density += log_root_two_pi - std::log(sweep(i).convert_to<double>()) / 2;
    }
    mean.resize(size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t k = 0; k < size; ++k) {
        mean[i] += covariance[i][k] * pull[k];
      }
      log_density += mean[i] * pull[i] / 2;
    }
  }

  /// One step of Gauss and Jordan's inversion in place. Returns the pivot.
  Exact sweep(std::size_t i) {
    const Exact pivot = std::exchange(covariance[i][i], 1);
    for (Exact& entry : covariance[i]) {
      entry /= pivot;
    }
    for (std::size_t row = 0; row < covariance.size(); ++row) {
      const Exact factor = row == i ? 0 : std::exchange(covariance[row][i], 0);
      for (std::size_t k = 0; k < covariance.size(); ++k) {
        covariance[row][k] -= factor * covariance[i][k];
      }
    }
    return pivot;
  }

  std::vector<Equation> equations_;
};

void expect_exact_density(Case& subject, const ScaledProblem& problem, const ClosedForm& exact) {
  const Values position = problem.position();
  EXPECT_NEAR(subject.log_density(position), exact.log_density.convert_to<double>(), 1e-3);
  const Values gradient = subject.gradient(position);
  for (std::size_t i = problem.groups - 1; i < position.size(); ++i) {
    constexpr double step = 1e-6;
    Values moved = position;
    moved[i] += step;
    const auto slope =
        ((ClosedForm(problem, moved).log_density - exact.log_density) / step).convert_to<double>();
    EXPECT_NEAR(gradient[i], slope, 1e-2 + 1e-3 * std::abs(slope)) << "coordinate " << i;
  }
}

/// In units of the exact sds, to within five and a half standard errors.
void expect_exact_draws(const std::function<ValuesByName(Rng&)>& next, const ClosedForm& exact) {
  constexpr std::size_t draws = 2000;
  const std::size_t size = exact.elements.size();
  std::vector<Values> scores(size);
  ExactVector sds;
  for (std::size_t i = 0; i < size; ++i) {
    sds.push_back(sqrt(exact.covariance[i][i]));
  }
  Rng rng(1);
  for (std::size_t draw = 0; draw < draws; ++draw) {
    const ValuesByName values = next(rng);
    for (std::size_t i = 0; i < size; ++i) {
      scores[i].push_back(values.at(exact.elements[i].first)[exact.elements[i].second]);
    }
  }
  const double error = 5.5 / std::sqrt(draws);
  for (std::size_t i = 0; i < size; ++i) {
    const auto mean = exact.mean[i].convert_to<double>();
    const auto sd = sds[i].convert_to<double>();
    if (sd < 1e-14 * std::abs(mean)) {  // narrower than a double can show
      EXPECT_NEAR(scores[i][0] / mean, 1, 1e-13) << exact.elements[i].first;
      scores[i].clear();
      continue;
    }
    std::ranges::transform(scores[i], scores[i].begin(), [&](double x) { return (x - mean) / sd; });
    EXPECT_NEAR(math::mean(scores[i]), 0, error) << exact.elements[i].first;
    for (std::size_t k = 0; k <= i; ++k) {
      const auto correlation = (exact.covariance[i][k] / sds[i] / sds[k]).convert_to<double>();
      if (!scores[k].empty()) {
        EXPECT_NEAR(math::dot(scores[i], scores[k]) / draws, correlation,
                    error * std::hypot(1, correlation))
            << exact.elements[i].first << " with " << exact.elements[k].first;
      }
    }
  }
}

void expect_exact_draws(Case& subject, const ScaledProblem& problem, const ClosedForm& exact) {
  expect_exact_draws([&](Rng& rng) { return subject.recover(problem.position(), rng); }, exact);
}

/// One turn of a sweep, with the effects of the other blocks held at their posterior means.
class HeldTurn {
 public:
  HeldTurn(Case& subject, const ScaledProblem& problem, std::size_t number)
      : problem_(problem),
        form_(subject.compiled->form()),
        number_(number),
        turn_(subject.density, number) {
    const ClosedForm exact(problem, problem.position());
    for (std::size_t i = 0; i < exact.elements.size(); ++i) {
      held_[exact.elements[i].first].push_back(exact.mean[i].convert_to<double>());
    }
    for (const ir::Expr part : form_.position) {
      const Values values =
          held_.contains(part->name) ? held_[part->name] : Values(size_of(part->axes), 0.25);
      whole_.insert(whole_.end(), values.begin(), values.end());
    }
    for (const ir::Expr variable : form_.program.blocks[number].variables) {
      held_.erase(variable->name);
    }
    own_ = turn_.condition_on(whole_);
  }

  void expect_exact_density() {
    Values moved = own_;
    Values position = problem_.position();
    std::size_t next = 0;
    for (const ir::Expr part : form_.turns[number_].moved) {
      const std::size_t first =
          part->name == "log_noise" ? 0 : problem_.groups + (part->name == "shift" ? 1 : 0);
      for (std::size_t i = 0; i < size_of(part->axes); ++i, ++next) {
        position[first + i] = moved[next] += 0.1 * static_cast<double>(next + 1);
      }
    }
    const auto change = (ClosedForm(problem_, position, held_).log_density -
                         ClosedForm(problem_, problem_.position(), held_).log_density)
                            .convert_to<double>();
    EXPECT_NEAR(turn_.log_density(moved) - turn_.log_density(own_), change, 1e-3);
  }

  void expect_exact_block() {
    test::expect_exact_draws([&](Rng& rng) { return draw(rng); },
                             ClosedForm(problem_, problem_.position(), held_));
  }

 private:
  ValuesByName draw(Rng& rng) {
    Values drawn = whole_;
    EXPECT_TRUE(turn_.draw_block(own_, &rng, drawn));
    ValuesByName values;
    const double* next = drawn.data();
    for (const ir::Expr part : form_.position) {
      const std::size_t size = size_of(part->axes);
      Values& of_part = values[part->name] = Values(next, next + size);
      if (held_.contains(part->name)) {
        std::ranges::generate(of_part, [&] { return rng.normal(); });
      }
      next += size;
    }
    return values;
  }

  const ScaledProblem& problem_;
  const passes::Lowered& form_;
  std::size_t number_;
  TurnDensity turn_;
  ValuesByName held_;
  Values whole_;
  Values own_;
};

class AnyScales : public testing::TestWithParam<std::uint64_t> {};

TEST_P(AnyScales, KeepTheDensityAndTheRecoveredDraws) {
  constexpr std::uint64_t problems = 60;
  for (std::uint64_t seed = problems * GetParam(); seed < problems * (GetParam() + 1); ++seed) {
    const ScaledProblem problem(seed);
    SCOPED_TRACE(fmt::format("seed {}, {} rows in {} groups\n{}", seed, problem.y.size(),
                             problem.groups, problem.source()));
    Case subject(problem.source(), problem.csv());
    ASSERT_EQ(subject.density.dimension(), problem.position().size());
    const ClosedForm exact(problem, problem.position());
    expect_exact_density(subject, problem, exact);
    expect_exact_draws(subject, problem, exact);
  }
}

/// Beyond its stated limit the sparse factor may give no density, but never a wrong one.
TEST_P(AnyScales, KeepThemWithACrossedFactorOrGiveNoDensity) {
  constexpr std::uint64_t problems = 30;
  std::size_t sparse = 0;
  for (std::uint64_t seed = problems * GetParam(); seed < problems * (GetParam() + 1); ++seed) {
    ScaledProblem problem(seed);
    problem.crossed_sd =
        problem.noise * std::pow(10, 24 * Rng(seed, Rng::Purpose::Noise).uniform() - 12);
    SCOPED_TRACE(
        fmt::format("seed {}, stiffness {}\n{}", seed, problem.stiffness(), problem.source()));
    Case subject(problem.source(), problem.csv());
    if (!subject.fired("sparse") || (problem.stiffness() > sparse_limit &&
                                     std::isnan(subject.log_density(problem.position())))) {
      continue;
    }
    ++sparse;
    const ClosedForm exact(problem, problem.position());
    expect_exact_density(subject, problem, exact);
    expect_exact_draws(subject, problem, exact);
  }
  EXPECT_GE(sparse, problems / 3);
}

TEST_P(AnyScales, KeepThemInEachTurnOfASweep) {
  constexpr std::uint64_t problems = 16;
  std::size_t swept = 0;
  for (std::uint64_t seed = problems * GetParam(); seed < problems * (GetParam() + 1); ++seed) {
    ScaledProblem problem(seed, true);
    problem.crossed_sd =
        problem.noise * std::pow(10, 16 * Rng(seed, Rng::Purpose::Noise).uniform() - 8);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, problem.source()));
    Case subject(problem.source(), problem.csv(), {"sparse"});
    const std::size_t turns =
        problem.stiffness() < sparse_limit ? subject.compiled->form().turns.size() : 0;
    for (std::size_t number = 0; number < turns; ++number, ++swept) {
      HeldTurn turn(subject, problem, number);
      turn.expect_exact_density();
      turn.expect_exact_block();
    }
  }
  EXPECT_GE(swept, 6);
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnyScales, testing::Range<std::uint64_t>(0, 5));

}  // namespace
}  // namespace cenote::test
