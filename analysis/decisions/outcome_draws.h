#pragma once

#include "measure/condition.h"
#include "workflow/predict/predict.h"

namespace cenote {

/// Equally many draws of one outcome for each of some rows.
struct OutcomeDraws {
  std::span<const double> of(std::size_t row) const {
    return std::span(values).subspan(row * count, count);
  }
  /// Outcomes with fewer draws than another's repeat theirs.
  double at(std::size_t row, std::size_t draw) const { return values[row * count + draw % count]; }

  std::size_t count = 1;
  std::vector<double> values;
};

/// Several fits of one table, each of whose responses is an outcome under its column's name.
class FittedOutcomes {
 public:
  /// Two responses of one name are a UserError.
  explicit FittedOutcomes(std::vector<const Posterior*> fits);

  const std::vector<std::string>& names() const { return names_; }

  /// Expected values. Those of one fit pair up draw by draw, and those of two are independent.
  OutcomeDraws draws(std::size_t outcome, const Table& rows, PredictOptions options,
                     std::vector<std::string>& notes) const;

 private:
  struct Source {
    std::size_t fit;
    std::size_t response;
  };

  std::vector<const Posterior*> fits_;
  std::vector<std::string> names_;
  std::vector<Source> sources_;
};

/// As many as a bounded memory holds for that many rows.
std::size_t draws_to_keep(std::size_t rows);

/// Whether conditions on outcomes and on the rows' own columns all hold, in each row and draw.
/// The rows must outlive it.
class Constraints {
 public:
  Constraints(const std::vector<std::string>& conditions, const FittedOutcomes& outcomes,
              const Table& rows, const PredictOptions& options, std::vector<std::string>& notes);

  std::vector<bool> holds(std::size_t row, std::size_t draws) const;

 private:
  std::vector<tuning::Condition> conditions_;
  std::map<std::size_t, OutcomeDraws> outcomes_;  // by operand
  std::map<std::size_t, const Column*> columns_;
  std::size_t operands_ = 0;
};

}  // namespace cenote
