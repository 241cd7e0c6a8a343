#include "analysis/evaluation/evaluate.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/options.h"
#include "support/text.h"
#include "support/version.h"
#include "table/rearrange.h"
#include "workflow/fitting/many_fits.h"
#include "workflow/models.h"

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

/// Release 0.1.0 left this to fmt, whose version 9 does not quote the columns. Scores are stored
/// under the quoted spelling, and found under either.
std::string describe_columns(const ColumnsByName& columns, bool are_quoted) {
  std::vector<std::string> entries;
  for (const auto& [name, own] : columns) {
    entries.push_back(are_quoted ? fmt::format("{:?}: {}", name, own)
                                 : fmt::format("{:?}: [{}]", name, fmt::join(own, ", ")));
  }
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

std::string describe_learner(const BoundLearner& bound, const Table& table, bool are_quoted) {
  const Learner& learner = bound.learner();
  const auto& left_out = bound.whole().exclusive_pairs;
  return fingerprint(fmt::format(
      "{} {} {} {}{}", static_cast<int>(learner.kind), learner.model.source,
      constants_of(learner.model, learner.constants),
      describe_columns(resolve_columns(learner.model, table, learner.binding), are_quoted),
      left_out.empty() ? "" : fmt::format(" without {}", left_out)));
}

std::string describe_sampler(const FitOptions& fit) {
  return fmt::format(
      "chains {} draws {} warmup {} target {} depth {} without {}{}", fit.chains,
      fit.draws.value_or(0), fit.sampler.warmup, fit.sampler.target_acceptance.value_or(0),
      fit.sampler.max_depth, fmt::join(rewrites_named(fit.disabled_rewrites), ","),
      fit.method ? " method " + option::inference.name_at(static_cast<std::size_t>(*fit.method))
                 : "");
}

std::string without_severity(const std::string& message) {
  constexpr std::string_view prefix = "error: ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

void require_alphas(const std::vector<double>& alphas, std::string_view as_given) {
  const auto is_sound = [&](double alpha) {
    return alpha > 0 && std::ranges::count(alphas, alpha) == 1;
  };
  if (alphas.empty() || !std::ranges::all_of(alphas, is_sound)) {
    throw option::alpha.refusal(
        "different positive numbers or 'all', as in " + option::alpha.with_all({"0.5", "1", "3"}),
        as_given);
  }
}

}  // namespace

void EvaluateOptions::validate() const {
  require_alphas(alphas, fmt::format("{}", fmt::join(alphas, ",")));
  option::repetitions.require(repetitions);
  if (shard >= shards) {
    throw option::shard.refusal(fmt::format("a number below {}", shards), std::to_string(shard));
  }
  fit.validate();
}

std::vector<double> read_alphas(std::string_view list) {
  std::vector<double> alphas;
  for (const std::string& text : split(list, ',')) {
    alphas.push_back(text == "all" ? unbounded : option::alpha.parse(text).value_or(0));
  }
  require_alphas(alphas, list);
  return alphas;
}

Experiment::Experiment(const std::vector<Learner>& learners, const Table& table,
                       EvaluateOptions options)
    : table_(table), options_(std::move(options)), seed_(options_.fit.seed.value_or(1)) {
  options_.validate();
  if (learners.empty()) {
    throw UserError("an evaluation needs a model");
  }
  std::set<std::string> factors;
  for (const Learner& learner : learners) {
    const BoundLearner& bound = learners_.emplace_back(learner, table);
    learner_keys_.push_back(
        {describe_learner(bound, table, true), describe_learner(bound, table, false)});
    if (bound.response_column() != learners_[0].response_column()) {
      throw UserError(
          fmt::format("{} predicts {} and {} predicts {}, so their errors do not compare; a model "
                      "is scored on its first response",
                      quote(learners[0].name), quote(learners_[0].response_column()),
                      quote(learner.name), quote(bound.response_column())));
    }
    for (const auto& [name, factor] : bound.whole().factors) {
      if (!factor.column.empty()) {
        factors.insert(factor.column);
      }
    }
    if (options_.test != nullptr) {
      options_.test->measurements(bound.response_column());  // throws if it cannot be read
    }
  }
  const double held_back = options_.test != nullptr
                               ? std::numeric_limits<double>::infinity()
                               : std::max(alpha_held_back, std::ranges::max(options_.alphas));
  splits_ = Splits(partition_by(table, {factors.begin(), factors.end()}),
                   count_options(learners_[0]), held_back, seed_);
  if (options_.test == nullptr && splits_.at(0, held_back).test.empty()) {
    throw UserError(
        fmt::format("no row of {} is left to test on, since each setting holds back {} for "
                    "training; measure more, or name the test rows with {}",
                    printable(table.origin()), counted(splits_.rows_held_back(), "row"),
                    option::test.with("FILE")));
  }
  common_key_ = fmt::format("table {} settings {} test {} seed {} {}", fingerprint(table),
                            fingerprint(fmt::format("{}", factors)),
                            options_.test != nullptr ? fingerprint(*options_.test)
                                                     : std::to_string(splits_.rows_held_back()),
                            seed_, describe_sampler(options_.fit));
}

std::string Experiment::key_of(const Task& task, std::string_view release,
                               std::size_t spelling) const {
  return fmt::format("cenote {} {} model {} rows {} repetition {}", release, common_key_,
                     learner_keys_[task.learner][spelling], splits_.rows_a_setting(task.alpha),
                     task.repetition + 1);
}

std::vector<Experiment::Task> Experiment::tasks() const {
  const std::size_t cells = learners_.size() * options_.alphas.size();
  std::vector<Task> all(options_.repetitions * cells);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = {i % learners_.size(), options_.alphas[i % cells / learners_.size()], i / cells};
  }
  return all;
}

void Experiment::recall(Task& task, const ScoreStore& store) const {
  task.outcome.score = store.find(key_of(task, version));
  for (const std::string_view release : earlier_releases) {
    for (const std::size_t spelling : {0, 1}) {
      if (!task.outcome.score) {
        task.outcome.score = store.find(key_of(task, release, spelling));
        task.earlier_release = task.outcome.score ? release : "";
      }
    }
  }
}

std::vector<std::string> Experiment::note_earlier_scores(const std::vector<Task>& tasks) const {
  std::vector<std::string> notes;
  for (const std::string_view release : earlier_releases) {
    if (const auto count = std::ranges::count(tasks, release, &Task::earlier_release); count > 0) {
      notes.push_back(
          fmt::format("note: release {} made {} of the {} scores. To make them anew, name another "
                      "folder with {}.",
                      release, count, tasks.size(), option::scores.name()));
    }
  }
  return notes;
}

std::vector<std::size_t> Experiment::recall(std::vector<Task>& tasks) const {
  const ScoreStore store(options_.scores);
  const std::size_t cells = learners_.size() * options_.alphas.size();
  std::vector<std::size_t> ours;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    Task& task = tasks[i];
    recall(task, store);
    // Each shard gets every cell in turn, so that none has all the dear ones.
    const std::size_t number = task.repetition * cells + (i + task.repetition) % cells;
    if (!task.outcome.score && number % options_.shards == options_.shard) {
      ours.push_back(i);
    }
  }
  return ours;
}

Outcome Experiment::perform(const Task& task, FitOptions options) const {
  const Split split = splits_.at(task.repetition, task.alpha);
  const Table own_test = select_rows(table_, split.test);
  options.seed = seed_ + task.repetition;
  try {
    return {learners_[task.learner].fit_and_score(
        split.training, options_.test != nullptr ? *options_.test : own_test, options,
        std::filesystem::temp_directory_path())};
  } catch (const UserError& error) {
    return {std::nullopt, without_severity(error.what())};
  }
}

void Experiment::keep(const Task& task) const {
  if (task.outcome.score) {
    ScoreStore(options_.scores).keep(key_of(task, version), *task.outcome.score);
  }
}

Evaluation Experiment::run() const {
  std::vector<Task> all = tasks();
  const std::vector<std::size_t> ours = recall(all);
  run_side_by_side(ours.size(), options_.fit, [&](std::size_t i, const FitOptions& own) {
    Task& task = all[ours[i]];
    task.outcome = perform(task, own);
    keep(task);
  });
  return summarise(all);
}

Evaluation Experiment::summarise(const std::vector<Task>& tasks) const {
  Evaluation result{.notes = describe()};
  std::ranges::copy(note_earlier_scores(tasks), std::back_inserter(result.notes));
  for (std::size_t learner = 0; learner < learners_.size(); ++learner) {
    for (const double alpha : options_.alphas) {
      std::vector<Outcome> repetitions;
      for (const Task& task : tasks) {
        if (task.learner == learner && task.alpha == alpha) {
          repetitions.push_back(task.outcome);
        }
      }
      result.add(learners_[learner].learner().name, alpha, splits_.rows_a_setting(alpha),
                 repetitions);
    }
  }
  if (const std::size_t left = tasks.size() - result.scored - result.refused; left > 0) {
    result.notes.push_back(
        fmt::format("note: {} of {} fits belong to other shards and have no score yet. When all "
                    "are done, run this without {}.",
                    left, tasks.size(), option::shard.name()));
  }
  return result;
}

std::vector<std::string> Experiment::describe() const {
  const double largest = std::ranges::max(options_.alphas);
  const Split split = splits_.at(0, largest);
  const std::size_t tested = options_.test != nullptr ? options_.test->rows() : split.test.size();
  std::vector<std::string> lines{fmt::format("{}, {}, {}.", counted(splits_.options(), "option"),
                                             counted(splits_.settings(), "setting"),
                                             counted(tested, "test row"))};
  std::ranges::copy(learners_[0].whole().warnings, std::back_inserter(lines));
  for (const BoundLearner& bound : learners_) {
    if (bound.learner().kind == Learner::Kind::Bayesian) {
      note_if_approximate(bound.learner().model, options_.fit, quote(bound.learner().name), lines);
    }
    if (count_options(bound) == splits_.options()) {
      continue;
    }
    lines.push_back(fmt::format("warning: {} has {}; alpha counts those of the first model",
                                printable(bound.learner().name),
                                counted(count_options(bound), "option")));
  }
  const std::size_t asked_for = splits_.rows_a_setting(largest);
  if (std::isfinite(largest) && split.training.size() < asked_for * splits_.settings()) {
    lines.push_back(
        fmt::format("warning: some settings have fewer than the {} rows that alpha {:g} asks for, "
                    "and give all that they have",
                    asked_for, largest));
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
