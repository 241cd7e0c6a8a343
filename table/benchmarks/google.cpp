#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/text.h"
#include "table/benchmarks/tools.h"
#include "table/cells.h"
#include "table/layout.h"

namespace cenote::benchmarks {
namespace {

/// A line of Google Benchmark's report: a run, or a summary of some.
struct Entry {
  std::string name;
  std::optional<bool> is_summary;  // old JSON and all CSV do not say
  double iterations = 0;
  std::optional<double> repetitions;
  std::string time_unit;
  double real_time = 0;
  double cpu_time = 0;
  Run run;  // with its counters
};

/// "min_time:0.100" gives 0.1.
std::optional<double> setting_in(std::string_view part, std::string_view key) {
  return part.starts_with(key) ? parse_number(part.substr(key.size())) : std::nullopt;
}

bool names_a_clock(std::string_view part) {
  return part == "real_time" || part == "manual_time" || part == "process_time";
}

/// Tells summaries by their names. A benchmark's own name may end as theirs do, as BM_mean does.
class SummaryFinder {
 public:
  explicit SummaryFinder(const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      named_[entry.name].push_back(&entry);
    }
  }

  bool is_summary(const Entry& entry) const {
    static const std::set<std::string> statistics{"mean", "median", "stddev", "cv"};
    const std::string& name = entry.name;
    if (name.ends_with("_BigO") || name.ends_with("_RMS")) {
      return !(entry.iterations > 0);
    }
    for (std::size_t end = name.find('_', name.rfind('/') + 1); end != std::string::npos;
         end = name.find('_', end + 1)) {
      const std::string stem = name.substr(0, end);
      const bool is_built_in = statistics.contains(name.substr(end + 1));
      if (is_built_in && (ends_in_argument(stem) || count(stem) > count(name))) {
        return true;
      }
      // In place of its iterations, each summary of one benchmark has the number of runs.
      if (is_counted_as(entry, stem + "_mean") && is_counted_as(entry, stem + "_stddev")) {
        return true;
      }
    }
    return false;
  }

  std::size_t count(const std::string& name) const {
    return named_.contains(name) ? named_.at(name).size() : 0;
  }

 private:
  static bool ends_in_argument(const std::string& stem) {
    const std::size_t start = stem.find_last_of("/:=");
    return start != std::string::npos &&
           (parse_number(stem.substr(start + 1)) || names_a_clock(stem.substr(start + 1)));
  }

  bool is_counted_as(const Entry& entry, const std::string& name) const {
    return named_.contains(name) &&
           std::ranges::count(named_.at(name), entry.iterations, &Entry::iterations) > 0;
  }

  std::map<std::string, std::vector<const Entry*>> named_;
};

/// The parts of a name after the first. The harness adds its settings last, in a fixed order, and a
/// user's argument may have the same key; so a setting must agree with the run.
struct Arguments {
  Arguments(const Entry& entry, bool may_fix_iterations) : parts(split(entry.name, '/')) {
    family = parts[0];
    parts.erase(parts.begin());
    const std::optional<double> threads = last("threads:");
    const std::string of_threads = threads ? parts.back() : "";
    drop_if(threads.has_value());
    while (!parts.empty() && names_a_clock(parts.back())) {
      parts.pop_back();
    }
    drop_if(last("repeats:") && (!entry.repetitions || last("repeats:") == entry.repetitions));
    if (const std::optional<double> fixed = last("iterations:")) {
      has_own_iterations =
          entry.iterations != *fixed && entry.iterations != *fixed * threads.value_or(1);
      drop_if(may_fix_iterations);
    }
    for (const char* key : {"min_warmup_time:", "min_time:"}) {
      drop_if(last(key) && parts.back().find('.') != std::string::npos);
    }
    if (threads) {
      parts.push_back(of_threads);
    }
  }

  std::optional<double> last(std::string_view key) const {
    return parts.empty() ? std::nullopt : setting_in(parts.back(), key);
  }
  void drop_if(bool is_setting) { parts.resize(parts.size() - (is_setting ? 1 : 0)); }

  std::vector<std::string> parts;
  std::string family;
  bool has_own_iterations = false;
};

std::vector<Run> runs_among(const std::vector<Entry>& entries, const std::string& origin) {
  std::set<std::string> with_own_iterations;
  for (const Entry& entry : entries) {
    const Arguments arguments(entry, true);
    if (arguments.has_own_iterations && entry.run.failure.empty()) {
      with_own_iterations.insert(arguments.family);
    }
  }
  std::vector<Run> runs;
  bool has_threads = false;
  for (const Entry& entry : entries) {
    Run& run = runs.emplace_back(entry.run);
    if (!run.failure.empty()) {
      continue;
    }
    const Arguments arguments(entry, !with_own_iterations.contains(split(entry.name, '/')[0]));
    add_name(run, arguments.family, arguments.parts);
    run.identity["name"] = entry.name;
    const std::string line = run.line > 0 ? fmt::format(", line {}", run.line) : "";
    const Unit unit = unit_of_time(
        entry.time_unit, fmt::format("{}{}: {}", printable(origin), line, quote(entry.name)));
    run.measurements["real_time"] = cell_of(unit.to_base(entry.real_time));
    run.measurements["cpu_time"] = cell_of(unit.to_base(entry.cpu_time));
    has_threads = has_threads || run.parameters.contains("threads");
  }
  // Where some benchmarks name their threads, the others have one.
  for (Run& run : std::span(runs).first(has_threads ? runs.size() : 0)) {
    run.parameters.emplace("threads", "1");
  }
  return runs;
}

Table table_of_entries(const std::vector<Entry>& entries, const std::string& origin) {
  const SummaryFinder finder(entries);
  std::vector<Entry> timed;
  std::vector<std::string> only_summarised;
  std::map<std::string, std::size_t> means_so_far;
  for (const Entry& entry : entries) {
    if (!(entry.is_summary ? *entry.is_summary : finder.is_summary(entry))) {
      // A name that comes again after its own mean is another benchmark's.
      timed.emplace_back(entry).run.result += entry.run.result == 0 ? means_so_far[entry.name] : 0;
    } else if (entry.name.ends_with("_mean")) {
      const std::string stem = entry.name.substr(0, entry.name.rfind('_'));
      ++means_so_far[stem];
      if (finder.count(stem) == 0) {
        only_summarised.push_back(stem);
      }
    }
  }
  constexpr const char* remedy =
      "run it without --benchmark_report_aggregates_only and ReportAggregatesOnly()";
  if (timed.empty() && !entries.empty()) {
    refuse_summaries(origin, "Google Benchmark", remedy);
  }
  Table table = table_of(runs_among(timed, origin), origin);
  if (!only_summarised.empty()) {
    table.notes.push_back(
        fmt::format("warning: {}: there are only summaries of {}, which are left out; {}",
                    printable(origin), quote_all(only_summarised, 5), remedy));
  }
  return table;
}

std::string failure_of(const std::string& name) { return quote(name) + " failed or was skipped"; }

double number_in(const Json& object, const char* key) {
  return member(object, key).is_number() ? object.at(key).get<double>() : std::nan("");
}

Entry entry_of(const Json& object, std::map<Json, std::size_t>& instances) {
  Entry entry{
      .name = cell_of(object.at("name")),
      .iterations = number_in(object, "iterations"),
      .time_unit = object.value("time_unit", "ns"),  // the only one, before there was a choice
      .real_time = number_in(object, "real_time"),
      .cpu_time = number_in(object, "cpu_time")};
  if (object.contains("run_type")) {
    entry.is_summary = object.at("run_type") == "aggregate";
  } else if (object.contains("aggregate_name") || !object.contains("real_time")) {
    entry.is_summary =
        object.contains("aggregate_name") || object.contains("big_o") || object.contains("rms");
  }
  if (number_in(object, "repetitions") > 0) {
    entry.repetitions = number_in(object, "repetitions");
  }
  if (object.contains("family_index")) {
    const Json instance =
        Json::array({object.at("family_index"), member(object, "per_family_instance_index")});
    entry.run.result = instances.emplace(instance, instances.size() + 1).first->second;
  }
  if (member(object, "error_occurred") == true || member(object, "skipped") == true) {
    entry.run.failure = failure_of(entry.name);
    return entry;
  }
  for (const auto& [key, value] : object.items()) {
    // The name has the threads, where they vary.
    if ((value.is_number() && key != "threads") || key == "label") {
      entry.run.measurements[key] = cell_of(value);
    }
  }
  return entry;
}

/// The context comes first, and is no table.
std::optional<std::size_t> line_of_csv_header(std::string_view text) {
  constexpr std::size_t longest_context = 10'000;
  const std::string start = lower_case(text.substr(0, longest_context));
  std::size_t number = 0;
  for (const std::string& line : split_lines(start)) {
    ++number;
    const auto is_there = [&](const char* word) { return line.find(word) != std::string::npos; };
    if (!line.starts_with('#') &&
        std::ranges::all_of(std::array{"name", "real_time", "cpu_time", "time_unit"}, is_there)) {
      return number;
    }
  }
  return std::nullopt;
}

class CsvEntries {
 public:
  /// Counters are numbers that follow the error's message. Any other column is the user's.
  explicit CsvEntries(const Table& table) : table_(table) {
    static const std::set<std::string> read_apart{"name",      "real_time",      "cpu_time",
                                                  "time_unit", "error_occurred", "error_message"};
    static const std::set<std::string> measured{"iterations", "bytes_per_second",
                                                "items_per_second", "label"};
    bool is_past_message = false;
    for (const auto& column : table.columns()) {
      const std::string name = lower_case(column->name);
      if (measured.contains(name)) {
        measurements_.push_back(column.get());
      } else if (read_apart.contains(name) || column->is_metadata) {
        is_past_message = is_past_message || name == "error_message";
      } else if (is_past_message && !column->is_text) {
        measurements_.push_back(column.get());
        counters.push_back(column->name);
      } else {
        parameters_.push_back(column.get());
      }
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
      ++rows_named_[table.column("name")[row]];
    }
  }

  Entry at(std::size_t row) const {
    const std::string_view name = table_.column("name")[row];
    Entry entry{.name = std::string(name),
                .iterations = table_.at("iterations").value(row),
                .repetitions = static_cast<double>(rows_named_.at(name)),
                .time_unit = std::string(table_.column("time_unit")[row]),
                .real_time = time_at(row, "real_time"),
                .cpu_time = time_at(row, "cpu_time"),
                .run = {.line = table_.line(row)}};
    // A skipped run has "false" there, and no time.
    if (table_.has("error_occurred") && !table_.at("error_occurred").is_missing(row) &&
        (table_.at("error_occurred").value(row) == 1 || std::isnan(entry.real_time))) {
      entry.run.failure = failure_of(entry.name);
    }
    // The table keeps these columns, since a command may name them.
    for (const char* name : {"time_unit", "error_occurred", "error_message"}) {
      if (table_.has(name)) {
        entry.run.measurements[name] = name == std::string_view("time_unit") ? "s" : "";
      }
    }
    for (const Column* column : measurements_) {
      entry.run.measurements[column->name] = cell_at(*column, row);
    }
    for (const Column* column : parameters_) {
      entry.run.parameters[column->name] = cell_at(*column, row);
    }
    return entry;
  }

  std::vector<std::string> counters;

 private:
  double time_at(std::size_t row, const char* name) const {
    const Column& column = table_.at(name);
    if (!column.doubt.empty()) {
      throw UserError(column.doubt);
    }
    if (const std::string_view cell = column.cells[row];
        parse_quantity(cell) || (std::isnan(column.value(row)) && !spells_missing(cell))) {
      throw UserError(
          fmt::format("{}: {} is not a plain number", table_.place(row, name), quote(cell)));
    }
    return column.value(row);
  }

  /// With a decimal point, whatever the file has.
  static std::string cell_at(const Column& column, std::size_t row) {
    const std::string_view cell = column.cells[row];
    const bool is_respelt = !column.is_text && column.doubt.empty() &&
                            !std::isnan(column.value(row)) &&
                            parse_number(cell) != column.value(row);
    return is_respelt ? cell_of(column.value(row)) : std::string(cell);
  }

  const Table& table_;
  std::vector<const Column*> measurements_;
  std::vector<const Column*> parameters_;
  std::map<std::string_view, std::size_t> rows_named_;
};

}  // namespace

Table read_google(const Json& entries, const std::string& origin) {
  std::map<Json, std::size_t> instances;
  std::vector<Entry> all;
  all.reserve(entries.size());
  for (const Json& object : entries) {
    all.push_back(entry_of(object, instances));
  }
  return table_of_entries(all, origin);
}

std::optional<Table> read_google_csv(std::string_view text, const std::string& origin,
                                     Dialect dialect) {
  const std::optional<std::size_t> header = line_of_csv_header(text);
  if (!header || dialect.separator == ' ') {
    return std::nullopt;
  }
  dialect.header_line = dialect.header_line.value_or(*header);
  Layout layout = find_layout(text, dialect);
  layout.has_short_rows = true;  // a run that failed has no cells for the counters
  const Table rows = parse_records(text, origin, layout, dialect.decimal);
  if (!has_all(rows, {"name", "iterations", "real_time", "cpu_time", "time_unit"})) {
    return std::nullopt;
  }
  const CsvEntries reader(rows);
  std::vector<Entry> entries;
  entries.reserve(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    entries.push_back(reader.at(row));
  }
  Table table = table_of_entries(entries, origin);
  table.notes.insert(table.notes.begin(), rows.notes.begin(), rows.notes.end());
  if (!reader.counters.empty()) {
    table.notes.push_back(fmt::format("note: {}: a block takes the counters {} only by name",
                                      printable(origin), quote_all(reader.counters, 5)));
  }
  return table;
}

}  // namespace cenote::benchmarks
