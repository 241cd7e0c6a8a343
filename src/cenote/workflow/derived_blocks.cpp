#include "cenote/workflow/derived_blocks.h"

#include <fmt/format.h>

namespace cenote {
namespace {

constexpr std::size_t most_columns = 100'000;
constexpr std::size_t most_cells = std::size_t{1} << 29U;

/// Calls `visit(a, b)` for each pair, in the order of the derived columns.
template <typename Visit>
void for_each_pair(std::size_t columns, const Visit& visit) {
  for (std::size_t a = 0; a < columns; ++a) {
    for (std::size_t b = a + 1; b < columns; ++b) {
      visit(a, b);
    }
  }
}

}  // namespace

std::vector<double> learn_centres(const Symbol& block, const Numbers& source, std::size_t rows) {
  std::vector<double> centres(source.size() / rows);
  const std::size_t width = derived_width(centres.size());
  if (width > most_columns || width * rows > most_cells) {
    throw UserError(
        block.statement.value.name.span,
        fmt::format("{} columns have {} pairs in each of {} rows, and the limit is {} pairs and {} "
                    "cells; bind fewer columns, as in --bind {}=a+b+opt_*",
                    centres.size(), width, rows, most_columns, most_cells, block.source()));
  }
  for (std::size_t i = 0; i < source.size(); ++i) {
    centres[i % centres.size()] += source[i] / static_cast<double>(rows);
  }
  return centres;
}

std::vector<std::string> derived_labels(const std::vector<ColumnData>& source) {
  std::vector<std::string> labels;
  for_each_pair(source.size(), [&](std::size_t a, std::size_t b) {
    labels.push_back(source[a].column + ":" + source[b].column);
  });
  return labels;
}

Numbers derived_values(const Numbers& source, const std::vector<double>& centres,
                       std::size_t rows) {
  Numbers values(rows * derived_width(centres.size()));
  std::size_t next = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto centred = [&](std::size_t j) {
      return source[row * centres.size() + j] - centres[j];
    };
    for_each_pair(centres.size(), [&](std::size_t a, std::size_t b) {
      values.set(next++, centred(a) * centred(b));
    });
  }
  return values;
}

}  // namespace cenote
