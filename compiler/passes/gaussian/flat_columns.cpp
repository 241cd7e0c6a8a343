#include "compiler/passes/gaussian/flat_columns.h"

#include <fmt/format.h>

#include "math/regression.h"
#include "support/text.h"

namespace cenote::passes {

void add_flat_columns(std::vector<FlatColumn>& flat, const ir::Random& prior,
                      std::size_t first_column) {
  for (std::size_t j = 0; !prior.distribution->is_proper() && j < size_of(prior.axes); ++j) {
    const std::string element = prior.axes.empty() ? "" : fmt::format("element {} of ", j + 1);
    flat.push_back({first_column + j, element + quote(prior.name), prior.span});
  }
}

DesignColumns::DesignColumns(const double* const* blocks, std::span<const std::size_t> widths) {
  for (std::size_t block = 0; block < widths.size(); ++block) {
    for (std::size_t j = 0; j < widths[block]; ++j) {
      starts.push_back(blocks[block] + j);
      strides.push_back(widths[block]);
    }
  }
}

void require_independent(const std::vector<FlatColumn>& flat, const DesignColumns& design,
                         std::size_t rows) {
  if (flat.empty()) {
    return;
  }
  std::vector<const double*> starts;
  std::vector<std::size_t> strides;
  for (const FlatColumn& own : flat) {
    starts.push_back(design.starts[own.column]);
    strides.push_back(design.strides[own.column]);
  }
  if (const auto found = math::first_dependent_column(rows, starts, strides)) {
    throw UserError(flat[*found].span,
                    "the data cannot tell " + flat[*found].coefficient +
                        " from the other effects with flat priors, so there is no posterior; give "
                        "it a proper prior, or remove a column that the others reproduce");
  }
}

}  // namespace cenote::passes
