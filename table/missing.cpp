#include "table/missing.h"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/rearrange.h"

namespace cenote {
namespace {

/// Returns how many cells it filled.
std::size_t fill_column(Table& table, const std::string& name, double value) {
  const Column& old = table.at(name);
  std::size_t count = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    count += old.is_missing(row) ? 1 : 0;
  }
  if (count == 0) {
    return 0;
  }
  const std::string text = fmt::format("{}", value);
  Column filled = old;
  filled.cells = {};
  filled.gaps = {};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const bool is_missing = old.is_missing(row);
    filled.cells.push_back(is_missing ? text : old.cells[row]);
    if (is_missing && filled.values) {
      filled.values->set(row, value);
    }
  }
  table.put(std::move(filled));
  return count;
}

void fill_blocks(Table& table, const std::vector<std::string>& columns, double value) {
  std::vector<std::string> changed;
  std::size_t cells = 0;
  for (const std::string& name : columns) {
    if (const std::size_t count = table.has(name) ? fill_column(table, name, value) : 0;
        count > 0) {
      changed.push_back(name);
      cells += count;
    }
  }
  if (cells > 0) {
    table.notes.push_back(fmt::format("note: {}: filled {} with {}, in {}",
                                      printable(table.origin()), counted(cells, "missing cell"),
                                      value, quote_all(changed, 5)));
  }
}

/// A remark leaves its column, so that it is made once.
void make_remarks(Table& table, const std::vector<std::string>& names, bool is_text_labels) {
  for (const std::string& name : names) {
    if (table.has(name) && !table.at(name).remark.empty() && table.at(name).doubt.empty() &&
        !(is_text_labels && table.at(name).is_text)) {
      Column column = table.at(name);
      table.notes.push_back(std::exchange(column.remark, {}));
      table.put(std::move(column));
    }
  }
}

class RowDropper {
 public:
  explicit RowDropper(const Table& table) : table_(table), is_dropped_(table.rows()) {}

  template <typename IsMissing>
  void mark(const std::vector<std::string>& names, const IsMissing& is_missing) {
    for (const std::string& name : names) {
      const Column* column = table_.has(name) ? &table_.at(name) : nullptr;
      for (std::size_t row = 0; column != nullptr && row < table_.rows(); ++row) {
        if (!is_missing(*column, row)) {
          continue;
        }
        is_dropped_[row] = true;
        if (row < first_row_) {
          first_row_ = row;
          first_place_ = table_.place(row, name);
        }
      }
    }
  }

  Table rest() const {
    if (first_place_.empty()) {
      return table_;
    }
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (!is_dropped_[row]) {
        kept.push_back(row);
      }
    }
    if (kept.empty()) {
      throw UserError(fmt::format("{} leaves no row: each lacks a value, as at {}",
                                  option::drop_missing.name(), first_place_));
    }
    Table complete = select_rows(table_, kept);
    complete.notes.push_back(
        fmt::format("warning: dropped {} of {} rows for a missing value, the first at {}",
                    table_.rows() - kept.size(), table_.rows(), first_place_));
    return complete;
  }

 private:
  const Table& table_;
  std::vector<bool> is_dropped_;
  std::size_t first_row_ = SIZE_MAX;
  std::string first_place_;
};

}  // namespace

Table without_missing(Table table, const UsedColumns& used) {
  make_remarks(table, used.numbers, false);
  make_remarks(table, used.with_gaps, false);
  make_remarks(table, used.of_blocks, true);
  if (const std::optional<double> fill = table.missing.fill) {
    fill_blocks(table, used.of_blocks, *fill);
  }
  if (!table.missing.drops_rows) {
    return table;
  }
  RowDropper dropper(table);
  dropper.mark(used.labels,
               [](const Column& column, std::size_t row) { return column.lacks_label(row); });
  dropper.mark(used.numbers, [](const Column& column, std::size_t row) {
    return std::isnan(column.value(row)) && spells_missing(column.cells[row]);
  });
  dropper.mark(used.of_blocks,
               [](const Column& column, std::size_t row) { return column.is_missing(row); });
  return dropper.rest();
}

}  // namespace cenote
