#include "table/suspicions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <unordered_set>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "support/unicode.h"
#include "table/cells.h"
#include "table/rearrange.h"
#include "table/units.h"

namespace cenote {
namespace {

using Words = std::set<std::string>;

/// An option has few values; a counter or a measurement has more than this.
constexpr std::size_t many_values = 10;

/// Without case, padding, a full stop or ".0", or the '#' of a row that was meant to be commented
/// out.
std::string essence_of(std::string_view label) {
  label = trim(label);
  label.remove_prefix(label.starts_with('#') ? 1 : 0);
  label.remove_suffix(label.ends_with(".0") && parse_number(label) ? 2 : 0);
  label.remove_suffix(label.ends_with('.') ? 1 : 0);
  return folded(trim(label));
}

/// "maxRSS_kb" has max, rss and kb.
Words words_in(std::string_view name) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string spaced;
  for (const char c : name) {
    if (is_upper(c) && !spaced.empty() && is_lower(spaced.back())) {
      spaced += ' ';
    }
    spaced += is_lower(c) || is_upper(c) ? c : ' ';
  }
  const std::vector<std::string> words = split(lower_case(spaced), ' ');
  return {words.begin(), words.end()};
}

bool is_named_for(const Column& column, const Words& telling) {
  return std::ranges::any_of(words_in(column.name),
                             [&](const std::string& word) { return telling.contains(word); });
}

std::size_t count_values(const Column& column, std::size_t enough) {
  std::unordered_set<std::string_view> seen;
  for (std::size_t row = 0; row < column.cells.size() && seen.size() < enough; ++row) {
    seen.insert(column.cells[row]);
  }
  return seen.size();
}

bool counts_rows(const Column& column) {
  const std::size_t rows = column.cells.size();
  bool counts = rows > many_values && (column.value(0) == 0 || column.value(0) == 1);
  for (std::size_t row = 1; counts && row < rows; ++row) {
    counts = column.value(row) == column.value(0) + static_cast<double>(row);
  }
  return counts;
}

bool looks_like_identifier(const Column& column) {
  static const Words telling{"id",   "uuid",      "guid",      "index",      "idx",
                             "row",  "run",       "rep",       "repetition", "trial",
                             "seed", "partition", "timestamp", "date",       "commit"};
  const std::size_t most_rows = std::max(many_values, column.cells.size() / 2);
  return (is_named_for(column, telling) && count_values(column, 3) == 3) || counts_rows(column) ||
         (column.is_text && count_values(column, most_rows + 1) > most_rows);
}

bool looks_like_outcome(const Column& column) {
  static const Words telling{"time",    "runtime", "walltime", "elapsed",    "duration",
                             "seconds", "ms",      "latency",  "throughput", "performance",
                             "energy",  "memory",  "mem",      "rss",        "resident",
                             "cycles",  "score",   "accuracy"};
  const std::size_t enough = std::clamp<std::size_t>(1 + column.cells.size() / 2, 3, many_values);
  static const Words statistics{"mean", "median", "stddev", "user", "system", "min", "max"};
  return (is_named_for(column, telling) || statistics.contains(lower_case(column.name))) &&
         count_values(column, enough) == enough;
}

std::string advise_ignoring(const Table& table, const std::vector<std::string>& identifiers,
                            const std::vector<std::string>& outcomes) {
  std::vector<std::string> kinds;
  if (!identifiers.empty()) {
    kinds.push_back(quote_all(identifiers) + " may be an identifier");
  }
  if (!outcomes.empty()) {
    kinds.push_back(quote_all(outcomes) + " may be an outcome");
  }
  std::vector<std::string> all = identifiers;
  all.insert(all.end(), outcomes.begin(), outcomes.end());
  return fmt::format(
      "warning: {}: of the columns left over, which are taken as predictors, {}\nIf so, add {}",
      printable(table.origin()), join(kinds, ", and "), option::ignore.with_all(all));
}

/// The first row of a label that names a total, and is only ever in a file's last row.
std::optional<std::size_t> row_of_totals(const Table& table, const Levels& levels) {
  static const Words totals{"total", "totals", "grand total", "sum", "mean", "average"};
  const auto& file_of_row = table.places().prefix_of_row;
  std::vector<bool> is_ordinary(levels.labels.size());
  std::vector<std::size_t> last_rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const bool is_last = row + 1 == table.rows() ||
                         (!file_of_row.empty() && file_of_row[row] != file_of_row[row + 1]);
    if (is_last && row > 0) {
      last_rows.push_back(row);
    } else {
      is_ordinary[levels.of_row[row]] = true;
    }
  }
  const auto found = std::ranges::find_if(last_rows, [&](std::size_t row) {
    const std::size_t level = levels.of_row[row];
    return !is_ordinary[level] && totals.contains(essence_of(levels.labels[level]));
  });
  return found == last_rows.end() ? std::nullopt : std::optional(*found);
}

/// As "12 ms" and "$3" do.
bool starts_as_number(const std::string& label) {
  const std::size_t digit = label.find_first_of("0123456789");
  return digit != std::string::npos &&
         std::none_of(label.begin(), label.begin() + static_cast<std::ptrdiff_t>(digit),
                      [](char c) { return c >= 'A' && c <= 'z'; });
}

/// Of "1 s" beside "1000 ms".
std::optional<std::string> suspect_equal_amounts(const Table& table, const Column& column) {
  std::map<double, std::string_view> label_of;
  for (std::size_t row = 0; !column.unit.empty() && row < table.rows(); ++row) {
    const std::string_view label = column.cells[row];
    if (std::isnan(column.value(row))) {
      continue;
    }
    if (const auto first = label_of.try_emplace(column.value(row), label).first->second;
        first != label && parse_quantity(first) && parse_quantity(label)) {
      return fmt::format("warning: {}: {} and {} are the same amount, and are taken as two labels",
                         table.place(row, column.name), quote(label), quote(first));
    }
  }
  return std::nullopt;
}

/// By its cells, since a unit may as well be a ward or a machine. Its name must say so too if they
/// are rates that are not read, or single letters, as the precisions s and d are.
bool holds_units(const Column& column) {
  const bool is_named = is_named_for(column, {"unit", "units"});
  bool is_plain = is_named;
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    const std::string_view cell = column.cells[row];
    if (find_unit(cell)) {
      is_plain = is_plain || cell.size() > 1;
    } else if (!spells_missing(cell) && (!is_named || cell.find('/') == std::string_view::npos)) {
      return false;
    }
  }
  return is_plain;
}

/// What was run comes before its parameters, and its whole name last, so that the advice is the
/// column that says least.
std::vector<const Column*> columns_that_name_results(const Table& table) {
  std::vector<const Column*> naming;
  for (const auto& column : table.columns()) {
    if (column->names_a_result) {
      naming.push_back(column.get());
    }
  }
  std::ranges::stable_sort(naming, {}, [](const Column* column) {
    const std::string name = lower_case(column->name);
    return name == "command" || name == "benchmark" ? 0 : name.ends_with("name") ? 2 : 1;
  });
  return naming;
}

}  // namespace

std::vector<std::string> suspect_labels(const Table& table, const std::string& column,
                                        const Levels& levels) {
  std::vector<std::string> lines;
  const auto first_row = [&](std::size_t level) -> std::size_t {
    return std::ranges::find(levels.of_row, level) - levels.of_row.begin();
  };
  std::unordered_map<std::string, std::size_t> level_of;
  for (std::size_t level = 0; level < levels.labels.size() && lines.empty(); ++level) {
    if (const auto [twin, is_new] = level_of.emplace(essence_of(levels.labels[level]), level);
        !is_new) {
      lines.push_back(fmt::format(
          "warning: {}: {} and {} differ only in letter case, padding or a mark at one end, "
          "and are taken as two labels",
          table.place(first_row(level), column), quote(levels.labels[level]),
          quote(levels.labels[twin->second])));
    }
  }
  if (const std::string& label = table.at(column).unevenly_padded; !label.empty()) {
    lines.push_back(fmt::format(
        "warning: {}, column {}: {} is written with padding and without, and is taken as one label",
        printable(table.origin()), quote(column), quote(label)));
  }
  if (const std::optional<std::string> line = suspect_equal_amounts(table, table.at(column))) {
    lines.push_back(*line);
  }
  const std::vector<bool>& gaps = table.at(column).gaps;
  if (const std::size_t row = std::ranges::find(gaps, true) - gaps.begin(); row < gaps.size()) {
    lines.push_back(fmt::format(
        "warning: {}: {} has no quotes among labels that have, which is how R writes a missing "
        "one. It is taken as a label; {} leaves such rows out",
        table.place(row, column), quote(table.column(column)[row]), option::drop_missing.name()));
  }
  if (const std::optional<std::size_t> row = row_of_totals(table, levels)) {
    lines.push_back(fmt::format(
        "warning: {}: the last row, {}, may be a summary of the others; if so, remove it",
        table.place(*row, column), quote(levels.labels[levels.of_row[*row]])));
  }
  return lines;
}

std::vector<std::string> suspect_numbers(const Table& table, const std::string& name) {
  const Column& column = table.at(name);
  const auto warning = [&](std::size_t row, const std::string& reading) {
    return fmt::format("warning: {}: {} {}; if the cells are labels, add {}",
                       table.place(row, name), quote(column.cells[row]), reading,
                       option::categorical.with(name));
  };
  if (const std::optional<std::size_t> row = column.stray_truth_value()) {
    return {warning(*row, fmt::format("is taken as {:g}, beside other numbers than 0 and 1",
                                      column.value(*row)))};
  }
  if (!column.values || !column.unit.empty()) {
    return {};  // each cell is one digit, or is no version
  }
  std::map<double, std::string_view> fractions;
  for (std::size_t row = 0; row < table.rows() && fractions.size() <= many_values; ++row) {
    const double value = column.value(row);
    if (std::isnan(value) || value == std::floor(value)) {
      continue;
    }
    const std::string_view cell = column.cells[row];
    const std::string_view first = fractions.emplace(value, cell).first->second;
    if (first != cell && (first.starts_with(cell) || cell.starts_with(first))) {
      return {warning(row, fmt::format("and {} are taken as one number", quote(first)))};
    }
  }
  return {};
}

std::vector<std::string> suspect_options(const Table& table,
                                         const std::vector<std::string>& columns) {
  std::vector<std::string> identifiers;
  std::vector<std::string> outcomes;
  for (const std::string& name : columns) {
    if (looks_like_identifier(table.at(name))) {
      identifiers.push_back(name);
    } else if (looks_like_outcome(table.at(name))) {
      outcomes.push_back(name);
    }
  }
  if (identifiers.empty() && outcomes.empty()) {
    return {};
  }
  return {advise_ignoring(table, identifiers, outcomes)};
}

std::vector<std::string> suspect_na(const Table& table, const std::string& name,
                                    const std::vector<std::string>& labels) {
  constexpr std::array words{"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"};
  const auto word = std::ranges::find_first_of(
      labels, words, [](const std::string& label, const char* each) { return label == each; });
  if (!table.at(name).gaps.empty() || word == labels.end()) {
    return {};
  }
  return {fmt::format(
      "note: {}, column {}: {} is taken as a label; if it means that one is missing, empty "
      "those cells",
      printable(table.origin()), quote(name), quote(*word))};
}

std::vector<std::string> suspect_text(const Table& table, const std::string& name,
                                      const std::vector<std::string>& labels) {
  const Column& column = table.at(name);
  const std::string place = fmt::format("{}, column {}", printable(table.origin()), quote(name));
  std::vector<std::string> lines;
  if (const auto gap = std::ranges::find_if(labels, spells_missing);
      gap != labels.end() && column.gaps.empty()) {
    lines.push_back(
        fmt::format("warning: {}: {} is taken as a label; if it means that a value is missing, "
                    "empty those cells",
                    place, quote(*gap)));
  }
  const auto with_unit = std::ranges::find_if(labels, [](const std::string& label) {
    return !parse_numeral(label, '.') && !parse_numeral(label, ',') && !spells_missing(label);
  });
  const auto may_be_amount = [](const std::string& label) {
    return starts_as_number(label) || spells_missing(label);
  };
  if (with_unit != labels.end() && std::ranges::all_of(labels, may_be_amount) &&
      labels.size() > 2) {
    lines.push_back(fmt::format(
        "warning: {}: cells such as {} are no numbers, so each is taken as a label. If they are "
        "amounts, write them without units{}",
        place, quote(*with_unit),
        column.unit.empty() ? "."
                            : fmt::format(", or to read them in {}, add {}", column.unit,
                                          option::numeric.with(name))));
  }
  return lines;
}

std::vector<std::string> suspect_units(const Table& table, const std::string& name,
                                       bool is_response) {
  const Column& numbers = table.at(name);
  if (!numbers.unit.empty() || numbers.is_metadata) {
    return {};
  }
  for (const auto& column : table.columns()) {
    if (!column->is_text || !holds_units(*column) ||
        !(is_response || folded(column->name).starts_with(folded(name)))) {
      continue;
    }
    const std::string_view first = column->cells[0];
    for (std::size_t row = 1; row < table.rows(); ++row) {
      const std::string_view unit = column->cells[row];
      if (unit != first && !(find_unit(unit) && find_unit(unit) == find_unit(first))) {
        return {fmt::format(
            "warning: {}: this row has {} and the first has {}, but the numbers of {} are taken as "
            "they are; if these are their units, write each in its number's cell, as in '2.5 ms'",
            table.place(row, column->name), quote(column->cells[row]), quote(first), quote(name))};
      }
    }
  }
  return {};
}

std::vector<std::string> suspect_programs(const Table& table,
                                          const std::vector<std::string>& used) {
  const std::vector<const Column*> naming = columns_that_name_results(table);
  if (naming.empty()) {
    return {};
  }
  const Partition alike = partition_by(table, used);
  for (const Column* column : naming) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const std::string_view first = column->cells[alike.first_row[alike.class_of_row[row]]];
      if (column->cells[row] != first) {
        return {
            fmt::format("warning: {}: nothing that the model reads tells {} from {}, so their runs "
                        "are taken as repeats\nBind {} to a factor or in a block, or add {}",
                        table.place(row, column->name), quote(column->cells[row]), quote(first),
                        quote(column->name), option::ignore.with(column->name))};
      }
    }
  }
  return {};
}

}  // namespace cenote
