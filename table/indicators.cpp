#include "table/indicators.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"

namespace cenote {

std::vector<std::string> indicator_names(const std::string& column,
                                         const std::vector<std::string>& labels) {
  std::vector<std::string> names;
  for (std::size_t i = 1; i < labels.size(); ++i) {
    names.push_back(column + "=" + labels[i]);
  }
  return names;
}

void add_indicators(Table& table, const std::string& column, const std::vector<std::string>& labels,
                    std::vector<std::string> names) {
  const Levels found = table.levels(column);
  std::vector<std::size_t> known_level(found.labels.size());
  for (std::size_t level = 0; level < found.labels.size(); ++level) {
    const std::string& label = found.labels[level];
    auto known = std::ranges::find(labels, label);
    if (known == labels.end()) {
      known = std::ranges::find(labels, other_spelling(label));
    }
    if (known != labels.end()) {
      known_level[level] = known - labels.begin();
      continue;
    }
    const std::size_t row = std::ranges::find(found.of_row, level) - found.of_row.begin();
    throw UserError(fmt::format("{}: the fit has never seen {}{}\nIt knows {}.",
                                table.place(row, column), quote(label), did_you_mean(label, labels),
                                quote_all(labels)));
  }
  if (names.empty()) {
    names = indicator_names(column, labels);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    Column indicator{.name = names[i], .places = table.at(column).places};
    for (const std::int32_t of_row : found.of_row) {
      indicator.cells.push_back(known_level[of_row] == i + 1 ? "1" : "0");
    }
    table.put(std::move(indicator));
  }
}

}  // namespace cenote
