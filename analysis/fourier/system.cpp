#include "analysis/fourier/system.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"
#include "table/missing.h"
#include "workflow/binding/columns.h"

namespace cenote::fourier {
namespace {

std::vector<std::string> options_of(const Table& table, const TableColumns& columns) {
  if (std::ranges::count(columns.options, columns.target) > 0) {
    throw UserError(
        fmt::format("{} is the target, so it cannot be an option too", quote(columns.target)));
  }
  std::set<std::string> taken{table.at(columns.target).name};
  for (const std::string& pattern : columns.ignored) {
    for (const std::string& name : matching_columns(table, pattern)) {
      taken.insert(name);
    }
  }
  std::vector<std::string> options;
  for (const std::string& pattern : columns.options.empty() ? table.names() : columns.options) {
    for (const std::string& name : matching_columns(table, pattern)) {
      const bool is_named = !columns.options.empty() && table.has(pattern);
      if ((is_named || !table.at(name).is_metadata) && taken.insert(name).second) {
        options.push_back(name);
      }
    }
  }
  if (options.empty()) {
    throw UserError(printable(table.origin()) + " has no column left over for an option");
  }
  return options;
}

/// In the order of the configurations, so that that of the rows does not matter.
std::vector<Measurement> medians(const std::vector<Configuration>& rows, const Numbers& values) {
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return rows[a] < rows[b]; });
  std::vector<Measurement> distinct;
  for (std::size_t i = 0; i < order.size();) {
    const Configuration& configuration = rows[order[i]];
    std::vector<double> repeats;
    for (; i < order.size() && rows[order[i]] == configuration; ++i) {
      repeats.push_back(values[order[i]]);
    }
    distinct.push_back({configuration, median(std::move(repeats))});
  }
  return distinct;
}

double value_of(const std::vector<Measurement>& sorted, const Configuration& configuration) {
  return std::ranges::lower_bound(sorted, configuration, {}, &Measurement::configuration)->value;
}

std::string describe_repeats(const std::vector<Configuration>& rows, const Numbers& values,
                             const std::vector<Measurement>& distinct) {
  double deviations = 0;
  double sizes = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    deviations += std::abs(values[row] - value_of(distinct, rows[row]));
    sizes += std::abs(values[row]);
  }
  return fmt::format(
      "warning: the {} rows are {}, and every error is from their medians, which the rows miss by "
      "{:.1f}%; if that is more than noise, an option or a workload is left out",
      rows.size(), counted(distinct.size(), "configuration"),
      deviations > 0 ? 100 * deviations / sizes : 0);
}

}  // namespace

double System::size() const { return valid.empty() ? std::exp2(options.size()) : valid.size(); }

bool System::has_every_combination() const { return size() == std::exp2(options.size()); }

Range read_range(std::string_view text) {
  const std::vector<std::string> parts = split(text, ',');
  const std::optional<double> low = parse_number(trim(parts.front()));
  const std::optional<double> high = parse_number(trim(parts.back()));
  if (parts.size() != 2 || !low || !high || *low >= *high) {
    throw option::range.refusal(
        "a lower and a higher number, as in " + option::range.with_all({"0.5", "20"}), text);
  }
  return {*low, *high};
}

void validate(const std::optional<Range>& given) {
  if (given) {
    read_range(fmt::format("{},{}", given->low, given->high));
  }
}

System system_of_table(const Table& given, const TableColumns& columns,
                       std::optional<Range> range) {
  validate(range);
  System system{options_of(given, columns), columns.target};
  const Table table = without_missing(given, {{}, {columns.target}, system.options});
  system.notes = table.notes;
  const Numbers values = table.measurements(columns.target);
  for (std::size_t row = 0; range && row < table.rows(); ++row) {
    require_within(*range, values[row], [&] { return table.place(row, columns.target); });
  }

  const std::vector<Configuration> rows = read_configurations(table, system.options);
  const auto measured = std::make_shared<const std::vector<Measurement>>(medians(rows, values));
  for (const Measurement& measurement : *measured) {
    system.valid.push_back(measurement.configuration);
  }
  system.is_whole = columns.is_whole || system.has_every_combination();
  if (measured->size() < table.rows()) {
    system.notes.push_back(describe_repeats(rows, values, *measured));
  }
  system.range = range.value_or(range_of(*measured));
  system.measure = [measured](const Configuration& configuration) {
    return value_of(*measured, configuration);
  };
  return system;
}

std::vector<Configuration> read_configurations(const Table& table,
                                               const std::vector<std::string>& options) {
  table.require_distinct(options);
  std::vector<Configuration> rows(table.rows(), Configuration(options.size(), '0'));
  for (std::size_t option = 0; option < options.size(); ++option) {
    const Column& column = table.at(options[option]);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const double value = column.value(row);
      if (std::isnan(value) && column.is_missing(row)) {
        table.numbers(column.name);  // which says so
      }

      if (value != 0 && value != 1) {
        throw UserError(fmt::format(
            "{}: an option is 0 or 1, not {}\nGive each of its values a binary column of its own, "
            "or leave it out, as with {}. For options that are numbers, use: {}",
            table.place(row, options[option]), quote(column.cells[row]),
            option::ignore.with(options[option]), wording().fit("interactions", "")));
      }
      rows[row][option] = value == 1 ? '1' : '0';
    }
  }
  return rows;
}

std::string describe(const Configuration& configuration, const std::vector<std::string>& options) {
  std::vector<std::string> cells(options.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = fmt::format("{}={}", printable(options[i]), configuration[i]);
  }
  return join(cells, ", ");
}

void require_within(const Range& range, double value, const std::function<std::string()>& place) {
  if (value < range.low || value > range.high) {
    throw UserError(fmt::format(
        "{}: {} is outside {}; widen that, since the certificate rests on it", place(), value,
        option::range.with_all({fmt::to_string(range.low), fmt::to_string(range.high)})));
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

}  // namespace cenote::fourier
