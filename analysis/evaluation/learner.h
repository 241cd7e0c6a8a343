#pragma once

#include "analysis/evaluation/score.h"
#include "workflow/fit.h"

namespace cenote {

/// A Pool model, or a baseline, that is fitted to some rows of a table and scored on others.
struct Learner {
  enum class Kind { Bayesian, LassoBySetting, LassoPooled };

  /// `name` is a standard model's, a file's, `lasso_no_pooling` or `lasso_complete_pooling`. A
  /// baseline passes over the `overrides`.
  static Learner named(const std::string& name, const std::vector<std::string>& overrides = {});

  static bool is_baseline(const std::string& name);
  static Learner of(const std::string& name, Model model);

  std::string name;
  Kind kind;
  Model model;  // of a baseline, it says which columns are read and how they are scaled
  BindOptions binding;
  ConstantValues constants;
};

/// Gives each learner the columns and constants whose names its model has. A name that none has
/// goes to all, to be refused.
void share_out(std::vector<Learner>& learners, const BindOptions& binding,
               const ConstantValues& constants);

/// The rows that all of them can read, under the table's policy for missing cells.
Table complete_rows(Table table, const std::vector<Learner>& learners);

/// Likewise those on which they are scored, after learning from `training`.
Table complete_test_rows(Table test, const std::vector<Learner>& learners, const Table& training);

/// A learner with what it may learn from the whole table: its predictors' ranges and redundancy.
class BoundLearner {
 public:
  BoundLearner(Learner learner, const Table& table);

  const Learner& learner() const { return learner_; }
  const ModelData& whole() const { return whole_; }
  const std::string& response_column() const;

  /// To those rows, for as long as it lives in `scratch`. The learner must be Bayesian.
  SampledFit fit(const std::vector<std::size_t>& rows, FitOptions options,
                 const std::filesystem::path& scratch) const;

  /// The rows must hold every level of every factor. Only their responses are learned from.
  Score fit_and_score(const std::vector<std::size_t>& rows, const Table& test,
                      const FitOptions& options, const std::filesystem::path& scratch) const;

 private:
  ModelData training_data(const Table& sample, const std::vector<std::size_t>& rows) const;
  Score score_lasso(const ModelData& data, const Table& test, std::uint64_t seed) const;

  Learner learner_;
  const Table& table_;
  ModelData whole_;
};

}  // namespace cenote
