#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/program.h"
#include "compiler/passes/gaussian/gaussian_likelihood.h"
#include "compiler/passes/linear_form.h"
#include "compiler/passes/row_groups.h"

namespace cenote::passes {

/// Columns of the design matrix that one sum runs over, and what their coefficients consist of.
struct ColumnBlock {
  ir::Expr design;
  ir::Axes inner;
  ir::Expr mean;  // what is sampled: one for each group, or for all; or nothing
  std::optional<LinearTerm> local;
  std::optional<LinearTerm> shared;
};

/// A likelihood in the terms of math/regression.h.
struct RegressionForm {
  GaussianLikelihood likelihood;
  RowGroups groups;
  std::vector<ColumnBlock> blocks;
  ir::Expr known_offset;
  ir::Expr offset;  // what is sampled and differs within a group; or nothing
  std::size_t offset_columns = 0;

  std::size_t columns() const;
  bool has_local() const;
  bool has_shared() const;

  /// Multiplications in one gradient, roughly: in this form, and with the rows only folded.
  double cost() const;
  double folded_cost() const;
  /// The same without any rewrite.
  double plain_cost() const;
  bool gains_from_folding() const;
};

ir::Exprs effects_of(const RegressionForm& form);

/// What is sampled of a block's coefficients, and its effects' locations where those are known.
ir::Expr known_and_sampled_mean(const ir::Program& program, const RegressionForm& form,
                                const ColumnBlock& block);

/// Sorts the terms into blocks. With `factor`, its levels are the groups, and every deviation is
/// either over them or shared. Nothing if the noise's scale differs within every grouping.
std::optional<RegressionForm> arrange(const GaussianLikelihood& likelihood,
                                      const std::vector<LinearTerm>& terms,
                                      const std::optional<ir::IndexMap>& factor);

/// Removes the likelihood and the priors of the form's effects from the program, adds their
/// marginal density, and has the effects drawn back wherever they are saved.
ir::Program apply(ir::Program program, std::size_t likelihood, const RegressionForm& form);

}  // namespace cenote::passes
