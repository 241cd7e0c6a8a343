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
    ir::Random prior;
    ir::Expr origin;
    std::optional<ir::Random> mixing;  // is sampled in the effect's place
  };

  math::sparse::LinearModel structure;
  ir::Exprs data;
  ir::Exprs inputs;
  std::vector<Effect> effects;
  std::vector<FlatColumn> flat;
  /// With the logarithm of the form's integral, these add up to the marginal log density.
  ir::Exprs log_normalisers;
};

/// Every effect must be in some term. Flat ones must be what `may_be_flat` says.
SparseModel sparse_model_of(const LatentGaussian& latent);

/// Whether the effect's columns are known and the same for all rows of the only likelihood, so that
/// it can be checked that the data determine it.
bool may_be_flat(const LatentGaussian& latent, ir::Expr effect);

}  // namespace cenote::passes
