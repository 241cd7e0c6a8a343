#pragma once

#include <set>
#include <span>

#include "compiler/check/model.h"

namespace cenote {

/// The names of a model that a prediction for a new row depends on.
class Needs {
 public:
  explicit Needs(const Model& model) : Needs(model, model.likelihoods) {}
  /// Of some of its likelihoods alone.
  Needs(const Model& model, std::span<const ast::Statement> likelihoods);

  /// What a response is censored at, for one that another reads.
  void add_limits(const ast::Statement& likelihood);

  bool contains(const std::string& name) const { return needed_.contains(name); }
  /// Then it needs the training rows too. So it does if it reads a column by its subscripts,
  /// imputes one, or has a process over the rows.
  bool reduces_over_rows() const { return reduces_over_rows_; }
  /// The same, but for its processes.
  bool reads_all_training_rows() const { return reads_all_training_rows_; }

 private:
  void add_needs_of_variables();
  void add_needs(const ast::Statement& statement);
  void add_needs(const ast::Expression& expression);
  void add_need(const Symbol& symbol);
  void add_dimension(const std::string& name);
  std::vector<std::string> response_factors() const;

  const Model& model_;
  std::set<std::string> needed_;
  /// The dimensions that now stand for each of their labels, and not for that of the row.
  std::vector<std::string> among_labels_;
  bool reduces_over_rows_ = false;
  bool reads_all_training_rows_ = false;
};

}  // namespace cenote
