#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "table/combine.h"
#include "table/decimals.h"
#include "table/units.h"

namespace cenote {
namespace {

void require_each_once(const std::vector<Table>& parts) {
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    const auto is_same = [&](const Table& other) {
      return is_same_file(part->origin(), other.origin());
    };
    if (std::any_of(parts.begin(), part, is_same)) {
      throw UserError(quote(part->origin()) + " is named twice, so its rows would count twice");
    }
  }
}

Places stacked_places(const std::vector<Table>& parts) {
  Places all;
  for (const Table& part : parts) {
    const Places& own = part.places();
    for (std::size_t row = 0; row < part.rows(); ++row) {
      all.prefix_of_row.push_back(static_cast<std::int32_t>(all.prefixes.size()) +
                                  (own.prefix_of_row.empty() ? 0 : own.prefix_of_row[row]));
    }
    all.prefixes.insert(all.prefixes.end(), own.prefixes.begin(), own.prefixes.end());
    all.lines.insert(all.lines.end(), own.lines.begin(), own.lines.end());
  }
  return all;
}

/// What is known of a part holds for the whole.
void inherit(Column& all, const Column& part) {
  for (bool Column::* flag :
       {&Column::is_metadata, &Column::has_guessed_mark, &Column::names_a_result}) {
    all.*flag = all.*flag || part.*flag;
  }
  for (std::string Column::* text :
       {&Column::doubt, &Column::unevenly_padded, &Column::unit, &Column::remark}) {
    if ((all.*text).empty()) {
      all.*text = part.*text;
    }
  }
}

Column stacked_column(const std::vector<Table>& tables, const std::string& name,
                      const Places& places) {
  std::vector<ColumnPart> parts(tables.size());
  std::ranges::transform(tables, parts.begin(), [&](const Table& table) {
    return ColumnPart{table.has(name) ? &table.at(name) : nullptr, table.rows()};
  });
  return concatenate(name, parts, places);
}

Column file_column(const std::vector<Table>& parts, const std::string& name) {
  Column column{.name = name, .is_text = true, .is_metadata = true};
  for (const Table& part : parts) {
    // Two files of one benchmark are as likely from two versions as they are repeats.
    column.names_a_result =
        column.names_a_result ||
        std::ranges::any_of(part.columns(), [](const auto& each) { return each->names_a_result; });
    // A path need not be UTF-8, as a label must.
    const std::string label = printable(part.origin());
    for (std::size_t row = 0; row < part.rows(); ++row) {
      column.cells.push_back(label);
    }
  }
  return column;
}

/// A name in another letter case is the same column's, unless one table has both.
std::vector<std::string> names_in(const std::vector<Table>& parts) {
  std::vector<std::string> names;
  for (const Table& part : parts) {
    std::set<std::string> found;
    for (const std::string& name : names) {
      if (part.has(name)) {
        found.insert(part.at(name).name);
      }
    }
    std::ranges::copy_if(part.names(), std::back_inserter(names),
                         [&](const std::string& name) { return !found.contains(name); });
  }
  return names;
}

}  // namespace

Column concatenate(const std::string& name, const std::vector<ColumnPart>& parts,
                   const Places& places) {
  Column all{.name = name};
  Numbers values(places.lines.size());
  for (const auto& [own, rows] : parts) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (own != nullptr && own->is_gap(row)) {
        all.gaps.resize(values.size());
        all.gaps[all.cells.size()] = true;
      }
      values.set(all.cells.size(), own != nullptr ? own->value(row) : std::nan(""));
      all.cells.push_back(own != nullptr ? own->cells[row] : "");
    }
    if (own != nullptr) {
      inherit(all, *own);
    }
  }
  all.values = std::move(values);
  check_units(all, places);
  all.classify();
  return all;
}

Table stack(const std::vector<Table>& parts) {
  require_each_once(parts);
  Table all(
      fmt::format("{} and {}", parts.at(0).origin(),
                  parts.size() == 2 ? parts[1].origin() : counted(parts.size() - 1, "more file")),
      stacked_places(parts));
  const std::vector<std::string> names = names_in(parts);
  for (const Table& part : parts) {
    part.require_distinct(names);
    for (const std::string& note : part.notes) {
      if (std::ranges::count(all.notes, note) == 0) {
        all.notes.push_back(note);
      }
    }
    std::vector<std::string> lacking = names;
    std::erase_if(lacking, [&](const std::string& name) { return part.has(name) || name.empty(); });
    if (!lacking.empty()) {
      all.notes.push_back(fmt::format("note: {} lacks {}, so its cells there are missing",
                                      printable(part.origin()), quote_all(lacking, 5)));
    }
  }
  std::vector<Column> columns(names.size());
  std::ranges::transform(names, columns.begin(), [&](const std::string& name) {
    return stacked_column(parts, name, all.places());
  });
  check_guessed_marks(columns, all.places());
  for (Column& column : columns) {
    all.add(std::move(column));
  }
  std::string name = "file";
  while (all.has(name)) {
    name += '_';
  }
  if (name != "file") {
    all.notes.push_back("note: there is a column 'file' already, so each row's file is in " +
                        quote(name));
  }
  all.add(file_column(parts, name));
  return all;
}

}  // namespace cenote
