#include <filesystem>
#include <ranges>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/text.h"
#include "table/benchmarks/tools.h"

// A sample of criterion's is the time of many iterations, and each has another number of them.
namespace cenote::benchmarks {
namespace {

void add_samples(Run run, const Json& counts, const Json& totals, const Unit& unit,
                 std::vector<Run>& runs) {
  for (std::size_t i = 0; i < std::max(counts.size(), totals.size()); ++i) {
    const double count = counts.at(i).get<double>();
    run.measurements = {{"time", cell_of(unit.to_base(totals.at(i).get<double>() / count))},
                        {"iterations", cell_of(count)},
                        {"run", std::to_string(i + 1)}};
    runs.push_back(run);
  }
}

/// "group/function", without the parameter.
Column benchmark_column(const Table& table) {
  Column column{.name = "benchmark", .is_text = true, .is_metadata = true, .names_a_result = true};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view function = table.column("function")[row];
    column.cells.push_back(
        fmt::format("{}{}{}", table.column("group")[row], function.empty() ? "" : "/", function));
  }
  return column;
}

/// The folders of "target/criterion/sort/quick/10/new/sample.json" name the benchmark, even if the
/// path starts among them.
Run run_of_path(const std::string& path) {
  std::error_code unknown;
  const std::string whole = std::filesystem::absolute(path, unknown).lexically_normal().string();
  const bool is_in_target =
      whole.find("/target/criterion/") != std::string::npos && whole.ends_with(".json");
  const std::vector<std::string> parts = split(printable(is_in_target ? whole : path), '/');
  const auto root = std::ranges::find(std::views::reverse(parts), "criterion").base();
  if (root == parts.begin() || parts.end() - root < 3) {
    return {.identity = {{"benchmark", printable(path)}}};
  }
  Run run;
  add_name(run, *root, std::span(root + 1, parts.end() - 2));
  return run;
}

bool has_any_cell(const Column& column) {
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    if (!column.cells[row].empty()) {
      return true;
    }
  }
  return false;
}

}  // namespace

Table read_criterion_sample(const Json& file, const std::string& origin) {
  std::vector<Run> runs;
  add_samples(run_of_path(origin), file.at("iters"), file.at("times"), unit_of_time("ns", origin),
              runs);
  Table table = table_of(std::move(runs), origin);
  table.notes.emplace_back(
      "note: criterion's samples are taken for nanoseconds, which they are unless "
      "the benchmark has a measurement of its own");
  return table;
}

Table read_criterion_messages(const Json& messages, const std::string& origin) {
  std::vector<Run> runs;
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const Json& message = messages.at(i);
    if (member(message, "reason") != "benchmark-complete") {
      continue;
    }
    const std::string name = cell_of(message.at("id"));
    const std::vector<std::string> parts = split(name, '/');
    Run run{.identity = {{"name", name}}, .result = i};
    add_name(run, parts[0], std::span(parts).subspan(1));
    const Unit unit = unit_of_time(cell_of(message.at("unit")),
                                   fmt::format("{}: {}", printable(origin), quote(name)));
    add_samples(run, message.at("iteration_count"), message.at("measured_values"), unit, runs);
  }
  return table_of(std::move(runs), origin);
}

std::optional<Table> read_criterion_csv(const Table& given) {
  const std::string total = given.has("unit") ? "sample_measured_value" : "sample_time_nanos";
  if (!has_all(given, {"group", "function", "value", total.c_str(), "iteration_count"}) ||
      given.has("time") || given.has("benchmark")) {
    return std::nullopt;
  }
  const Numbers totals = given.numbers(total);
  const Numbers counts = given.numbers("iteration_count");
  std::vector<double> seconds(given.rows());
  for (std::size_t row = 0; row < given.rows(); ++row) {
    const std::optional<Unit> unit =
        find_unit(given.has("unit") ? given.column("unit")[row] : "ns");
    if (!unit || !unit->is_time()) {
      return std::nullopt;  // it counts cycles, or something else
    }
    seconds[row] = unit->to_base(totals[row] / counts[row]);
  }
  static const std::set<std::string> of_the_harness{
      "group", "function", "throughput_num", "throughput_type", "unit", "iteration_count"};
  Table table = given;
  for (const std::string& name : given.names()) {
    Column column = given.at(name);
    column.is_metadata = column.is_metadata || of_the_harness.contains(name) || name == total ||
                         !has_any_cell(column);
    column.names_a_result = name == "value";
    if (name == total) {
      column.remark = fmt::format(
          "warning: {}, column {}: criterion's sample is the time of all its iterations; the "
          "column 'time' has that of one, in seconds",
          printable(table.origin()), quote(name));
    }
    table.put(std::move(column));
  }
  table.add(benchmark_column(given));
  table.add(time_column(seconds));
  return table;
}

}  // namespace cenote::benchmarks
