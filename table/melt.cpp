#include "table/melt.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "support/error.h"
#include "support/memory.h"
#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"
#include "table/combine.h"
#include "table/rearrange.h"
#include "table/units.h"

namespace cenote {
namespace {

using Names = std::vector<std::string>;

Names columns_to_melt(const Table& wide, const Names& patterns) {
  Names names;
  for (const std::string& pattern : patterns) {
    for (const std::string& name : matching_columns(wide, pattern)) {
      const bool is_passed_over = !wide.has(pattern) && wide.at(name).is_metadata;
      if (!is_passed_over && std::ranges::count(names, name) == 0) {
        names.push_back(name);
      }
    }
  }
  if (names.empty()) {
    throw UserError(fmt::format("{}: a pattern passes over {}; name the columns",
                                option::melt.name(), quote_all(patterns)));
  }
  return names;
}

/// That of "encode (ms)" or "encode_ms".
std::optional<Unit> unit_in_name(std::string_view name) {
  name = name.substr(0, name.find_last_not_of(")]") + 1);
  const std::size_t before = name.find_last_of(" _([");
  return before == std::string_view::npos ? std::nullopt : find_unit(name.substr(before + 1));
}

std::optional<std::string> suspect_named_units(const Table& wide, Names names) {
  std::erase_if(names, [](const std::string& name) { return !unit_in_name(name); });
  const auto differ = [](const std::string& a, const std::string& b) {
    return unit_in_name(a) != unit_in_name(b);
  };
  const auto first = std::ranges::adjacent_find(names, differ);
  if (first == names.end()) {
    return std::nullopt;
  }
  return fmt::format(
      "warning: {}: {} and {} seem to name different units, but {} takes their numbers as they "
      "are; write the unit in each cell",
      printable(wide.origin()), quote(first[0]), quote(first[1]), option::melt.name());
}

/// "file, under 'small', line 3": the file has no column by the name that the cells get.
Places places_of_cells(const Table& tall, const Names& names) {
  const Places& rows = tall.places();
  Places places{.lines = rows.lines};
  for (const std::string& name : names) {
    for (std::string prefix : rows.prefixes) {
      const std::size_t end = std::min(prefix.rfind(", "), prefix.size());
      places.prefixes.push_back(prefix.insert(end, ", under " + quote(name)));
    }
  }
  for (std::size_t row = 0; row < tall.rows(); ++row) {
    const std::size_t first = row / (tall.rows() / names.size()) * rows.prefixes.size();
    places.prefix_of_row.push_back(static_cast<std::int32_t>(first) +
                                   (rows.prefix_of_row.empty() ? 0 : rows.prefix_of_row[row]));
  }
  return places;
}

/// As "mean" and "Total (ms)" are. Such a column is made of the others.
bool is_named_as_summary(const std::string& name) {
  static const std::set<std::string> summaries{"mean",  "geomean", "average", "avg", "median",
                                               "total", "sum",     "min",     "max", "sd",
                                               "std",   "stdev",   "stddev"};
  const std::size_t end = unit_in_name(name) ? name.find_last_of(" _([") : name.size();
  return summaries.contains(lower_case(trim(name.substr(0, end))));
}

struct Variety {
  bool is_varied = false;
  bool has_fractions = false;
};

/// An option repeats its few values, and a measurement does not.
Variety variety_of(const Column& column) {
  std::set<double> distinct;
  std::size_t count = 0;
  Variety variety;
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    if (const double value = column.value(row); !std::isnan(value)) {
      ++count;
      distinct.insert(value);
      variety.has_fractions = variety.has_fractions || value != std::floor(value);
    }
  }
  variety.is_varied = 2 * distinct.size() > count && (distinct.size() > 2 || variety.has_fractions);
  return variety;
}

}  // namespace

Table melt(Table wide, const Melting& melting) {
  if (melting.columns.empty() && melting.into.empty()) {
    return wide;
  }
  const Names into = melting.into.empty() ? Names{"setting", "y"} : melting.into;
  if (melting.columns.empty() || into.size() != 2 || into[0] == into[1] || into[0].empty() ||
      into[1].empty()) {
    throw UserError(fmt::format(
        "{} names two new columns, one for the names and one for the cells of those after {}, as "
        "in {}",
        option::into.name(), option::melt.name(),
        wording().together(option::melt.with_all({"small", "large"}),
                           option::into.with_all({"workload", "time"}))));
  }
  const Names names = columns_to_melt(wide, melting.columns);
  const Table rest = without_columns(wide, names);
  for (const std::string& name : into) {
    if (rest.has(name)) {
      throw UserError(fmt::format("{}: {} has a column {} already; {} names two others",
                                  option::melt.name(), printable(wide.origin()), quote(name),
                                  option::into.name()));
    }
  }
  constexpr double bytes_of_a_cell = 24;
  require_memory(bytes_of_a_cell * names.size() * wide.rows() * (rest.names().size() + 2),
                 fmt::format("the table that {} makes", option::melt.name()));
  std::vector<Assignment> labels;
  std::vector<ColumnPart> parts;
  for (const std::string& name : names) {
    labels.push_back({{into[0], name}});
    parts.push_back({&wide.at(name), wide.rows()});
  }
  Table tall = under_each(rest, labels);
  const auto places = std::make_shared<const Places>(places_of_cells(tall, names));
  Column cells = concatenate(into[1], parts, *places);
  cells.places = places;
  tall.add(std::move(cells));
  if (const std::optional<std::string> warning = suspect_named_units(wide, names)) {
    tall.notes.push_back(*warning);
  }
  return tall;
}

std::string advise_melting(const Table& table, const std::string& labels,
                           const std::string& values) {
  Names varied;
  Names fractional;
  for (const auto& column : table.columns()) {
    const Variety variety =
        column->is_metadata || is_named_as_summary(column->name) ? Variety() : variety_of(*column);
    if (variety.is_varied) {
      varied.push_back(column->name);
    }
    if (variety.is_varied && variety.has_fractions) {
      fractional.push_back(column->name);
    }
  }
  const Names& likely = fractional.size() > 1 ? fractional : varied;
  if (likely.size() < 2) {
    return "";
  }
  return fmt::format(
      "\nIf it has a column for each {}, add {}", printable(labels),
      wording().together(option::melt.with_all(likely), option::into.with_all({labels, values})));
}

}  // namespace cenote
