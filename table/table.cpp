#include "table/table.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fnmatch.h>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "support/unicode.h"
#include "table/cells.h"
#include "table/units.h"

namespace cenote {
namespace {

void sort_labels(std::vector<std::string>& labels) {
  std::vector<std::pair<double, std::string>> keyed;
  for (const std::string& label : labels) {
    const std::optional<double> number = parse_number(label);
    if (!number) {
      std::ranges::sort(labels);
      return;
    }
    keyed.emplace_back(*number, label);
  }
  if (!std::ranges::is_sorted(keyed)) {
    std::ranges::sort(keyed);
    std::ranges::transform(keyed, labels.begin(), [](auto& it) { return std::move(it.second); });
  }
}

/// JSON and Python can spell one, and a fit's file would cut the label there.
template <typename Place>
void require_no_nul(std::string_view text, const Place& place) {
  if (text.find('\0') != std::string_view::npos) {
    throw UserError(fmt::format("{}: {} has a NUL character, which no name or label may", place(),
                                quote(text)));
  }
}

UserError not_a_number(const std::string& place, std::string_view cell) {
  const UserError error(fmt::format("{}: {}", place,
                                    cell.empty() ? "the cell is empty, but a number is needed"
                                                 : quote(cell) + " is not a finite number"));
  if (const std::string_view unit = text_after_numeral(cell); !unit.empty() && !find_unit(unit)) {
    return error.with_advice(
        fmt::format("{} is no unit that is read, as ms, s, min, MB and MiB are; write the column "
                    "in one unit, and leave that out.",
                    quote(unit)));
  }
  return spells_missing(cell) ? error.with_advice(fmt::format(
                                    "{} leaves such rows out, and {} fills a block's cells.",
                                    option::drop_missing.name(), option::fill_missing.with(0)))
                              : error;
}

}  // namespace

Table Table::without_any_columns() const {
  Table empty;
  empty.origin_ = origin_;
  empty.places_ = places_;
  empty.notes = notes;
  empty.missing = missing;
  return empty;
}

void Table::add(std::shared_ptr<const Column> column) {
  require_no_nul(column->name, [&] { return printable(origin_); });
  const auto [first, is_new] = positions_.emplace(column->name, names_.size());
  if (!is_new) {
    throw UserError(fmt::format("{}: columns {} and {} of the header are both named {}",
                                printable(origin_), first->second + 1, names_.size() + 1,
                                quote(column->name)));
  }
  ensure(column->cells.size() == rows(), "a table's columns are equally long");
  positions_in_lower_case_.emplace(folded(column->name), names_.size());
  names_.push_back(column->name);
  columns_.push_back(std::move(column));
}

void Table::put(Column column) {
  const auto found = positions_.find(column.name);
  if (found == positions_.end()) {
    add(std::move(column));
  } else {
    columns_[found->second] = std::make_shared<const Column>(std::move(column));
  }
}

const Column* Table::find(const std::string& name) const {
  if (const auto exact = positions_.find(name); exact != positions_.end()) {
    return columns_[exact->second].get();
  }
  const auto [first, last] = positions_in_lower_case_.equal_range(folded(name));
  return first != last && std::next(first) == last ? columns_[first->second].get() : nullptr;
}

const Column& Table::at(const std::string& name) const {
  const Column* found = find(name);
  if (found == nullptr) {
    throw UserError(fmt::format("{} has no column {}{}\n{}", printable(origin_), quote(name),
                                did_you_mean(name, names_), describe_columns({name})));
  }
  return *found;
}

void Table::require_distinct(const std::vector<std::string>& names) const {
  std::unordered_map<const Column*, std::string> found_by;
  for (const std::string& name : names) {
    const Column* column = find(name);
    if (const std::string& other = found_by.emplace(column, name).first->second;
        column != nullptr && other != name) {
      throw UserError(
          fmt::format("{}: {} and {} are both needed, and its one column {} cannot stand for both",
                      printable(origin_), quote(other), quote(name), quote(column->name)));
    }
  }
}

std::string Table::describe_columns(const std::vector<std::string>& lacking) const {
  constexpr std::size_t rows_searched = 20;
  std::string text = fmt::format("Its columns are {}.", quote_all(names_));
  if (std::ranges::count(lacking, "file") > 0) {
    return text + "\nA column 'file' is added only where two or more files are named together.";
  }
  for (const char mark : {'|', ':', ' '}) {
    if (names_.size() == 1 && names_[0].find(mark) != std::string::npos) {
      return fmt::format("{0}\nIf '{1}' separates its cells, add {2}", text, mark,
                         option::separator.with(std::string(1, mark)));
    }
  }
  for (std::size_t row = 0; row < std::min(rows(), rows_searched); ++row) {
    for (const auto& column : columns_) {
      if (std::ranges::count(lacking, column->cells[row]) > 0) {
        return fmt::format("{}\n{} has {}; if that is the header, add {}", text, place(row),
                           quote(column->cells[row]), option::header_line.with(line(row)));
      }
    }
  }
  return text;
}

std::string Table::place(std::size_t row, const std::string& name) const {
  const Column* column = find(name);
  const Places& places = column != nullptr && column->places ? *column->places : *places_;
  return fmt::format("{}, column {}", places.of(row),
                     quote(column != nullptr ? column->name : name));
}

Numbers Table::numbers(const std::string& name) const { return numbers(name, false); }

Numbers Table::numbers(const std::string& name, bool has_gaps) const {
  const Column& column = at(name);
  if (!column.doubt.empty()) {
    throw UserError(column.doubt);
  }
  Numbers values(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    const double value = column.value(row);
    if (std::isnan(value) && !(has_gaps && column.is_missing(row))) {
      throw not_a_number(place(row, name), column.cells[row]);
    }
    values.set(row, value);
  }
  return values;
}

Numbers Table::measurements(const std::string& name) const { return measurements(name, false); }

Numbers Table::measurements_with_gaps(const std::string& name) const {
  return measurements(name, true);
}

Numbers Table::measurements(const std::string& name, bool has_gaps) const {
  Numbers values = numbers(name, has_gaps);
  if (const std::optional<std::size_t> row = at(name).stray_truth_value()) {
    throw UserError(
        fmt::format("{}: {} stands among numbers other than 0 and 1; write the number that is "
                    "meant, or empty the cell",
                    place(*row, name), quote(column(name)[*row])));
  }
  return values;
}

Levels Table::levels(const std::string& name) const {
  const TextColumn& cells = column(name);
  std::unordered_map<std::string_view, std::int32_t> level_of;
  Levels levels{{}, Indices(rows())};
  for (std::size_t row = 0; row < rows(); ++row) {
    if (cells[row].empty()) {
      throw UserError(
          place(row, name) +
          fmt::format(": the cell is empty, but a label is needed\n{} leaves such rows out.",
                      option::drop_missing.name()));
    }
    if (level_of.try_emplace(cells[row]).second) {
      require_no_nul(cells[row], [&] { return place(row, name); });
      levels.labels.emplace_back(cells[row]);
    }
  }
  sort_labels(levels.labels);
  for (std::size_t level = 0; level < levels.labels.size(); ++level) {
    level_of.at(levels.labels[level]) = static_cast<std::int32_t>(level);
  }
  for (std::size_t row = 0; row < rows(); ++row) {
    levels.of_row[row] = level_of.at(cells[row]);
  }
  return levels;
}

std::vector<std::string> matching_columns(const Table& table, const std::string& pattern) {
  if (table.has(pattern) || pattern.find('*') == std::string::npos) {
    return {table.at(pattern).name};
  }
  std::vector<std::string> matches;
  for (const int flags : {0, FNM_CASEFOLD}) {
    std::ranges::copy_if(table.names(), std::back_inserter(matches), [&](const std::string& name) {
      return fnmatch(pattern.c_str(), name.c_str(), flags) == 0;
    });
    if (!matches.empty()) {
      break;
    }
  }
  if (matches.empty()) {
    throw UserError(fmt::format("no column of {} matches {}\nIts columns are {}.",
                                printable(table.origin()), quote(pattern),
                                quote_all(table.names())));
  }
  return matches;
}

}  // namespace cenote
