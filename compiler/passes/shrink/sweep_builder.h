#pragma once

#include <set>
#include <string>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/regression_form.h"

namespace cenote::passes {

/// Puts a sweep over the columns of one likelihood into a program. The effects and their local
/// scales stay parameters, and the program keeps its whole density. That is in its terms, so that
/// no later rewrite changes those parameters.
class ColumnSweepBuilder {
 public:
  ColumnSweepBuilder(ir::Program program, std::size_t likelihood, RegressionForm form);

  const RegressionForm& form() const { return form_; }
  /// The widest block that has local scales, if it has several columns.
  const ColumnBlock* widest_with_scales() const;
  /// Whether the priors let a few of that block's effects be far larger than the rest.
  bool favours_few_effects() const;

  ir::Program finish(const std::set<std::string>& disabled);

 private:
  ir::ColumnEffects take_effect(const LinearTerm& term);
  ir::Exprs uses_beside(std::size_t block) const;
  ir::Expr offset() const {
    return form_.offset ? form_.known_offset + form_.offset : form_.known_offset;
  }
  ir::Expr fit_of_columns() const;
  ir::Random likelihood_at(ir::Expr mean) const;
  void add_priors_of_effects();
  void add_rows(const std::set<std::string>& disabled);
  void add_likelihood(const std::set<std::string>& disabled);

  ir::Program program_;
  ir::Random likelihood_;
  RegressionForm form_;
  ir::Axis group_;
  ir::SweptRegression sweep_;
  std::vector<ir::ExprSet> scales_;  // by block
  ir::ExprSet effects_;
  std::vector<ir::Random> variables_;
  bool has_cauchy_tails_ = false;
  ir::ExprMap values_;  // of the parameters that it replaces
};

}  // namespace cenote::passes
