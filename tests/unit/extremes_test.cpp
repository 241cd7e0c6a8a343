// Generated densities, tails and gradients, and draws and means, where arguments are extreme.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "case.h"
#include "compiler/autodiff/differentiate.h"
#include "compiler/codegen/executable.h"
#include "compiler/ir/build.h"
#include "compiler/ir/distributions.h"
#include "compiler/ir/evaluate.h"
#include "exact_laws.h"

namespace cenote::test::exact {
namespace {

/// Arguments, two bounds, and a value between them.
struct Trial {
  Doubles arguments;
  double lower;
  double upper;
  double x;

  Doubles with_bounds() const {
    Doubles all = arguments;
    all.insert(all.end(), {lower, upper});
    return all;
  }
  std::string text() const {
    return fmt::format("{} in ({}, {}) at {}", arguments, lower, upper, x);
  }
};

struct Generated {
  LogValue log;  // with slopes by the bounds too
  double slope_by_value;
};

using Builder = std::function<ir::Expr(ir::Expr x, const ir::Exprs& arguments_and_bounds)>;

/// Compiles the expression with a row for each trial. A count is data, as it is in a model.
std::vector<Generated> generate(const Builder& build, const std::vector<Trial>& trials,
                                bool is_count) {
  const auto graph = std::make_shared<ir::Graph>();
  const ir::Axes rows{graph->add_axis("row", trials.size(), ir::Axis::Rank::Row)};
  Doubles values(trials.size());
  std::ranges::transform(trials, values.begin(), &Trial::x);
  ir::Exprs inputs(trials[0].with_bounds().size() + 1);
  std::ranges::generate(inputs, [&] { return graph->argument("input", rows); });
  const ir::Expr x = is_count ? graph->data("x", rows, values) : inputs.back();
  const ir::Expr result = broadcast(build(x, {inputs.begin(), inputs.end() - 1}), rows);
  const ir::Exprs slopes = differentiate(sum(rows, result), inputs);
  ir::Exprs results = slopes;
  results.push_back(result);
  Machine machine(std::make_shared<const Executable>(
                      graph, std::vector{codegen::Function{"results", results, true}}, inputs),
                  {});
  for (std::size_t row = 0; row < trials.size(); ++row) {
    Doubles given = trials[row].with_bounds();
    given.push_back(trials[row].x);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      machine[inputs[i]][row] = given[i];
    }
  }
  machine.run("results");
  std::vector<Generated> generated;
  for (std::size_t row = 0; row < trials.size(); ++row) {
    Generated& it =
        generated.emplace_back(Generated{{machine[result][row]}, machine[slopes.back()][row]});
    for (std::size_t i = 0; i + 1 < slopes.size(); ++i) {
      it.log.slopes.push_back(machine[slopes[i]][row]);
    }
  }
  return generated;
}

class ExtremeLaw : public testing::TestWithParam<std::string> {
 protected:
  static const std::string& name() { return GetParam(); }
  static const ir::Distribution& law() { return *ir::find_distribution(name()); }
  static bool is_trials(std::size_t i) { return law().arguments[i].range == ir::Range::Count; }

  static bool is_chance(std::size_t i) {
    return law().arguments[i].range == ir::Range::Probability ||
           law().arguments[i].range == ir::Range::OpenUnit;
  }

  static double argument_of(const Trial& trial, ir::Role role) {
    return trial.arguments[law().position_of(role).value()];
  }

  static double most(const Doubles& arguments) {
    const bool ends_at_one = law().support == ir::Range::Binary || name() == "beta";
    return ends_at_one ? 1 : is_trials(0) ? arguments[0] : HUGE_VAL;
  }

  static double least(const Doubles& arguments) {
    return name() == "pareto" ? arguments[0] * (1 + 1e-9) : -HUGE_VAL;
  }

  /// A draw, or any value of the support, however unlikely.
  double some_value(const Doubles& arguments, double share_unlikely = 0.3) {
    for (double x = law().draw(rng_, arguments.data());;) {
      if (rng_.uniform() < share_unlikely ||
          (std::abs(std::log(std::abs(x))) > 90 && !law().is_discrete())) {
        x = std::exp((rng_.uniform() < 0.5 ? 4 : 40) * (2 * rng_.uniform() - 1));
        x = law().is_discrete()                            ? std::floor(x)
            : law().is_unbounded() && rng_.uniform() < 0.5 ? -x
                                                           : x;
        x = x < least(arguments) ? least(arguments) * (1 + x) : x;
      }
      if (x >= least(arguments) &&
          (law().is_discrete() ? x <= most(arguments) : x < most(arguments) * (1 - 1e-9))) {
        return x;
      }
      share_unlikely = 1;
    }
  }

  /// Narrow, wide or open, and anywhere.
  Trial some_window() {
    Trial trial{extreme_arguments(name(), rng_)};
    const double one = some_value(trial.arguments);
    if (law().is_discrete()) {
      trial.lower = std::max(0.0, std::min(one, 1e15) - static_cast<double>(rng_.below(20)));
      trial.lower = std::min(trial.lower, most(trial.arguments));
      trial.upper =
          std::min(trial.lower + static_cast<double>(rng_.below(40)), most(trial.arguments));
      trial.x = std::round(std::lerp(trial.lower, trial.upper, rng_.uniform()));
      return trial;
    }
    double other = some_value(trial.arguments);
    if (rng_.uniform() < 0.3 || std::abs(other - one) < 1e-12 * std::abs(one)) {
      other = one * (1 - std::exp(-1 - 20 * rng_.uniform()));
    }
    other = other < least(trial.arguments) ? one * (1 + 1e-6) : other;
    trial.lower = std::min(one, other);
    trial.upper = std::max(one, other);
    const double share = std::exp(-10 * rng_.uniform());
    trial.x = std::lerp(trial.lower, trial.upper, rng_.uniform() < 0.5 ? share : 1 - share);
    // The reference cannot follow a tail that has most of its mass beyond all doubles.
    const bool may_be_open =
        name() != "pareto" && (name() != "student_t" || trial.arguments[0] > 0.5);
    if (may_be_open && rng_.uniform() < 0.4) {
      const bool is_upper = rng_.uniform() < 0.5;
      (is_upper ? trial.upper : trial.lower) = is_upper ? HUGE_VAL : -HUGE_VAL;
    }
    return trial;
  }

  /// With its arguments some hundred roundings away. No double can be more right than that moves
  /// the result, as it does where a distribution is a billionth as wide as its mean.
  static Trial nudged(Trial trial) {
    double nudge = 5e-14;
    for (std::size_t i = 0; i < trial.arguments.size(); ++i, nudge *= -2) {
      const double moved = trial.arguments[i] * (1 - nudge);
      const bool is_log = law().arguments[i].range == ir::Range::Real && !law().is_unbounded();
      trial.arguments[i] = is_trials(i) || !contains(law().arguments[i].range, moved) ||
                                   (name().starts_with("b") && moved == 1)
                               ? trial.arguments[i]
                               : moved - (is_log ? std::copysign(nudge, moved) : 0);
    }
    return trial;
  }

  /// A slope counts by the argument's logarithm, in which a sampler moves.
  static void expect_digits(const LogValue& ours, const LogValue& exact, const LogValue& near,
                            const Trial& trial) {
    if (std::abs(exact.value) > 1e250) {
      EXPECT_LT(ours.value, -1e250) << trial.text();
      return;
    }
    const double size = 1 + std::abs(exact.value);
    const double noise = std::abs(near.value - exact.value);
    EXPECT_NEAR(ours.value, exact.value, 1e-7 * size + noise) << trial.text();
    for (std::size_t i = 0; i < exact.slopes.size(); ++i) {
      if (is_trials(i)) {
        continue;
      }
      const double argument = trial.arguments[i];
      const double unit = is_chance(i)                                  ? argument * (1 - argument)
                          : law().arguments[i].range != ir::Range::Real ? argument
                          : law().is_discrete()                         ? 1
                          : law().arguments[i].role == ir::Role::Location ? trial.arguments[i + 1]
                                                                          : 1 + std::abs(argument);
      const double slope = exact.slopes[i] * unit;
      EXPECT_NEAR(ours.slopes[i] * unit, slope,
                  1e-6 * (1 + std::abs(slope)) + 1e-12 * size + noise +
                      std::abs(near.slopes[i] * unit - slope))
          << "slope " << i << " of " << trial.text();
    }
  }

  /// Such that exp(t x) varies much, but does not overflow; 0 without an upper bound.
  static double rate_for(const Trial& trial) {
    const double location = law().is_unbounded() ? argument_of(trial, ir::Role::Location) : 0;
    return 20 / std::max({std::abs(trial.upper), std::isinf(trial.lower) ? 0 : -trial.lower,
                          std::abs(location), 1e-30});
  }

  static Part part_of(const Trial& trial) {
    return between(name(), trial.arguments, trial.lower, trial.upper, trial.x, rate_for(trial));
  }

  static std::string inverse_link(std::size_t i) {
    const ir::Range range = law().arguments[i].range;
    return range == ir::Range::Real ? "" : is_chance(i) ? "inv_logit" : "exp";
  }

  static void expect_likelihood(Case& compiled, const Doubles& arguments, const Doubles& values);
  void expect_means_and_draws(const Trial& trial, const Part& part);

  Rng rng_{11};
};

TEST_P(ExtremeLaw, HasItsDensityAndGradient) {
  // Counts that are all small take another form.
  for (const double largest_count : {1e6, HUGE_VAL}) {
    std::vector<Trial> trials;
    while (std::ssize(trials) < 40) {
      const Doubles arguments = extreme_arguments(name(), rng_);
      if (const double x = some_value(arguments); !law().is_discrete() || x < largest_count) {
        trials.push_back({arguments, 0, 0, x});
      }
    }
    const std::vector<Generated> ours = generate(law().log_density, trials, law().is_discrete());
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const auto& [arguments, lower, upper, x] = trials[i];
      const Doubles near = nudged(trials[i]).arguments;
      const LogValue exact = log_density(name(), arguments, x);
      expect_digits(ours[i].log, exact, log_density(name(), near, x), trials[i]);
      // A Laplace density has a corner, at which a draw with a tiny scale lies.
      if (!law().is_discrete() && std::abs(exact.value) < 1e250 && x != arguments[0]) {
        const double slope = slope_by_value(name(), arguments, x);
        EXPECT_NEAR(ours[i].slope_by_value, slope,
                    1e-6 * (std::abs(slope) + 1 / std::abs(x)) +
                        std::abs(slope_by_value(name(), near, x) - slope))
            << trials[i].text();
      }
    }
  }
}

void ExtremeLaw::expect_likelihood(Case& compiled, const Doubles& arguments,
                                   const Doubles& values) {
  const Trial trial{arguments};
  LogValue exact{0, Doubles(arguments.size())};
  LogValue near = exact;
  for (const double x : values) {
    const LogValue own = log_density(name(), arguments, x);
    const LogValue moved = log_density(name(), nudged(trial).arguments, x);
    exact.value += own.value;
    near.value += own.value + std::abs(moved.value - own.value);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      exact.slopes[i] += own.slopes[i];
      near.slopes[i] += own.slopes[i] + std::abs(moved.slopes[i] - own.slopes[i]);
    }
  }
  Doubles position;
  Doubles stretches;
  for (std::size_t i = is_trials(0) ? 1 : 0; i < arguments.size(); ++i) {
    const double a = arguments[i];
    const double rest = inverse_link(i) == "inv_logit" ? 1 - a : 1;
    position.push_back(inverse_link(i).empty() ? a : std::log(a / rest));
    stretches.push_back(inverse_link(i).empty() ? 1 : a * rest);
  }
  LogValue ours{compiled.log_density(position), Doubles(is_trials(0) ? 1 : 0)};
  std::ranges::transform(compiled.gradient(position), stretches, std::back_inserter(ours.slopes),
                         std::divides<>());
  expect_digits(ours, exact, near, trial);
}

void ExtremeLaw::expect_means_and_draws(const Trial& trial, const Part& part) {
  const ir::Distribution& cut = ir::truncated(law(), {true, true});
  const Doubles given = trial.with_bounds();
  if (std::isinf(trial.upper)) {
    return;
  }
  const double t = rate_for(trial);
  EXPECT_NEAR(cut.log_mean_exp(given.data(), t), part.log_average([&](double x) { return t * x; }),
              1e-5)
      << "exp of " << trial.text();
  if (std::isinf(trial.lower) && law().is_unbounded()) {
    return;
  }
  const double mean = part.average(std::identity());
  const double spread = part.average([&](double x) { return std::abs(x - mean); });
  EXPECT_NEAR(cut.mean(given.data()), mean, 1e-5 * spread + 1e-5 * std::abs(mean) + 1e-150)
      << trial.text();

  constexpr int draws = 400;
  const auto squeezed = [&](double x) {
    return std::tanh((x - mean) / (spread + 1e-10 * std::abs(mean) + 1e-150));
  };
  double total = 0;
  for (int i = 0; i < draws; ++i) {
    const double x = cut.draw(rng_, given.data());
    ASSERT_TRUE(trial.lower <= x && x <= trial.upper) << x << " from " << trial.text();
    total += squeezed(x);
  }
  EXPECT_NEAR(total / draws, part.average(squeezed), 4 / std::sqrt(draws))
      << "draws of " << trial.text();
}

class ExtremeTails : public ExtremeLaw {};

TEST_P(ExtremeTails, HasItsMassDensityMeanAndDrawsBetweenBounds) {
  std::vector<Trial> trials(6);
  std::ranges::generate(trials, [&] { return some_window(); });
  const auto log_mass = [](ir::Expr, const ir::Exprs& a) {
    return law().log_mass({a[a.size() - 2], a.back()}, {a.begin(), a.end() - 2});
  };
  const std::vector<Generated> masses = generate(log_mass, trials, law().is_discrete());
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    const Doubles& a = trial.arguments;
    // Beyond this, all the mass is within a rounding of a bound.
    const auto is_hopeless = [&](double x) { return x > 0 && a[0] * std::log(x / a[1]) > 25; };
    if (name() == "weibull" && is_hopeless(trial.lower)) {
      continue;
    }
    const Part part = part_of(trial);
    const Part near = part_of(nudged(trial));
    expect_digits(masses[i].log, part.log_mass, near.log_mass, trial);
    const ir::Ends ends{trial.lower > -HUGE_VAL, trial.upper < HUGE_VAL};
    const auto written_so = [&](ir::Expr x, ir::Exprs given) {
      if (!ends.lower || !ends.upper) {
        given.erase(given.end() - (ends.lower ? 1 : 2));
      }
      return ir::truncated(law(), ends).log_density(x, given);
    };
    const Generated within = generate(written_so, {trial}, law().is_discrete())[0];
    SCOPED_TRACE("within");
    expect_digits(within.log, part.log_density, near.log_density, trial);
    expect_means_and_draws(trial, part);
  }
}

/// The mean on an open side, which the reference cannot follow, makes up the whole one.
TEST_P(ExtremeTails, HasItsMeanOnEitherSideOfABound) {
  const ir::Distribution& cut = ir::truncated(law(), {true, true});
  const ir::Formula log_mass(law().arguments.size() + 2, [](ir::Expr, const ir::Exprs& a) {
    return law().log_mass({a[a.size() - 2], a.back()}, {a.begin(), a.end() - 2});
  });
  for (int i = 0; i < 100; ++i) {
    const Doubles arguments = extreme_arguments(name(), rng_);
    const double bound = some_value(arguments);
    const double whole = law().mean ? law().mean(arguments.data()) : std::nan("");
    const Trial below{arguments, -HUGE_VAL, bound};
    const Trial above{arguments, law().is_discrete() ? bound + 1 : bound, HUGE_VAL};
    if (std::isnan(whole)) {
      EXPECT_TRUE(std::isnan(cut.mean(above.with_bounds().data()))) << above.text();
    }
    if (!std::isfinite(whole) || (law().is_discrete() && bound > 1e15)) {
      continue;
    }
    double sum = 0;
    double size = 0;
    for (const Doubles& side : {below.with_bounds(), above.with_bounds()}) {
      const double log_share = log_mass(0, side.data());
      const double mean = log_share > -1e4 ? cut.mean(side.data()) : 0;
      const double term = std::exp(log_share + std::log(std::abs(mean)));
      sum += std::copysign(term, mean);
      size += term;
    }
    EXPECT_NEAR(sum, whole, 1e-5 * size) << above.text();
  }
}

/// The whole compiler, on a column and with each argument on the scale that a sampler moves in.
TEST_P(ExtremeLaw, HasItsLikelihoodOfAColumn) {
  std::string source = "data y\ndata n\n";
  std::vector<std::string> written;
  for (std::size_t i = 0; i < law().arguments.size(); ++i) {
    source += is_trials(i) ? "" : fmt::format("p{} ~ flat()\n", i);
    written.push_back(is_trials(i) ? "n" : fmt::format("{}(p{})", inverse_link(i), i));
  }
  source += fmt::format("y ~ {}({})", name(), fmt::join(written, ", "));
  const Rewrites marginalising{passes::rewrite::marginalise};
  for (int column = 0; column < 4; ++column) {
    const Doubles truth = extreme_arguments(name(), rng_);
    Doubles values(7);
    std::string csv = "y,n";
    for (double& value : values) {
      value = some_value(truth, column % 4 == 3 ? 0.3 : 0);
      csv += fmt::format("\n{:.17e},{:.17e}", value, truth[0]);
    }
    Case compiled(source, csv, column % 2 == 0 ? marginalising : all_rewrites());
    Doubles elsewhere = extreme_arguments(name(), rng_);
    elsewhere[0] = is_trials(0) ? truth[0] : elsewhere[0];
    // A minimum that is sampled is rounded, and must stay below the values.
    elsewhere[0] = name() == "pareto" ? truth[0] / 2 : elsewhere[0];
    for (const Doubles& arguments : {truth, elsewhere}) {
      SCOPED_TRACE(csv);
      expect_likelihood(compiled, arguments, values);
    }
  }
}

/// The tails are those that the test above holds against quadrature.
TEST_P(ExtremeTails, DrawsFollowItsTails) {
  const ir::Formula log_lower(law().arguments.size(), [](ir::Expr x, const ir::Exprs& a) {
    return law().log_tail_anywhere(ir::Tail::Lower, x, a);
  });
  for (int trial = 0; trial < 30; ++trial) {
    const Doubles arguments = extreme_arguments(name(), rng_);
    Doubles draws(4000);
    std::ranges::generate(draws, [&] { return law().draw(rng_, arguments.data()); });
    ASSERT_TRUE(std::ranges::all_of(draws, [](double x) {
      return std::isinf(x) || contains(law().support, x);
    })) << fmt::format("{}", arguments);
    std::ranges::sort(draws);
    Doubles marks{1e-200, 1e200};
    for (std::size_t i = 100; i < draws.size(); i += 200) {
      marks.push_back(draws[i]);
    }
    std::erase_if(marks, [](double mark) { return std::isinf(mark); });
    const double count = draws.size();
    const double kolmogorov_bound = 3 / std::sqrt(count);  // at 3e-8
    for (const double mark : marks) {
      const double rounding = 1e-13 * std::abs(mark);
      const double at_most = std::ranges::upper_bound(draws, mark) - draws.begin();
      const bool is_exact = law().is_discrete() && mark < 1e12;
      const auto lower_tail = [&](double side) {
        return std::exp(log_lower(is_exact ? mark : mark + side * rounding, arguments.data()));
      };
      ASSERT_GE(at_most / count, lower_tail(-1) - kolmogorov_bound)
          << fmt::format("{} at {}", arguments, mark);
      ASSERT_LE(at_most / count, lower_tail(1) + kolmogorov_bound)
          << fmt::format("{} at {}", arguments, mark);
    }
  }
}

class ExtremeCount : public ExtremeLaw {};

/// As a hurdle needs it, and a censored count.
TEST_P(ExtremeCount, HasItsUpperTail) {
  for (const int least : {1, 2, 9}) {
    std::vector<Trial> trials;
    std::vector<LogValue> exact;
    for (int i = 0; i < 15; ++i) {
      const Doubles arguments = extreme_arguments(name(), rng_);
      const auto tail =
          least <= most(arguments) ? log_upper_tail(name(), arguments, least) : std::nullopt;
      if (tail) {
        trials.push_back({arguments, static_cast<double>(least), HUGE_VAL});
        exact.push_back(*tail);
      }
    }
    const auto log_mass = [&](ir::Expr x, const ir::Exprs& a) {
      return law().log_mass({literal(x, least), {}}, {a.begin(), a.end() - 2});
    };
    const auto ours = trials.empty() ? std::vector<Generated>() : generate(log_mass, trials, true);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      expect_digits(ours[i].log, exact[i], exact[i], trials[i]);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Multiprecision, ExtremeCount,
                         testing::Values("bernoulli", "bernoulli_logit", "binomial",
                                         "binomial_logit", "poisson", "poisson_log",
                                         "neg_binomial"),
                         [](const auto& instance) { return instance.param; });

INSTANTIATE_TEST_SUITE_P(Multiprecision, ExtremeLaw, testing::ValuesIn(law_names()),
                         [](const auto& instance) { return instance.param; });

std::vector<std::string> names_of_laws_with_tails() {
  std::vector<std::string> names = law_names();
  std::erase(names, "beta_binomial");
  return names;
}

INSTANTIATE_TEST_SUITE_P(Multiprecision, ExtremeTails,
                         testing::ValuesIn(names_of_laws_with_tails()),
                         [](const auto& instance) { return instance.param; });

void expect_same_slopes(const std::string& name, const Doubles& shapes, ir::Tail tail) {
  const ir::Distribution& law = *ir::find_distribution(name);
  const auto slope = [&](bool is_known) {
    return ir::Formula(2, [&](ir::Expr x, const ir::Exprs& a) {
      const ir::Exprs known{literal(x, shapes[0]), literal(x, shapes[1])};
      return x * differentiate(law.log_tail(tail, x, is_known ? known : a), {x})[0];
    });
  };
  const ir::Formula closed = slope(true);
  const ir::Formula general = slope(false);
  for (int power = -40; power <= (name == "beta" ? 20 : 40); ++power) {
    const double x = name == "beta" ? 1 / (1 + std::exp(-power)) : std::exp(power);
    const double expected = general(x, shapes.data());
    EXPECT_NEAR(closed(x, shapes.data()), expected, 1e-6 * (1 + std::abs(expected)))
        << fmt::format("{} {} at {}", name, shapes, x);
  }
}

/// With shapes that are numbers, a tail's slope has a closed form; with others, the one tested
/// above.
TEST(ExtremeLaws, TailsHaveTheSameSlopesWithKnownShapes) {
  for (const std::string name : {"gamma", "inv_gamma", "beta"}) {
    for (const Doubles& shapes : {Doubles{1, 1}, {3, 1}, {0.01, 4}, {25, 9000}}) {
      expect_same_slopes(name, shapes, ir::Tail::Lower);
      expect_same_slopes(name, shapes, ir::Tail::Upper);
    }
  }
}

TEST(ExtremeLaws, AUniformKeepsANarrowWindowOfAWideRange) {
  const Trial trial{{-1e17, 2e17}, 1, 1 + 0x1p-30, 1};
  const ir::Distribution& cut = ir::truncated(*ir::find_distribution("uniform"), {true, true});
  EXPECT_NEAR(generate(cut.log_density, {trial}, false)[0].log.value, 30 * std::log(2), 1e-12);
  EXPECT_EQ(cut.mean(trial.with_bounds().data()), 1 + 0x1p-31);
  Rng rng(1);
  EXPECT_NEAR(cut.draw(rng, trial.with_bounds().data()), 1 + 0x1p-31, 0x1p-31);
}

/// Each row counts in one part only, and must keep its digits however far the others lie.
TEST(ExtremeLaws, AMixtureKeepsModesThatAreFarApart) {
  Case compiled("data y\np ~ flat()\ny ~ mixture(0.5, gamma(exp(p), 1e12), gamma(exp(p), 1e-6))",
                "y\n1e-9\n1.02e-9\n1e9\n0.99e9");
  double exact = 0;
  for (const double y : {1e-9, 1.02e-9, 1e9, 0.99e9}) {
    exact += std::log(0.5) + log_density("gamma", {1000, y < 1 ? 1e12 : 1e-6}, y).value;
  }
  EXPECT_NEAR(compiled.log_density({std::log(1000)}), exact, 1e-9);
}

/// It is sampled as the logarithms of gamma variates.
TEST(ExtremeLaws, ADirichletHasItsDensityGradientAndShares) {
  Case compiled("dim k = a, b, c\np ~ flat()\nshare[k] ~ dirichlet(exp(p))", "");
  Rng rng(5);
  for (int power = -40; power <= 40; power += 4) {
    const double p = power;
    const double a = std::exp(p);
    Doubles position{p};
    double exact = 0;
    double slope = 0;
    double total = 0;
    for (int k = 0; k < 3; ++k) {
      const double x = std::exp(position.emplace_back(std::max(rng.log_gamma(a), -40.0 - k)));
      const LogValue own = log_density("gamma", {a, 1}, x);
      exact += own.value + position.back();
      slope += a * own.slopes[0];
      total += x;
    }
    const double rounding = 1e-14 * (1 + std::sqrt(a));
    EXPECT_NEAR(compiled.log_density(position), exact, 1e-9 + 10 * rounding) << p;
    EXPECT_NEAR(compiled.gradient(position)[0], slope, 1e-9 + rounding * (1 + std::sqrt(a))) << p;
    EXPECT_NEAR(compiled.recover(position, rng).at("share")[2] * total / std::exp(position[3]), 1,
                1e-12);
  }
  const Values shares = compiled.recover({-20, -3e8, -2e8, -2e8 + 1}, rng).at("share");
  EXPECT_NEAR(shares[2], 1 / (1 + std::exp(-1)), 1e-12);
}

/// It is sampled as the log odds of beta variates: of one, for two labels.
TEST(ExtremeLaws, AnLkjHasItsDensityGradientAndCorrelation) {
  Rng rng(6);
  for (int p = -40; p <= 40; p += 10) {
    const double a = std::exp(p);
    Case compiled(fmt::format("dim k = a, b\nrho[k, k] ~ lkj({})", a), "");
    const double unit = std::clamp(rng.beta(a, a), 1e-9, 1 - 1e-9);
    const Doubles position{std::log(unit / (1 - unit))};
    const double rounding = 1e-14 * (1 + std::sqrt(a));
    EXPECT_NEAR(compiled.log_density(position),
                log_density("beta", {a, a}, unit).value + std::log(unit * (1 - unit)),
                1e-9 + rounding)
        << p;
    EXPECT_NEAR(compiled.gradient(position)[0], a * (1 - 2 * unit), rounding * (1 + std::sqrt(a)))
        << p;
    EXPECT_NEAR(compiled.recover(position, rng).at("rho")[1], 2 * unit - 1, 1e-14);
  }
}

TEST(ExtremeLaws, AreAllTheProperOnesButUniform) {
  const std::vector<std::string> exact = law_names();
  for (const std::string& name : ir::distribution_names()) {
    EXPECT_EQ(std::ranges::count(exact, name) == 1,
              ir::find_distribution(name)->draw != nullptr && name != "uniform")
        << name;
  }
}

}  // namespace
}  // namespace cenote::test::exact
