#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "table/combine.h"
#include "table/rearrange.h"

namespace cenote {
namespace {

using Key = std::vector<std::string_view>;
using Rows = std::vector<std::size_t>;

class Keys {
 public:
  Keys(const Table& table, const std::vector<std::string>& names) : table_(table) {
    for (const std::string& name : names) {
      columns_.push_back(&table.at(name));
    }
  }

  Key of(std::size_t row) const {
    Key key(columns_.size());
    std::ranges::transform(columns_, key.begin(),
                           [&](const Column* column) { return column->cells[row]; });
    return key;
  }

  /// "file, line 3: config_id '7'".
  std::string describe(std::size_t row) const {
    std::vector<std::string> parts(columns_.size());
    std::ranges::transform(columns_, parts.begin(), [&](const Column* column) {
      return printable(column->name) + " " + quote(column->cells[row]);
    });
    return table_.place(row) + ": " + join(parts, ", ");
  }

 private:
  const Table& table_;
  std::vector<const Column*> columns_;
};

std::map<Key, std::size_t> rows_by_key(const Table& table, const Keys& keys) {
  std::map<Key, std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Key key = keys.of(row);
    if (std::ranges::any_of(key, &std::string_view::empty)) {
      continue;  // it matches nothing
    }
    if (const auto [first, is_new] = rows.emplace(key, row); !is_new) {
      throw UserError(
          fmt::format("{} is repeated from {}\nThe table after {} has each key once; the one with "
                      "a row for each measurement goes first.",
                      keys.describe(row), table.place(first->second), option::join.name()));
    }
  }
  return rows;
}

/// A column that both have, as a key is, must agree.
void add_columns(Table& joined, const Table& other) {
  const auto places = std::make_shared<const Places>(other.places());
  for (const auto& column : other.columns()) {
    if (!joined.has(column->name)) {
      Column added = *column;
      added.places = column->places ? column->places : places;
      joined.add(std::move(added));
      continue;
    }
    const Column& ours = joined.at(column->name);
    for (std::size_t row = 0; row < joined.rows() && !column->is_metadata; ++row) {
      if (ours.cells[row] != column->cells[row] && ours.value(row) != column->value(row)) {
        throw UserError(fmt::format(
            "{}: it is {}, but {} at {}; rename the column in one table, or add it to {}",
            joined.place(row, ours.name), quote(ours.cells[row]), quote(column->cells[row]),
            other.place(row), option::on.name()));
      }
    }
  }
}

}  // namespace

Table join_tables(const Table& table, const Table& other, const std::vector<std::string>& keys) {
  const Keys ours(table, keys);
  const Keys theirs(other, keys);
  const std::map<Key, std::size_t> row_of = rows_by_key(other, theirs);
  Rows matched;
  Rows matches;
  Rows unmatched;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto found = row_of.find(ours.of(row));
    (found == row_of.end() ? unmatched : matched).push_back(row);
    if (found != row_of.end()) {
      matches.push_back(found->second);
    }
  }
  Table joined = select_rows(table, matched);
  joined.notes.insert(joined.notes.end(), other.notes.begin(), other.notes.end());
  if (!unmatched.empty()) {
    const std::string fault =
        fmt::format("{} is not in {}; {} of {} rows are unmatched", ours.describe(unmatched[0]),
                    printable(other.origin()), unmatched.size(), table.rows());
    if (matched.empty() || !table.missing.drops_rows) {
      throw UserError(fault + (matched.empty() ? ""
                                               : fmt::format("\n{} leaves them out.",
                                                             option::drop_missing.name())));
    }
    joined.notes.push_back("warning: " + fault + ", and are left out");
  }
  if (const std::size_t unused = other.rows() - std::set(matches.begin(), matches.end()).size();
      unused > 0) {
    joined.notes.push_back(fmt::format("note: {} of the {} rows of {} match no row of {}", unused,
                                       other.rows(), printable(other.origin()),
                                       printable(table.origin())));
  }
  add_columns(joined, select_rows(other, matches));
  return joined;
}

}  // namespace cenote
