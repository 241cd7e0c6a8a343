#pragma once

#include <array>
#include <optional>

#include "compiler/passes/gaussian/latent_gaussian.h"
#include "compiler/passes/steps/primitives.h"
#include "compiler/passes/steps/variates.h"

namespace cenote::passes {

/// A sweep's Gaussian effects, with what stands for them in the position.
struct SweptEffects {
  /// One of the latent likelihoods, before its repeats were merged.
  struct Rows {
    LinearLikelihood unmerged;
    const Variates* variates;  // null if it is normal
  };

  const LatentGaussian& latent;
  std::vector<Rows> rows;
  const ir::ExprMap& variables;           // the parameter that holds each effect's deviations
  const std::vector<Variates>& variates;  // of the effects with heavy tails
};

std::vector<const LinearTerm*> terms_that_read(const LinearLikelihood& likelihood, ir::Expr effect);
/// Which element of its effect a term reads in each row.
Indices elements_of(const LinearTerm& term, ir::Axis row);

/// What one likelihood says of a walk's levels, of which each of its rows reads one. An effect that
/// is nested in the levels is integrated out.
///
/// That is said twice: under the present mixing variates of the rows and of that effect, and under
/// alternatives, which each level may switch to.
class LevelEvidence {
 public:
  LevelEvidence(const SweptEffects& effects, std::size_t likelihood, ir::Expr walk);

  const std::array<Evidence, 2>& of_levels() const { return of_levels_; }
  /// Adds the switches and a draw of the nested effect to the walk's block.
  void add_draws(ir::SweptBlock& block, const SweptSteps& swept) const;

 private:
  /// The nested effect, along one axis for all its elements.
  struct Nested {
    ir::Expr variables;
    ir::Axis element;
    ir::IndexMaps places;
    ir::IndexMaps levels;
    ir::Expr to_mean;
    ir::Expr is_read;
    std::array<Evidence, 2> of_rows;  // for a change from the prior's mean
    std::array<ir::Expr, 2> variances;
    std::optional<Variates::Alternative> alternative;

    ir::Expr flattened(ir::Expr array) const;
    ir::Expr unflattened(ir::Expr values) const;
    Evidence integrated(std::size_t which) const;
    void add_draws(ir::SweptBlock& block, const SweptSteps& swept) const;
  };

  struct Nesting;

  static std::optional<Nesting> nesting_of(const LinearTerm& term, ir::Axis row,
                                           const Indices& level_of_row);
  static std::optional<Nesting> coarsest_nesting(const LatentGaussian& latent,
                                                 const LinearLikelihood& rows,
                                                 const LinearTerm& of_walk);
  void integrate_out(const SweptEffects& effects, const Nesting& nesting,
                     const std::array<Evidence, 2>& of_rows);

  ir::Axes levels_;
  ir::Axis row_;
  ir::IndexMaps level_of_row_;
  std::optional<Variates::Alternative> of_rows_;
  std::optional<Nested> nested_;
  std::array<Evidence, 2> of_levels_;
};

}  // namespace cenote::passes
