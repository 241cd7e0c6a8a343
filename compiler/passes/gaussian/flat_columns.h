#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/ir/program.h"

namespace cenote::passes {

/// A column whose coefficient is integrated out under a flat prior.
struct FlatColumn {
  std::size_t column;
  std::string coefficient;  // as a message names it
  SourceSpan span;
};

/// Adds one for each element of an effect whose columns begin at `first_column`, if it is flat.
void add_flat_columns(std::vector<FlatColumn>& flat, const ir::Random& prior,
                      std::size_t first_column);

/// Where the columns of a design are, which is given as blocks that each lie row by row.
struct DesignColumns {
  DesignColumns(const double* const* blocks, std::span<const std::size_t> widths);

  std::vector<const double*> starts;
  std::vector<std::size_t> strides;
};

/// Throws a UserError if the flat columns are dependent, since then there is no posterior.
void require_independent(const std::vector<FlatColumn>& flat, const DesignColumns& design,
                         std::size_t rows);

}  // namespace cenote::passes
