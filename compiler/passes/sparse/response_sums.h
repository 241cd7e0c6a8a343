#pragma once

#include "compiler/passes/sparse/sparse_model.h"

namespace cenote::passes {

/// A term of a likelihood's rows, with its design over the row and the `inner` axes.
struct DesignTerm {
  math::sparse::LinearModel::Term indices;
  ir::Expr design;
  ir::Axes inner;
};

/// Adds the products of the response's `changing` terms with one another, and with the `fixed`
/// terms of the model's last rows. Generated code sums them all in one pass over the rows.
void add_response_sums(SparseModel& model, ir::Axis row, const std::vector<DesignTerm>& fixed,
                       const std::vector<DesignTerm>& changing);

}  // namespace cenote::passes
