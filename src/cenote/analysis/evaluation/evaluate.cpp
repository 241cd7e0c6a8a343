#include "cenote/analysis/evaluation/evaluate.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cenote/support/moments.h"
#include "cenote/support/parallel.h"
#include "cenote/support/text.h"
#include "cenote/support/version.h"
#include "cenote/table/rearrange.h"
#include "cenote/workflow/models.h"

namespace cenote {
namespace {

/// The test rows lie outside the training set of this alpha, whichever smaller ones are asked for.
constexpr double alpha_held_back = 3;

std::size_t count_options(const BoundLearner& bound) {
  std::size_t count = 0;
  for (const auto& [name, columns] : bound.whole().columns) {
    const Model& model = bound.learner().model;
    count += model.is_response(name) || !model.at(name).is_per_row() ? 0 : columns.size();
  }
  return std::max<std::size_t>(1, count);
}

std::string describe_learner(const BoundLearner& bound, const Table& table) {
  const Learner& learner = bound.learner();
  return fingerprint(fmt::format("{} {} {} {}", static_cast<int>(learner.kind),
                                 learner.model.source,
                                 constants_of(learner.model, learner.constants),
                                 resolve_columns(learner.model, table, learner.binding)));
}

std::string describe_sampler(const FitOptions& fit) {
  return fmt::format("chains {} draws {} warmup {} target {} depth {} without {}", fit.chains,
                     fit.draws.value_or(0), fit.sampler.warmup,
                     fit.sampler.target_acceptance.value_or(0), fit.sampler.max_depth,
                     fmt::join(fit.disabled_rewrites, ","));
}

std::string without_severity(const std::string& message) {
  constexpr std::string_view prefix = "error: ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

}  // namespace

Experiment::Experiment(const std::vector<Learner>& learners, const Table& table,
                       EvaluateOptions options)
    : table_(table), options_(std::move(options)), seed_(options_.fit.seed.value_or(1)) {
  if (learners.empty() || options_.alphas.empty() || options_.shard >= options_.shards) {
    throw UserError("an evaluation needs a model, an alpha and a shard that exists");
  }
  std::set<std::string> factors;
  for (const Learner& learner : learners) {
    const BoundLearner& bound = learners_.emplace_back(learner, table);
    learner_keys_.push_back(describe_learner(bound, table));
    for (const auto& [name, factor] : bound.whole().factors) {
      factors.insert(factor.column);
    }
    if (options_.test != nullptr) {
      options_.test->numbers(bound.response_column());  // throws if it cannot be read
    }
  }
  settings_ = partition_by(table, {factors.begin(), factors.end()});
  option_count_ = count_options(learners_[0]);
  if (options_.test == nullptr) {
    held_back_ = rows_a_setting(std::max(alpha_held_back, std::ranges::max(options_.alphas)));
    if (test_rows(0).empty()) {
      throw UserError(
          fmt::format("no row of {} is left to test on, since each setting holds back {} for "
                      "training; measure more, or name the test rows with --test FILE",
                      printable(table.origin()), counted(held_back_, "row")));
    }
  }
  common_key_ = fmt::format(
      "cenote {} table {} settings {} test {} seed {} {}", version, fingerprint(table),
      fingerprint(fmt::format("{}", factors)),
      options_.test != nullptr ? fingerprint(*options_.test) : std::to_string(held_back_), seed_,
      describe_sampler(options_.fit));
}

std::size_t Experiment::rows_a_setting(double alpha) const {
  constexpr double rounding = 1e-9;  // a third of three options is one row
  return static_cast<std::size_t>(
      std::clamp(alpha * option_count_ + rounding, 1.0, static_cast<double>(table_.rows())));
}

std::vector<std::size_t> Experiment::training_rows(std::size_t repetition, double alpha) const {
  return split(repetition).first(rows_a_setting(alpha));
}

std::vector<std::size_t> Experiment::test_rows(std::size_t repetition) const {
  return options_.test != nullptr ? std::vector<std::size_t>()
                                  : split(repetition).after(held_back_);
}

std::string Experiment::key_of(const Task& task) const {
  return fmt::format("{} model {} rows {} repetition {}", common_key_, learner_keys_[task.learner],
                     rows_a_setting(task.alpha), task.repetition + 1);
}

void Experiment::perform(Task& task, const FitOptions& options, const ScoreStore& store) const {
  const Table own_test = select_rows(table_, test_rows(task.repetition));
  try {
    task.score = learners_[task.learner].fit_and_score(
        training_rows(task.repetition, task.alpha),
        options_.test != nullptr ? *options_.test : own_test, options, options_.scores);
  } catch (const UserError& error) {
    task.failure = without_severity(error.what());
    return;
  }
  store.keep(key_of(task), *task.score);
}

Evaluation Experiment::run() const {
  const ScoreStore store(options_.scores);
  std::vector<Task> tasks;
  std::vector<std::size_t> ours;
  const std::size_t cells = learners_.size() * options_.alphas.size();
  for (std::size_t repetition = 0; repetition < options_.repetitions; ++repetition) {
    for (std::size_t cell = 0; cell < cells; ++cell) {
      Task& task = tasks.emplace_back(
          Task{cell % learners_.size(), options_.alphas[cell / learners_.size()], repetition});
      task.score = store.find(key_of(task));
      // Each shard gets every cell in turn, so that none has all the dear ones.
      const std::size_t number = repetition * cells + (cell + repetition) % cells;
      if (!task.score && number % options_.shards == options_.shard) {
        ours.push_back(tasks.size() - 1);
      }
    }
  }
  std::atomic<std::size_t> done = 0;
  const auto show_progress = [&](const Progress& of_fit) {
    if (options_.fit.on_progress) {
      options_.fit.on_progress({done, ours.size(), of_fit.divergences});
    }
  };
  parallel_for(ours.size(), options_.fit.threads.value_or(available_threads()), [&](std::size_t i) {
    FitOptions options = options_.fit;
    options.threads = 1;
    options.seed = seed_ + tasks[ours[i]].repetition;
    options.on_progress = show_progress;
    perform(tasks[ours[i]], options, store);
    ++done;
    show_progress({});
  });

  Evaluation result{.notes = describe()};
  for (std::size_t learner = 0; learner < learners_.size(); ++learner) {
    for (const double alpha : options_.alphas) {
      summarise(tasks, learner, alpha, result);
    }
  }
  if (const auto left = std::ranges::count_if(
          tasks, [](const Task& task) { return !task.score && task.failure.empty(); });
      left > 0) {
    result.notes.push_back(
        fmt::format("note: {} of {} fits belong to other shards and have no score yet. When all "
                    "are done, run this without --shard.",
                    left, tasks.size()));
  }
  return result;
}

void Experiment::summarise(const std::vector<Task>& tasks, std::size_t learner, double alpha,
                           Evaluation& result) const {
  Moments pmape;
  Moments mape;
  Moments coverage;
  std::vector<std::string> failures;
  std::size_t unconverged = 0;
  for (const Task& task : tasks) {
    if (task.learner != learner || task.alpha != alpha) {
      continue;
    }
    if (task.score) {
      pmape.add(task.score->pmape);
      mape.add(task.score->mape);
      coverage.add(task.score->coverage90);
      unconverged += task.score->has_converged ? 0 : 1;
    } else if (!task.failure.empty()) {
      failures.push_back(task.failure);
    }
  }
  const auto mean = [](const Moments& of) { return of.count() > 0 ? of.mean() : std::nan(""); };
  const std::string& name = learners_[learner].learner().name;
  result.cells.push_back(
      {name, alpha, mean(pmape),
       pmape.count() > 1 ? std::sqrt(pmape.variance() / pmape.count()) : std::nan(""), mean(mape),
       mean(coverage)});
  const std::string cell = fmt::format("{} at alpha {:g} ({} a setting)", printable(name), alpha,
                                       counted(rows_a_setting(alpha), "row"));
  if (!failures.empty()) {
    result.notes.push_back(fmt::format("warning: {} has no score in {} of {} repetitions: {}", cell,
                                       failures.size(), options_.repetitions, failures[0]));
  }
  if (unconverged > 0) {
    result.notes.push_back(
        fmt::format("warning: {}: the chains disagree in {} of {} fits; try more --draws", cell,
                    unconverged, pmape.count()));
  }
}

std::vector<std::string> Experiment::describe() const {
  const std::size_t tested = options_.test != nullptr ? options_.test->rows() : test_rows(0).size();
  std::vector<std::string> lines{fmt::format("{}, {}, {}.", counted(option_count_, "option"),
                                             counted(settings_.first_row.size(), "setting"),
                                             counted(tested, "test row"))};
  const double largest = std::ranges::max(options_.alphas);
  if (std::isfinite(largest) &&
      training_rows(0, largest).size() < rows_a_setting(largest) * settings_.first_row.size()) {
    lines.push_back(
        fmt::format("warning: some settings have fewer than the {} rows that alpha {:g} asks for, "
                    "and give all that they have",
                    rows_a_setting(largest), largest));
  }
  const Vector y = (options_.test != nullptr ? *options_.test : table_)
                       .numbers(learners_[0].response_column())
                       .to_vector();
  if (std::ranges::count(y, 0.0) > 0) {
    lines.emplace_back(
        "warning: rows whose response is 0 have no relative error, and count in coverage90 alone");
  }
  return lines;
}

}  // namespace cenote
