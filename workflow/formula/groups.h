#pragma once

#include "workflow/formula/effects.h"
#include "workflow/formula/family.h"

namespace cenote::formula {

/// A formula's group terms, sorted into blocks of effects.
struct Groups {
  std::vector<std::string> combinations;  // the declarations of factors such as `a:b`
  std::vector<GroupBlock> blocks;
  std::vector<std::string> warnings;
};

/// A term of several columns is a correlated block. All of a factor's terms of one column share
/// an uncorrelated block, so `(x || g)` and `(1 | g) + (0 + x | g)` give one program.
Groups groups_of(const std::vector<GroupTerm>& terms, const Family& family, Frame& frame,
                 Names& names);

}  // namespace cenote::formula
