#pragma once

#include <memory>
#include <vector>

#include "compiler/passes/sparse/sparse_model.h"

/// math/sparse as operations of the IR.
namespace cenote::passes {

/// A math::sparse::QuadraticForm with the expressions that it reads.
struct SparseCall {
  std::shared_ptr<const math::sparse::QuadraticForm> form;
  ir::Expr gram;
  ir::Exprs inputs;  // arrays that, one after another, are the form's inputs from 1 on
};

/// The form must be the model's. Computing the Gram values throws a UserError if the flat columns
/// are dependent, since then there is no integral.
SparseCall sparse_call(const std::shared_ptr<const math::sparse::QuadraticForm>& form,
                       const SparseModel& model);

/// What math::sparse::Gaussian::log_integral returns, with derivatives.
ir::Expr sparse_log_integral(const SparseCall& call);

/// One draw of the variables, as arrays like these effects.
ir::Exprs sparse_draws(const SparseCall& call, const ir::Exprs& effects);

/// What math::sparse::Whitening makes of standardised coordinates, as arrays with their axes.
struct Unwhitened {
  ir::Exprs variables;
  ir::Expr log_jacobian;
};
Unwhitened sparse_unwhiten(const SparseCall& call, const ir::Exprs& coordinates);

/// The sum of the log determinants of the matrices that an array's last two axes hold. It has all
/// its digits even if they are nearly singular, and is NaN if one is not positive definite.
ir::Expr sum_of_log_determinants(ir::Expr matrices);

}  // namespace cenote::passes
