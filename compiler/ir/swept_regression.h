#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/node.h"

namespace cenote::ir {

/// The deviations of a block's coefficients at one level, with independent normal priors about 0.
struct ColumnEffects {
  Expr variables;  // a parameter, with a flat prior and its density among the terms
  Expr sd;         // an array over the columns, or over the groups too; infinite if flat
  /// Where their prior is centred, if that is a function of what NUTS moves and no more.
  Expr location;
};

/// Columns that one sum runs over. math/columns/model.h has the terms.
struct SweptColumns {
  Axes inner;
  Expr design;           // over the rows and `inner`
  Expr weighted_design;  // over each row's known scale, as the response is
  Expr mean;  // the coefficients less the effects, over the groups and `inner`; or nothing
  std::optional<ColumnEffects> shared;
  std::optional<ColumnEffects> local;

  /// Unconstrained parameters, with flat priors, over `inner` or over the groups too.
  Exprs scales;
  // The scales' log densities; nothing if there is no such scale.
  Expr of_column;
  Expr of_cell;
  bool is_intercept = false;

  /// Those of the two that it has.
  std::vector<const ColumnEffects*> levels() const {
    std::vector<const ColumnEffects*> present;
    for (const std::optional<ColumnEffects>* level : {&shared, &local}) {
      if (*level) {
        present.push_back(&**level);
      }
    }
    return present;
  }
  Exprs sds() const {
    Exprs all;
    for (const ColumnEffects* level : levels()) {
      all.push_back(level->sd);
    }
    return all;
  }
};

/// A likelihood whose effects are drawn one column at a time. All but the effects and their local
/// scales is left to NUTS.
struct SweptRegression {
  IndexMap group_of_row;
  std::vector<SweptColumns> blocks;  // the narrowest first
  Expr response;                     // less the offsets
  Expr precision;                    // of each group
  bool folds = false;

  Expr weights;         // of each row, under stand-ins
  Expr fit;             // an Argument: the sum over all blocks, in each row
  Expr log_likelihood;  // the true one, given that

  /// A term that reads the local scales of all columns together, if there is one.
  Expr coupling;

  /// The positions among the program's terms: of the effects' priors, and then of the likelihood.
  std::size_t first_term = 0;
  std::size_t first_term_of_likelihood = 0;
  std::size_t end_of_terms = 0;
};

}  // namespace cenote::ir
