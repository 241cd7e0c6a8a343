#pragma once

#include <array>

#include "analysis/evaluation/evaluation.h"
#include "analysis/evaluation/learner.h"
#include "analysis/evaluation/score_store.h"
#include "analysis/evaluation/splits.h"

namespace cenote {

struct EvaluateOptions {
  /// Training rows of each setting, for each option. Infinity takes all, and needs a `test` table.
  std::vector<double> alphas{0.125, 0.25, 0.5, 0.75, 1, 2, 3};
  std::size_t repetitions = 30;
  const Table* test = nullptr;
  /// This process runs the fits whose number leaves the remainder `shard` over `shards`.
  std::size_t shard = 0;
  std::size_t shards = 1;
  std::filesystem::path scores = "cenote-scores";
  /// Its threads run fits side by side, and its progress counts fits. Scores need few draws.
  FitOptions fit{.chains = 2, .draws = 500, .seed = 1};

  void validate() const;
};

/// "1/2,1,all".
std::vector<double> read_alphas(std::string_view list);

/// HyPerf's experiment: learners are fitted to the same few rows of each setting, again and again,
/// and scored on rows that no fit has seen. A setting is a combination of the learners' factors.
class Experiment {
 public:
  Experiment(const std::vector<Learner>& learners, const Table& table, EvaluateOptions options);

  const EvaluateOptions& options() const { return options_; }
  /// They have no test rows if those are another table's.
  const Splits& splits() const { return splits_; }

  /// Runs this shard's fits that have no score yet, and reports all the scores that there are.
  Evaluation run() const;

  // The steps of `run`, for a caller that spreads the fits over processes.

  struct Task {
    std::size_t learner;
    double alpha;
    std::size_t repetition;
    Outcome outcome;
    /// The release that made the score, if that was an earlier one.
    std::string_view earlier_release;
  };

  std::vector<Task> tasks() const;
  /// Gives the tasks their kept scores. Returns the numbers of this shard's that have none.
  std::vector<std::size_t> recall(std::vector<Task>& tasks) const;
  Outcome perform(const Task& task, FitOptions options) const;
  void keep(const Task& task) const;
  Evaluation summarise(const std::vector<Task>& tasks) const;

 private:
  std::string key_of(const Task& task, std::string_view release, std::size_t spelling = 0) const;
  void recall(Task& task, const ScoreStore& store) const;
  std::vector<std::string> note_earlier_scores(const std::vector<Task>& tasks) const;
  std::vector<std::string> describe() const;

  const Table& table_;
  EvaluateOptions options_;
  std::uint64_t seed_;
  std::vector<BoundLearner> learners_;
  Splits splits_;
  std::string common_key_;
  std::vector<std::array<std::string, 2>> learner_keys_;  // in both spellings
};

}  // namespace cenote
