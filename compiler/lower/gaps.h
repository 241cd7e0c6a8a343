#pragma once

#include "compiler/ir/sides.h"
#include "compiler/lower/expressions.h"

/// The missing cells of optional columns, which are NaN in the dataset.
namespace cenote::lowering {

/// With the first value that is there in the place of each, so that what is left out stays finite.
std::shared_ptr<const Numbers> with_gaps_filled(const std::shared_ptr<const Numbers>& values);

/// 1 in each row that has a value; nothing if all have.
ir::Expr is_present(const Symbol& column, const Dataset& data, const ir::Program& program);

/// The parameter that stands for a column's missing cells.
struct Imputation {
  const Symbol* parameter;
  ir::Expr value;
  ir::IndexMap row_of_gap;

  /// The column's own `~`, in those rows.
  ir::Random prior(std::vector<ir::Side> sides, const Symbol& column) const;
};

/// Has each column that is imputed read as its values with that parameter in their gaps, and notes
/// the gaps of the others in the program. The result is by column.
std::map<std::string, Imputation> fill_gaps(const Model& model, const Dataset& data,
                                            Expressions& expressions, ir::Program& program);

/// Imputed cells are stated last, but other priors may read them.
void order_priors_by_dependence(ir::Program& program);

}  // namespace cenote::lowering
