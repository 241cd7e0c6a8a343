#pragma once

#include <span>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/latent_gaussian.h"
#include "math/dense_regression.h"

namespace cenote::passes {

inline ir::Expr multiplier_of(const LinearTerm& term) { return term.design * term.factor; }

/// Some effects of one likelihood as dense blocks of columns, whose coefficients are standard
/// normal or flat.
struct DenseDesign {
  struct Block {
    ir::Random prior;
    ir::Expr scale;  // given the mixing variate
    std::optional<ir::Random> mixing;
    ir::Expr columns;  // by row
  };

  /// Those for which `is_taken` holds. The others must have a location of 0.
  DenseDesign(const LatentGaussian& latent, bool (*is_taken)(const ir::Random&));

  /// Leaves any mixing variates in their places.
  void remove_priors(ir::Program& program) const;
  /// The effects, from each block's coefficients.
  ir::ExprMap values_from(std::span<const ir::Expr> coefficients) const;

  std::vector<Block> blocks;
  math::DenseRegression::Shape shape;
  ir::Expr noise;     // each row's sd
  ir::Expr residual;  // of the response, with all effects at their locations
};

}  // namespace cenote::passes
