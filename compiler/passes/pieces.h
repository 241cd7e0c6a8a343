#pragma once

#include <vector>

#include "compiler/ir/node.h"

namespace cenote::passes {

/// `fixed * varying`, where `fixed` is known to `prepare`. Either may be the literal 1.
struct Product {
  ir::Expr fixed;
  ir::Expr varying;
};

Product split_product(ir::Expr expr);

/// Products that add up to `expr`, each with another varying part.
std::vector<Product> split_sum(ir::Expr expr);

/// `sum(axes, expr)`, with each piece summed over no more axes than it has.
ir::Expr total(const ir::Axes& axes, ir::Expr expr);

}  // namespace cenote::passes
