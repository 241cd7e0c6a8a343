#pragma once

#include <set>
#include <vector>

#include "workflow/formula/syntax.h"

/// The algebra of a formula's right side, which needs no table.
namespace cenote::formula {

/// The most terms, and the most columns, of the fixed effects.
inline constexpr std::size_t most_columns = 300;

/// An interaction of variables, by their positions in a `Terms`.
using Term = std::set<std::size_t>;

struct Terms {
  std::vector<Expression> variables;  // columns and calls, in the order of their first mention
  std::vector<Term> terms;            // main effects first, then pairs, and so on
  bool has_intercept = true;
};

/// `(effects | group)`, where the group is one column or the combinations of several.
struct GroupTerm {
  Terms effects;
  std::vector<Expression> group;
  SourceSpan bar;
  bool is_from_double_bar = false;
};

struct RightSide {
  Terms fixed;
  std::vector<GroupTerm> groups;  // with each `||` and each `a/b` written out
  std::vector<Expression> offsets;
  std::vector<Expression> curves;  // calls of `s` and `gp`
};

RightSide expand(const Expression& right_side);

}  // namespace cenote::formula
