// Generated densities, tails and gradients, and draws and means, where arguments are extreme.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "cenote/compiler/autodiff/differentiate.h"
#include "cenote/compiler/codegen/executable.h"
#include "cenote/compiler/ir/build.h"
#include "cenote/compiler/ir/distributions.h"
#include "cenote/compiler/ir/evaluate.h"
#include "exact_laws.h"

namespace cenote::test::exact {
namespace {

int scaled(int n) { return n * (getenv("MORE") ? atoi(getenv("MORE")) : 1); }
int seed_of(int n) { return n + (getenv("SEED") ? atoi(getenv("SEED")) : 0); }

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
  const ir::Expr result = spread(build(x, {inputs.begin(), inputs.end() - 1}), rows);
  const ir::Exprs slopes = differentiate(sum(rows, result), inputs);
  ir::Exprs results = slopes;
  results.push_back(result);
  Machine machine(
      std::make_shared<const Executable>(graph, std::vector<ir::Exprs>{results}, inputs), {});
  for (std::size_t row = 0; row < trials.size(); ++row) {
    Doubles given = trials[row].with_bounds();
    given.push_back(trials[row].x);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      machine[inputs[i]][row] = given[i];
    }
  }
  machine.run(0);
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

  static double most(const Doubles& arguments) {
    const bool ends_at_one = law().support == ir::Range::Binary || name() == "beta";
    return ends_at_one ? 1 : is_trials(0) ? arguments[0] : HUGE_VAL;
  }

  /// A draw, or any value of the support, however unlikely.
  double some_value(const Doubles& arguments) {
    for (double x = law().draw(rng_, arguments.data());;) {
      if (rng_.uniform() < 0.3 || (std::abs(std::log(std::abs(x))) > 90 && !law().is_discrete())) {
        x = std::exp((rng_.uniform() < 0.5 ? 4 : 40) * (2 * rng_.uniform() - 1));
        x = law().is_discrete()                            ? std::floor(x)
            : law().is_unbounded() && rng_.uniform() < 0.5 ? -x
                                                           : x;
      }
      if (law().is_discrete() ? x <= most(arguments) : x < most(arguments) * (1 - 1e-9)) {
        return x;
      }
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
    trial.lower = std::min(one, other);
    trial.upper = std::max(one, other);
    const double share = std::exp(-10 * rng_.uniform());
    trial.x = std::lerp(trial.lower, trial.upper, rng_.uniform() < 0.5 ? share : 1 - share);
    // The reference cannot follow a tail that has most of its mass beyond all doubles.
    const bool may_be_open = name() != "student_t" || trial.arguments[0] > 0.5;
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
      const double unit = law().arguments[i].range == ir::Range::Probability
                              ? argument * (1 - argument)
                          : law().arguments[i].range != ir::Range::Real ? argument
                          : law().is_discrete()                         ? 1
                                                                        : trial.arguments.back();
      const double slope = exact.slopes[i] * unit;
      EXPECT_NEAR(ours.slopes[i] * unit, slope,
                  1e-6 * (1 + std::abs(slope)) + 1e-12 * size + noise +
                      std::abs(near.slopes[i] * unit - slope))
          << "slope " << i << " of " << trial.text();
    }
  }

  static Part part_of(const Trial& trial) {
    return between(name(), trial.arguments, trial.lower, trial.upper, trial.x);
  }

  void expect_means_and_draws(const Trial& trial, const Part& part);

  Rng rng_{static_cast<std::uint64_t>(seed_of(11))};
};

TEST_P(ExtremeLaw, HasItsDensityAndGradient) {
  // Counts that are all small take another form.
  for (const double largest_count : {1e6, HUGE_VAL}) {
    std::vector<Trial> trials;
    while (std::ssize(trials) < scaled(40)) {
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

void ExtremeLaw::expect_means_and_draws(const Trial& trial, const Part& part) {
  const ir::Distribution& cut = ir::truncated(law(), {true, true});
  const Doubles given = trial.with_bounds();
  const bool is_bounded =
      std::isfinite(trial.upper) && (std::isfinite(trial.lower) || !law().is_unbounded());
  if (!is_bounded) {
    return;
  }
  const double mean = part.average(std::identity());
  const double spread = part.average([&](double x) { return std::abs(x - mean); });
  EXPECT_NEAR(cut.mean(given.data()), mean, 1e-5 * spread + 1e-5 * std::abs(mean) + 1e-150)
      << trial.text();

  const double t = 20 / std::max(std::abs(trial.upper), std::max(-trial.lower, 1e-30));
  if (std::isfinite(trial.lower) || !law().is_unbounded()) {
    const double rate = std::isfinite(trial.lower) ? t : 20 / std::max(trial.upper, 1e-30);
    EXPECT_NEAR(cut.log_mean_exp(given.data(), rate),
                part.log_average([&](double x) { return rate * x; }), 1e-5)
        << "exp of " << trial.text();
  }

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

TEST_P(ExtremeLaw, HasItsMassDensityMeanAndDrawsBetweenBounds) {
  std::vector<Trial> trials(scaled(6));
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
    const Generated within =
        generate(ir::truncated(law(), {true, true}).log_density, {trial}, law().is_discrete())[0];
    SCOPED_TRACE("within");
    expect_digits(within.log, part.log_density, near.log_density, trial);
    expect_means_and_draws(trial, part);
  }
}

/// The tails are those that the test above holds against quadrature.
TEST_P(ExtremeLaw, DrawsFollowItsTails) {
  const ir::Formula log_lower(law().arguments.size(), [](ir::Expr x, const ir::Exprs& a) {
    return law().log_tail_anywhere(ir::Tail::Lower, x, a);
  });
  for (int trial = 0; trial < scaled(30); ++trial) {
    const Doubles arguments = extreme_arguments(name(), rng_);
    Doubles draws(4000);
    std::ranges::generate(draws, [&] { return law().draw(rng_, arguments.data()); });
    ASSERT_TRUE(std::ranges::all_of(draws, [](double x) {
      return std::isinf(x) || contains(law().support, x);
    })) << fmt::format("{}", arguments);
    std::ranges::sort(draws);
    Doubles marks{1e-300, 1e300};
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

INSTANTIATE_TEST_SUITE_P(Multiprecision, ExtremeLaw, testing::ValuesIn(law_names()),
                         [](const auto& instance) { return instance.param; });

TEST(ExtremeLaws, AreAllTheProperOnesButUniform) {
  const std::vector<std::string> exact = law_names();
  for (const std::string& name : ir::distribution_names()) {
    EXPECT_EQ(std::ranges::count(exact, name) == 1,
              ir::find_distribution(name)->is_proper() && name != "uniform")
        << name;
  }
}

}  // namespace
}  // namespace cenote::test::exact
