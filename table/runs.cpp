#include "table/runs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/rearrange.h"

namespace cenote::runs {
namespace {

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

bool has_labels_among_numbers(const Column& column) {
  std::map<double, std::string_view> spellings;
  for (std::size_t row = 0; !column.is_text && row < column.cells.size(); ++row) {
    const std::string_view cell = column.cells[row];
    const double value = column.value(row);
    if (std::isnan(value) && !cell.empty()) {
      return true;
    }
    if (parse_number(cell)) {
      const std::string first(spellings.emplace(value, cell).first->second);
      if (cell != first && cell != other_spelling(first)) {
        return true;
      }
    }
  }
  return false;
}

Column with_timeouts_at_their_limits(const Table& table, const std::string& outcome) {
  Column column{.name = outcome, .is_metadata = true};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const bool is_timeout = table.column(status_column)[row] == timeout;
    const Column& source = table.at(is_timeout ? limit_column : outcome);
    const double value = source.value(row);
    if (value > table.at(limit_column).value(row)) {
      throw UserError(fmt::format(
          "{}: a run that ended in time is beyond {}, so that is no limit of this outcome",
          table.place(row, outcome), limit_column));
    }
    column.cells.push_back(std::isnan(value) ? source.cells[row] : fmt::to_string(value));
  }
  return column;
}

}  // namespace

bool is_reserved(const std::string& name) {
  return is_among(
      {status_column, limit_column, message_column, command_column, method_column, setting_column},
      lower_case(name));
}

std::vector<std::string> outcomes_in(const Table& table) {
  const auto status = std::ranges::find(table.names(), status_column);
  const auto limit = std::find(status, table.names().end(), limit_column);
  return limit == table.names().end() ? std::vector<std::string>()
                                      : std::vector<std::string>(status + 1, limit);
}

std::vector<std::string> varied_settings_in(const Table& table) {
  if (outcomes_in(table).empty() || !table.has(method_column) || table.rows() == 0) {
    return {};
  }
  const double count = parse_number(split(table.column(method_column)[0], ' ')[0]).value_or(0);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < count && table.names()[i] != status_column; ++i) {
    if (table.levels(table.names()[i]).labels.size() > 1) {
      names.push_back(table.names()[i]);
    }
  }
  return names;
}

void mark_results(Table& table) {
  const std::vector<std::string> outcomes = outcomes_in(table);
  const std::vector<std::string> names = outcomes.empty() ? outcomes : table.names();
  for (const std::string& name : names) {
    if (is_reserved(name) || is_among(outcomes, name)) {
      Column column = table.at(name);
      column.is_metadata = true;
      table.put(std::move(column));
    } else if (has_labels_among_numbers(table.at(name))) {
      set_text(table, name, true);
    }
  }
}

Table with_outcomes(Table table, const std::vector<std::string>& read,
                    const std::vector<std::string>& censored) {
  std::vector<std::string> outcomes = outcomes_in(table);
  std::erase_if(outcomes, [&](const std::string& name) { return !is_among(read, name); });
  const bool keeps_timeouts =
      std::ranges::all_of(outcomes, [&](const std::string& it) { return is_among(censored, it); });
  std::vector<std::size_t> kept;
  std::size_t timeouts = 0;
  std::size_t failures = 0;
  for (std::size_t row = 0; !outcomes.empty() && row < table.rows(); ++row) {
    const std::string_view status = table.column(status_column)[row];
    if (status == failed) {
      ++failures;
    } else if (status == timeout && !keeps_timeouts) {
      ++timeouts;
    } else {
      kept.push_back(row);
    }
  }
  if (timeouts + failures > 0) {
    if (kept.empty()) {
      throw UserError(fmt::format("{} has no run that succeeded; {} says why",
                                  printable(table.origin()), message_column));
    }
    table = select_rows(table, kept);
  }
  if (failures > 0) {
    table.notes.push_back(fmt::format("note: left out {} that failed.", counted(failures, "run")));
  }
  if (timeouts > 0) {
    table.notes.push_back(fmt::format(
        "warning: left out {} that timed out, so slow configurations look faster than they are. A "
        "model whose time is `censored above {}` uses them.",
        counted(timeouts, "run"), limit_column));
  }
  for (std::size_t i = 0; keeps_timeouts && i < outcomes.size(); ++i) {
    table.put(with_timeouts_at_their_limits(table, outcomes[i]));
  }
  return table;
}

}  // namespace cenote::runs
