#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/text.h"
#include "table/benchmarks/tools.h"
#include "table/rearrange.h"

namespace cenote::benchmarks {
namespace {

constexpr std::string_view rate_prefix = "ops/";

/// The time of one operation in one thread. A throughput is the sum over the threads.
double seconds_of_score(double score, std::string_view unit, double threads,
                        const std::string& place) {
  if (!unit.starts_with(rate_prefix)) {
    return unit_of_time(unit, place).to_base(score);
  }
  return unit_of_time(unit.substr(rate_prefix.size()), place).to_base(threads / score);
}

std::string note_of_throughput(const std::string& origin) {
  return fmt::format(
      "note: {}: a throughput is turned into the seconds of one operation in one thread, in 'time'",
      printable(origin));
}

/// In the mode `sample` an iteration is a histogram of [time, count], and its score is the mean.
double score_of_iteration(const Json& iteration) {
  if (!iteration.is_array()) {
    return iteration.is_number() ? iteration.get<double>() : std::nan("");
  }
  double total = 0;
  double count = 0;
  for (const Json& bin : iteration) {
    total += bin.at(0).get<double>() * bin.at(1).get<double>();
    count += bin.at(1).get<double>();
  }
  return total / count;
}

Run run_of_jmh_result(const Json& result) {
  Run run{.parameters = {{"threads", cell_of(result.value("threads", 1.0))}},
          .identity = {{"benchmark", cell_of(result.at("benchmark"))},
                       {"mode", cell_of(member(result, "mode"))}}};
  for (const auto& [name, value] : member(result, "params").items()) {
    const std::string cell = cell_of(value);
    run.parameters[name == "threads" ? "parameter_threads" : name] =
        cell.empty() ? empty_label : cell;
  }
  return run;
}

/// A profiler's metrics and a sample's percentiles follow the benchmark's name after a colon.
std::vector<std::size_t> primary_rows(const Table& table) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.column("Benchmark")[row].find(':') == std::string_view::npos) {
      rows.push_back(row);
    }
  }
  return rows;
}

bool varies(const Column& column) {
  for (std::size_t row = 1; row < column.cells.size(); ++row) {
    if (column.cells[row] != column.cells[0]) {
      return true;
    }
  }
  return false;
}

/// The columns keep JMH's names, and only parameters are left to a block.
void describe_jmh_columns(Table& table) {
  for (const std::string& name : table.names()) {
    Column column = table.at(name);
    const bool is_harness = name.starts_with("Score") || name == "Samples" || name == "Unit";
    column.names_a_result = !is_harness && !column.is_metadata;
    column.is_metadata = column.is_metadata || is_harness || name == "Benchmark" ||
                         name == "Mode" || (name == "Threads" && !varies(column));
    if (name.starts_with("Score") && varies(table.at("Unit"))) {
      column.doubt = fmt::format(
          "{}, column {}: its rows have different units, which are in 'Unit'; the column 'time' "
          "has each score in seconds",
          printable(table.origin()), quote(name));
    }
    table.put(std::move(column));
  }
}

}  // namespace

Table read_jmh(const Json& results, const std::string& origin) {
  std::vector<Run> runs;
  bool has_throughput = false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Json& result = results.at(i);
    Run run = run_of_jmh_result(result);
    run.result = i;
    const std::string benchmark = fmt::format("{}: {}", origin, quote(run.identity["benchmark"]));
    const Json& metric = result.at("primaryMetric");
    const std::string unit = cell_of(metric.at("scoreUnit"));
    has_throughput = has_throughput || unit.starts_with(rate_prefix);
    const Json& forks = member(metric, metric.contains("rawData") ? "rawData" : "rawDataHistogram");
    if (forks.empty()) {
      refuse_summaries(benchmark, "JMH",
                       "run it with -rf json, and without -Djmh.json.rawData=false");
    }
    for (std::size_t fork = 0; fork < forks.size(); ++fork) {
      for (std::size_t iteration = 0; iteration < forks.at(fork).size(); ++iteration) {
        const double seconds =
            seconds_of_score(score_of_iteration(forks.at(fork).at(iteration)), unit,
                             result.value("threads", 1.0), printable(benchmark));
        run.measurements = {{"time", cell_of(seconds)},
                            {"fork", std::to_string(fork + 1)},
                            {"run", std::to_string(iteration + 1)}};
        runs.push_back(run);
      }
    }
  }
  keep_from_blocks_if_constant(runs, "threads");
  Table table = table_of(std::move(runs), origin);
  if (has_throughput) {
    table.notes.push_back(note_of_throughput(origin));
  }
  return table;
}

std::optional<Table> read_jmh_csv(const Table& given) {
  if (!has_all(given, {"Benchmark", "Mode", "Threads", "Samples", "Score", "Unit"}) ||
      given.has("time") || primary_rows(given).empty()) {
    return std::nullopt;
  }
  Table table = select_rows(given, primary_rows(given));
  const Numbers scores = table.numbers("Score");
  const Numbers threads = table.numbers("Threads");
  std::vector<double> seconds(table.rows());
  bool has_throughput = false;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view unit = table.column("Unit")[row];
    has_throughput = has_throughput || unit.starts_with(rate_prefix);
    seconds[row] = seconds_of_score(scores[row], unit, threads[row], table.place(row, "Unit"));
  }
  describe_jmh_columns(table);
  table.add(time_column(seconds));
  table.notes.push_back(fmt::format(
      "warning: {} is JMH's CSV, in which a row is no run but the mean of a benchmark's runs; "
      "-rf json writes the runs",
      printable(table.origin())));
  if (table.rows() < given.rows()) {
    table.notes.push_back(fmt::format("note: {}: left out {} of secondary metrics",
                                      printable(table.origin()),
                                      counted(given.rows() - table.rows(), "row")));
  }
  if (has_throughput) {
    table.notes.push_back(note_of_throughput(table.origin()));
  }
  return table;
}

}  // namespace cenote::benchmarks
