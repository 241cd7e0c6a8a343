#pragma once

#include <optional>
#include <vector>

#include "compiler/passes/gaussian/flat_columns.h"
#include "compiler/passes/gaussian/latent_gaussian.h"
#include "math/sparse/quadratic_form.h"

namespace cenote::passes {

/// A LatentGaussian in the terms of math/sparse/quadratic_form.h. The variables are the effects'
/// elements, one effect after another, each less its `origin`.
struct SparseModel {
  struct Effect {
    /// Its variables are measured from `shift`, and from its location if that is sampled.
    Effect(const ir::Random& statement, ir::Expr shift);

    ir::Random prior;
    ir::Expr origin;
    ir::Expr mean;                     // of its variables
    ir::Expr scale;                    // given the mixing variate; nothing if it is flat
    std::optional<ir::Random> mixing;  // is sampled in the effect's place

    /// Of its variables, given the mixing variate.
    ir::Expr log_prior(ir::Expr variables) const;
  };

  math::sparse::LinearModel structure;
  ir::Exprs data_of_rows;
  ir::Exprs data_of_rest;
  ir::Exprs inputs;
  std::vector<Effect> effects;
  std::vector<FlatColumn> flat;
  /// With the logarithm of the form's integral, these add up to the marginal log density.
  ir::Exprs log_normalisers;
};

/// Less the effects that no likelihood reads, and the flat ones of which it cannot be checked that
/// the data determine them.
LatentGaussian with_effects_that_fit(const ir::Program& program, LatentGaussian latent);

/// Takes the result of `with_effects_that_fit`.
SparseModel sparse_model_of(const LatentGaussian& latent);

/// The same for one block of a sweep, whose variables are the steps from their `present` values.
/// The responses must be the residuals at those. They, the known scales, and the designs of offsets
/// with one column may be of the stage `Sweep`.
SparseModel sparse_model_of_steps(const LatentGaussian& latent, const ir::ExprMap& present);

/// Takes an effect's prior out of the program, and leaves any mixing variate in its place.
void remove_prior(ir::Program& program, ir::Expr effect, const std::optional<ir::Random>& mixing);

/// The multiplications in a gradient if the effects are sampled as they are.
double cost_of_sampling(const LatentGaussian& latent);

}  // namespace cenote::passes
