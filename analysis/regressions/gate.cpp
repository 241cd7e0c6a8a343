#include "analysis/regressions/gate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "support/text.h"
#include "table/combine.h"
#include "table/rearrange.h"
#include "workflow/complete_rows.h"

namespace cenote {
namespace {

using Verdict = Gate::Verdict;
using Benchmarks = std::map<std::string, Gate::Benchmark>;

constexpr std::array sides{"old", "new"};

/// With fewer, one that changes is hard to tell from all others changing the other way.
constexpr std::size_t few_benchmarks = 5;

Table stacked_sides(const std::array<Table, 2>& given, const SuiteColumns& columns) {
  std::vector<Table> parts;
  for (std::size_t side = 0; side < given.size(); ++side) {
    // With an origin of its own, since both sides may have one.
    Table& part = parts.emplace_back(fmt::format("the {} side", sides[side]), given[side].places());
    for (const Table taken = columns.taken_from(given[side]);
         const auto& column : taken.columns()) {
      part.add(column);
    }
    part.add(labels_named("version", part.rows(), [&](std::size_t) { return sides[side]; }));
  }
  Table both = stack(parts);
  both.missing = given[0].missing;
  return complete_rows(both, open_model("gate"), {{{"time", columns.time}}});
}

Benchmarks measured_in(const Table& both, const std::string& time) {
  const Levels names = both.levels("benchmark");
  const Numbers times = both.measurements(time);
  std::vector<std::array<std::vector<double>, 2>> runs(names.labels.size());
  for (std::size_t row = 0; row < both.rows(); ++row) {
    runs[names.of_row[row]][both.column("version")[row] == sides[0] ? 0 : 1].push_back(times[row]);
  }
  Benchmarks benchmarks;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& [before, after] = runs[i];
    Gate::Benchmark& own = benchmarks[names.labels[i]];
    own.name = names.labels[i];
    own.verdict = after.empty()    ? Verdict::OnlyOld
                  : before.empty() ? Verdict::OnlyNew
                                   : Verdict::Unchanged;
    for (std::size_t side = 0; side < sides.size(); ++side) {
      own.runs[side] = runs[i][side].size();
      own.medians[side] = own.runs[side] > 0 ? quantile(runs[i][side], 0.5) : NAN;
    }
  }
  return benchmarks;
}

Table rows_on_both_sides(const Table& both, const Benchmarks& benchmarks) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < both.rows(); ++row) {
    if (benchmarks.at(std::string(both.column("benchmark")[row])).verdict == Verdict::Unchanged) {
      rows.push_back(row);
    }
  }
  return select_rows(both, rows);
}

void require_enough(const Benchmarks& benchmarks, const std::array<Table, 2>& given,
                    const GateOptions& options) {
  std::map<Verdict, std::vector<std::string>> names;
  for (const auto& [name, benchmark] : benchmarks) {
    names[benchmark.verdict].push_back(name);
  }
  if (names[Verdict::Unchanged].empty()) {
    throw UserError(
        fmt::format("no benchmark has the same name on both sides: {} has {}, and {} has {}",
                    printable(given[0].origin()), quote_all(names[Verdict::OnlyOld], 3),
                    printable(given[1].origin()), quote_all(names[Verdict::OnlyNew], 3)));
  }
  if (names[Verdict::Unchanged].size() == 1 && !options.is_same_machine && !options.is_exact) {
    throw UserError(fmt::format(
        "{} is the only benchmark on both sides, so a change in it cannot be told from one in the "
        "machine; give {} if both ran on one",
        quote(names[Verdict::Unchanged][0]), option::same_machine.name()));
  }
}

bool has_mostly_repeats(const Benchmarks& benchmarks) {
  const auto with_least = [&](const auto& holds) {
    return std::ranges::count_if(
        benchmarks, [&](const auto& it) { return holds(std::ranges::min(it.second.runs)); });
  };
  return with_least([](std::size_t runs) { return runs > 1; }) >=
         with_least([](std::size_t runs) { return runs == 1; });
}

/// Without repeats, any slow run could be a disturbed one, and no build could fail.
GateOptions trusting_each_run(GateOptions options) {
  constexpr double nearly_always = 1e9;
  options.fit.constants.try_emplace("calm", nearly_always);
  return options;
}

std::vector<std::string> advice_on(const Gate& gate, const SuiteFit& fit, bool has_repeats) {
  constexpr double wide_luck = 0.01;
  const std::size_t compared = fit.levels("benchmark").labels.size();
  std::vector<std::string> warnings;
  if (compared < few_benchmarks && !gate.is_same_machine) {
    warnings.push_back(fmt::format(
        "warning: {} say little of the machine's speed, so a change may pass for the common "
        "shift; give {} if both sides ran on one",
        counted(compared, "benchmark"), option::same_machine.name()));
  }
  if (!has_repeats) {
    warnings.push_back(fmt::format(
        "warning: most benchmarks ran only once on a side, so a disturbed run counts as a change, "
        "and a small change may pass for noise. Repeat each about five times, or give {} for "
        "counts that never vary.",
        option::exact.name()));
  }
  if (std::vector<double> luck = fit.read("between", 0, 1); quantile(luck, 0.5) > wide_luck) {
    warnings.emplace_back(
        "warning: the benchmarks differ far more between the sides than their repeats show. Either "
        "many have changed, or the machine is unsteady; compare two runs of one build to tell.");
  }
  if (2 * gate.count(Verdict::NeedsRuns) > compared) {
    warnings.emplace_back(
        "warning: most benchmarks are too noisy to show a change, and a burst of load may pass for "
        "one. Run more repeats, and let the benchmarks take turns.");
  }
  return warnings;
}

/// Reads a fit of the model `gate`.
class Judge {
 public:
  Judge(const SuiteFit& fit, const GateOptions& options, bool is_often_repeated)
      : fit_(fit),
        options_(options),
        is_often_repeated_(is_often_repeated),
        shift_(difference("shift", 0)) {}

  Gate::Benchmark shift() {
    Gate::Benchmark all{all_benchmarks};
    judge_draws(all, shift_);
    return all;
  }

  void judge(Gate::Benchmark& benchmark, std::size_t number) {
    std::vector<double> changes = difference("level", number);
    if (options_.is_same_machine) {
      math::add_scaled(changes, 1, shift_);
    }
    judge_draws(benchmark, changes);
    if (benchmark.verdict == Verdict::Unchanged && is_too_noisy(benchmark, number)) {
      benchmark.verdict = Verdict::NeedsRuns;
    }
  }

  std::vector<std::string> disputed;

 private:
  std::vector<double> difference(const std::string& name, std::size_t number) const {
    std::vector<double> both = fit_.read(name, sides.size() * number, sides.size());
    std::vector<double> after(both.begin() + std::ssize(both) / 2, both.end());
    math::add_scaled(after, -1, std::span(both).first(after.size()));
    return after;
  }

  void judge_draws(Gate::Benchmark& benchmark, const std::vector<double>& changes) {
    constexpr double worth_more_runs = 0.2;
    const auto share_in = [&](int direction) {
      std::vector<bool> holds(changes.size());
      for (std::size_t i = 0; i < holds.size(); ++i) {
        holds[i] = direction_of(changes[i], options_.threshold) == direction;
      }
      if (fit_.chains_disagree(holds) && std::ranges::count(disputed, benchmark.name) == 0) {
        disputed.push_back(benchmark.name);
      }
      return static_cast<double>(std::ranges::count(holds, true)) / holds.size();
    };
    benchmark.change = Change::of_logarithms(changes);
    benchmark.slower = share_in(1);
    benchmark.faster = share_in(-1);
    benchmark.verdict = benchmark.slower > options_.probability   ? Verdict::Slower
                        : benchmark.faster > options_.probability ? Verdict::Faster
                        : benchmark.slower + benchmark.faster >= worth_more_runs
                            ? Verdict::NeedsRuns
                            : Verdict::Unchanged;
  }

  /// The prior calls a benchmark unchanged even where its runs could not have shown a change. One
  /// needs about four standard errors to be found, and a lone run may pass for a disturbed one.
  bool is_too_noisy(const Gate::Benchmark& benchmark, std::size_t number) const {
    constexpr double errors_to_be_found = 4;
    constexpr double must_be_found = 0.15;
    const auto median_of = [&](const char* name) {
      std::vector<double> draws = fit_.read(name, number, 1);
      return quantile(draws, 0.5);
    };
    const double of_repeats =
        median_of("noise") * std::sqrt(1.0 / benchmark.runs[0] + 1.0 / benchmark.runs[1]);
    const double error = std::hypot(of_repeats, std::numbers::sqrt2 * median_of("luck_sd"));
    return (is_often_repeated_ && std::ranges::min(benchmark.runs) == 1) ||
           errors_to_be_found * error > std::log1p(std::max(must_be_found, 2 * options_.threshold));
  }

  const SuiteFit& fit_;
  const GateOptions& options_;
  bool is_often_repeated_;
  std::vector<double> shift_;
};

/// A repeat that is beyond the threshold from its side's median shows that counts do vary.
void require_exact(const Table& both, const std::string& time, const Benchmarks& benchmarks,
                   double threshold) {
  const Numbers counts = both.measurements(time);
  const Levels names = both.levels("benchmark");
  for (std::size_t row = 0; row < both.rows(); ++row) {
    const Gate::Benchmark& own = benchmarks.at(names.labels[names.of_row[row]]);
    const double median = own.medians[both.column("version")[row] == sides[0] ? 0 : 1];
    if (counts[row] < 0) {
      throw UserError(fmt::format("{}: a count cannot be negative", both.place(row, time)));
    }
    if (std::abs(counts[row] - median) > threshold * std::abs(median)) {
      throw UserError(fmt::format(
          "{}: {} is beyond the threshold from {}, the median of the repeats of {}; {} is for "
          "counts that never vary",
          both.place(row, time), counts[row], median, quote(own.name), option::exact.name()));
    }
  }
}

void judge_exactly(Gate::Benchmark& benchmark, double threshold) {
  const auto [before, after] = benchmark.medians;
  const double change = after == before ? 0 : (after - before) / before;
  benchmark.change = {change, change, change};
  benchmark.slower = change > threshold ? 1 : 0;
  benchmark.faster = change < -threshold ? 1 : 0;
  benchmark.verdict = change > threshold    ? Verdict::Slower
                      : change < -threshold ? Verdict::Faster
                                            : Verdict::Unchanged;
}

std::vector<Gate::Benchmark> worst_first(const Benchmarks& by_name) {
  std::vector<Gate::Benchmark> benchmarks;
  for (const auto& [name, benchmark] : by_name) {
    benchmarks.push_back(benchmark);
  }
  std::ranges::stable_sort(benchmarks, {}, [](const Gate::Benchmark& it) {
    const bool has_changed = it.verdict == Verdict::Slower || it.verdict == Verdict::Faster;
    return std::pair(it.verdict, has_changed             ? -it.change.q50
                                 : std::isnan(it.slower) ? 0
                                                         : -it.slower);
  });
  return benchmarks;
}

Gate exact_gate(const Table& both, const std::string& time, Benchmarks benchmarks,
                double threshold) {
  require_exact(both, time, benchmarks, threshold);
  for (auto& [name, benchmark] : benchmarks) {
    if (benchmark.verdict == Verdict::Unchanged) {
      judge_exactly(benchmark, threshold);
    }
  }
  return {.benchmarks = worst_first(benchmarks),
          .shift = {all_benchmarks, Verdict::Unchanged},
          .threshold = threshold,
          .is_same_machine = true,
          .notes = both.notes,
          .is_exact = true};
}

}  // namespace

std::size_t Gate::count(Verdict verdict) const {
  return std::ranges::count(benchmarks, verdict, &Benchmark::verdict);
}

Gate gate(const Table& before, const Table& after, const GateOptions& options) {
  option::gate_probability.require(options.probability);
  const std::array given{before, after};
  const SuiteColumns columns =
      SuiteColumns::of(given, options, {}, option::bind.with_all({"benchmark", "COLUMN"}));
  const Table both = stacked_sides(given, columns);
  Benchmarks benchmarks = measured_in(both, columns.time);
  require_enough(benchmarks, given, options);
  if (options.is_exact) {
    option::least_change.require(options.threshold);
    return exact_gate(both, columns.time, std::move(benchmarks), options.threshold);
  }

  const bool has_repeats = has_mostly_repeats(benchmarks);
  const SuiteFit fit("gate", rows_on_both_sides(both, benchmarks), columns.time,
                     has_repeats ? options : trusting_each_run(options),
                     {"level", "shift", "noise", "luck_sd", "between"});
  Judge judge(fit, options, has_repeats);
  const std::vector<std::string>& names = fit.levels("benchmark").labels;
  for (std::size_t i = 0; i < names.size(); ++i) {
    judge.judge(benchmarks.at(names[i]), i);
  }
  Gate result{worst_first(benchmarks), judge.shift(), options.threshold, options.is_same_machine,
              both.notes};
  std::ranges::copy(fit.warnings(judge.disputed), std::back_inserter(result.notes));
  std::ranges::copy(advice_on(result, fit, has_repeats), std::back_inserter(result.notes));
  return result;
}

}  // namespace cenote
