#include "analysis/regressions/changes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "analysis/regressions/commit_order.h"
#include "analysis/regressions/find_steps.h"
#include "support/text.h"
#include "table/rearrange.h"
#include "workflow/complete_rows.h"

namespace cenote {
namespace {

/// Each has a level in every draw, and memory in each chain's sparse factor.
constexpr std::size_t most_cells = 1'000'000;

/// A copy under one of the model's names.
void add_as(Table& taken, const char* name, const Table& history, const std::string& column) {
  if (!column.empty()) {
    Column copy = history.at(column);
    copy.name = name;
    copy.names_a_result = false;
    taken.add(std::move(copy));
  }
}

void require_fitting_size(const Table& table, const ChangesOptions& options) {
  const std::size_t commits = table.levels("commit").labels.size();
  const std::size_t benchmarks = table.levels("benchmark").labels.size();
  if (commits < 2) {
    throw UserError(fmt::format("{} has one label in {}, and a step needs two commits",
                                printable(table.origin()), quote(options.order)));
  }
  if (commits * benchmarks > most_cells) {
    throw UserError(fmt::format(
        "{} of {} make more than the limit of {} levels; take the latest commits, or some "
        "benchmarks at a time",
        counted(commits, "commit"), counted(benchmarks, "benchmark"), most_cells));
  }
}

Table table_for_model(const Table& history, const SuiteColumns& columns,
                      const ChangesOptions& options) {
  std::vector<std::string> used = columns.names;
  used.insert(used.end(), {columns.time, options.order});
  if (!options.runner.empty()) {
    used.push_back(options.runner);
  }
  std::ranges::sort(used);
  if (const auto twice = std::ranges::adjacent_find(used); twice != used.end()) {
    throw UserError(quote(*twice) + " is named for two purposes, and can serve only one");
  }
  Table taken = columns.taken_from(history);
  add_as(taken, "commit", history, options.order);
  add_as(taken, "runner", history, options.runner);
  const std::string date = options.date.empty() || !taken.has(options.date)
                               ? options.date
                               : options.date + " (as a date)";
  add_as(taken, date.c_str(), history, options.date);
  taken = complete_rows(taken, open_model("changes"), {{{"time", columns.time}}});
  require_fitting_size(taken, options);
  const std::vector<std::size_t> rows = rows_in_order(taken, date, taken.notes);
  return without_columns(select_rows(taken, rows), {date});
}

std::vector<double> means_of(const std::vector<double>& elements, std::size_t draws) {
  std::vector<double> means(elements.size() / draws);
  for (std::size_t i = 0; i < means.size(); ++i) {
    means[i] = math::mean(std::span(elements).subspan(i * draws, draws));
  }
  return means;
}

/// Reads a fit of the model `changes`.
class HistoryReader {
 public:
  HistoryReader(const SuiteFit& fit, double threshold)
      : fit_(fit),
        threshold_(threshold),
        commits_(fit.levels("commit")),
        runners_(fit.levels("runner")),
        runs_(fit.levels("run")),
        rows_(fit.levels("benchmark").labels.size()),
        common_(fit.read("common", 0, commits_.labels.size())),
        speed_(means("speed", 0, runners_.labels.size())),
        shift_(means("shift", 0, runs_.labels.size())) {
    for (std::size_t row = 0; row < commits_.of_row.size(); ++row) {
      rows_[fit.levels("benchmark").of_row[row]].push_back(row);
    }
    set_unsure_apart();
  }

  /// Nothing is known of it before its first run, or after its last.
  void add_benchmark(Changes& found, std::size_t number) {
    const std::size_t first = commits_.of_row[rows_[number].front()];
    const std::size_t count = commits_.of_row[rows_[number].back()] + 1 - first;
    std::vector<double> levels = fit_.read("level", number * commits_.labels.size() + first, count);
    math::add_scaled(levels, 1, std::span(unsure_).subspan(first * fit_.draws(), levels.size()));
    add_series(found, fit_.levels("benchmark").labels[number], first, std::move(levels));
    found.series.back().runs = runs_of(number, found.series.back().levels);
  }

  void add_common(Changes& found) {
    add_series(found, all_benchmarks, 0, common_);
    const Indices& commit_of_run = fit_.data().factors.at("run").parent_levels[0];
    for (std::size_t run = 0; run < shift_.size(); ++run) {
      const std::size_t commit = commit_of_run[run];
      found.series.back().runs.emplace_back(commit, std::expm1(common_mean_[commit] + shift_[run]));
    }
  }

  std::vector<std::string> disputed;

 private:
  std::vector<double> means(const char* name, std::size_t first, std::size_t count) const {
    return means_of(fit_.read(name, first, count), fit_.draws());
  }

  /// Where about half of the benchmarks step, the draws differ on whether all do and the others
  /// step back. So only a step in all that is nearly sure is listed as one, and any other is each
  /// benchmark's own.
  void set_unsure_apart() {
    constexpr double sure = 0.9;
    const std::size_t draws = fit_.draws();
    std::vector<bool> is_sure(commits_.labels.size());
    for (const StepDraws& step : find_steps(common_, draws, threshold_)) {
      for (std::size_t commit = step.first; commit <= step.last && step.probability() > sure;
           ++commit) {
        is_sure[commit] = true;
      }
    }
    unsure_.resize(common_.size());
    for (std::size_t i = draws; i < common_.size(); ++i) {
      unsure_[i] = unsure_[i - draws] + (is_sure[i / draws] ? 0 : common_[i] - common_[i - draws]);
    }
    math::add_scaled(common_, -1, unsure_);
    common_mean_ = means_of(common_, draws);
  }

  void add_series(Changes& found, const std::string& name, std::size_t first,
                  std::vector<double> levels) {
    const std::size_t draws = fit_.draws();
    for (const StepDraws& step : find_steps(levels, draws, threshold_)) {
      found.steps.push_back({found.series.size(), first + step.likeliest, first + step.first,
                             first + step.last, Change::of_logarithms(step.sizes),
                             step.probability()});
      if (fit_.chains_disagree(step.is_in_draw) && std::ranges::count(disputed, name) == 0) {
        disputed.push_back(name);
      }
    }
    Changes::Series& series = found.series.emplace_back(
        Changes::Series{name, std::vector<double>(common_mean_.size(), NAN)});
    std::vector<double> since(draws);
    for (std::size_t i = 0; i < levels.size() / draws; ++i) {
      math::add_scaled(since, std::span(levels).subspan(i * draws, draws), -1,
                       std::span(levels).first(draws));
      series.levels[first + i] = std::expm1(quantile(since, 0.5));
    }
  }

  /// They are placed so that half lie above the levels.
  std::vector<std::pair<std::size_t, double>> runs_of(std::size_t number,
                                                      const std::vector<double>& levels) const {
    const std::vector<double> affinity = means("affinity", number * speed_.size(), speed_.size());
    std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> repeats;
    for (const std::size_t row : rows_[number]) {
      const std::size_t commit = commits_.of_row[row];
      const std::size_t runner = runners_.of_row[row];
      const std::size_t run = runs_.of_row[row];
      repeats[{commit, run}].push_back(std::log(fit_.times()[row]) - common_mean_[commit] -
                                       speed_[runner] - affinity[runner] - shift_[run]);
    }
    std::vector<std::pair<std::size_t, double>> runs;
    std::vector<double> above;
    for (auto& [place, logs] : repeats) {
      runs.emplace_back(place.first, quantile(logs, 0.5));
      above.push_back(runs.back().second - std::log1p(levels[place.first]));
    }
    const double base = quantile(above, 0.5);
    for (auto& [commit, value] : runs) {
      value = std::expm1(value - base);
    }
    return runs;
  }

  const SuiteFit& fit_;
  double threshold_;
  const Levels& commits_;
  const Levels& runners_;
  const Levels& runs_;
  std::vector<std::vector<std::size_t>> rows_;  // of each benchmark
  // Commit by commit, the draws of what all benchmarks have in common, in two parts.
  std::vector<double> common_;
  std::vector<double> unsure_;
  // Their means.
  std::vector<double> common_mean_;
  std::vector<double> speed_;
  std::vector<double> shift_;
};

/// The longest list of the likeliest whose expected share of false ones is within the rate. None is
/// less likely than not, however sure the others are.
void keep_discoveries(Changes& found) {
  constexpr double worth_naming = 0.25;
  std::vector<Changes::Step>& steps = found.steps;
  std::erase_if(steps, [](const Changes::Step& step) { return step.probability < worth_naming; });
  std::ranges::stable_sort(steps, std::greater<>(), &Changes::Step::probability);
  while (!steps.empty() && (steps.back().probability <= 0.5 ||
                            found.expected_false() > found.false_discovery_rate * steps.size())) {
    found.doubtful.push_back(steps.back());
    steps.pop_back();
  }
  std::ranges::stable_sort(found.doubtful, std::greater<>(), &Changes::Step::likeliest);
  std::ranges::stable_sort(steps, {}, [](const Changes::Step& step) {
    return std::pair(step.likeliest, -step.change.q50);
  });
}

void warn_of_passing_runners(Changes& found, const SuiteFit& fit) {
  if (const std::size_t runners = fit.levels("runner").labels.size();
      runners > 2 && 2 * runners > fit.levels("run").labels.size()) {
    found.notes.push_back(
        fmt::format("warning: few of the {} runners ran two commits, so a step may pass for a new "
                    "runner; name a "
                    "column of their kinds with {}, or leave it out",
                    runners, option::runner.name()));
  }
}

}  // namespace

double Changes::expected_false() const {
  return std::accumulate(steps.begin(), steps.end(), 0.0,
                         [](double sum, const Step& step) { return sum + 1 - step.probability; });
}

Changes changes(const Table& history, const ChangesOptions& options) {
  option::false_discoveries.require(options.false_discovery_rate);
  const SuiteColumns columns =
      SuiteColumns::of({&history, 1}, options, {options.order, options.runner, options.date},
                       option::series.with("COLUMN"));
  const Table table = table_for_model(history, columns, options);
  const SuiteFit fit("changes", table, columns.time, options,
                     {"level", "common", "speed", "affinity", "shift"});
  Changes found{.commits = fit.levels("commit").labels,
                .threshold = options.threshold,
                .false_discovery_rate = options.false_discovery_rate,
                .notes = table.notes};
  HistoryReader reader(fit, options.threshold);
  for (std::size_t i = 0; i < fit.levels("benchmark").labels.size(); ++i) {
    reader.add_benchmark(found, i);
  }
  reader.add_common(found);
  keep_discoveries(found);
  warn_of_passing_runners(found, fit);
  std::ranges::copy(fit.warnings(reader.disputed), std::back_inserter(found.notes));
  return found;
}

}  // namespace cenote
