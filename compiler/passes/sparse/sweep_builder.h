#pragma once

#include <optional>

#include "compiler/passes/gaussian/solver.h"

namespace cenote::passes {

/// Each effect that a parameter multiplies costs further sums over the rows.
std::optional<Refusal> refuse_many_multipliers(const LatentGaussian& latent);

/// Puts the blocks of a sweep into a program. The effects stay in the position, and the program
/// keeps its whole density.
class SweepBuilder {
 public:
  /// `variates` are parameters that other blocks draw. The rows' known scales and responses may
  /// read them.
  SweepBuilder(ir::Program program, LatentGaussian latent, ir::ExprSet variates = {});

  /// Whether it reads any parameter but those.
  bool may_move(ir::Expr expr) const;

  /// For each effect, the parameter that holds its deviations.
  const ir::ExprMap& variables() const { return variables_; }
  // Positions among the program's terms.
  std::size_t term_of_likelihood(std::size_t number) const { return likelihood_terms_[number]; }
  std::size_t term_of_prior(ir::Expr effect) const { return prior_terms_.at(effect); }

  /// Returns the multiplications in its gradient; or nothing, and adds none, if those are too many.
  std::optional<double> add_block(const ir::ExprSet& effects, double most_operations);
  void add_block(ir::SweptBlock block) { program_.blocks.push_back(std::move(block)); }
  std::vector<ir::SweptBlock>& blocks() { return program_.blocks; }

  ir::Program finish() { return substitute(std::move(program_), values_); }

 private:
  std::size_t add_term(ir::Expr term);
  void add_variables(ir::Random& prior);
  void hold_parameters();
  ir::Expr at_present(ir::Expr expr) const;
  ir::Expr with_variates_held(ir::Expr expr) const;
  LatentGaussian given_the_rest(const ir::ExprSet& effects) const;
  std::vector<LinearTerm> change_by_factor(const LinearTerm& term) const;
  ir::Exprs scales_outside(const ir::ExprSet& effects) const;

  ir::Program program_;
  LatentGaussian latent_;
  ir::ExprSet variates_;
  std::vector<std::size_t> likelihood_terms_;
  // By effect.
  std::unordered_map<ir::Expr, std::size_t> prior_terms_;
  ir::ExprMap variables_;
  ir::ExprMap values_;
  ir::ExprMap present_variables_;
  ir::ExprMap held_;  // also by each parameter that a mean or a known scale reads
};

}  // namespace cenote::passes
