#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/text.h"
#include "table/benchmarks/tools.h"

namespace cenote::benchmarks {
namespace {

constexpr int newest_schema = 2;

/// Schema 2 has {"value": 1.5, "unit": "second"} where schema 1 has 1.5.
Json bare_value(const Json& value) { return value.is_object() ? value.at("value") : value; }

void judge_exit(Run& run, const Json& code) {
  if (code != 0) {
    run.failure =
        fmt::format("{} {}", quote(run.identity["command"]),
                    code.is_null() ? "was killed" : "exited with " + printable(cell_of(code)));
  }
}

void add_runs_of_schema_1(const Json& result, const Run& common, std::vector<Run>& runs) {
  const Json& times = member(result, "times");
  const Json& codes = member(result, "exit_codes");
  const Json& memory = member(result, "memory_usage_byte");
  for (std::size_t i = 0; i < times.size(); ++i) {
    Run& run = runs.emplace_back(common);
    run.measurements = {{"time", cell_of(times.at(i))}, {"run", std::to_string(i + 1)}};
    if (memory.size() == times.size()) {
      run.measurements["memory_usage_byte"] = cell_of(memory.at(i));
    }
    if (!codes.is_null()) {
      judge_exit(run, codes.at(i));
    }
  }
}

std::string cell_of_metric(const Json& metric) {
  const Json value = bare_value(metric);
  const std::string name = cell_of(member(metric, "unit"));
  if (name.empty() || !value.is_number()) {
    return cell_of(value);
  }
  const std::optional<Unit> unit = find_unit(name);
  if (!unit) {
    return fmt::format("{} {}", cell_of(value), name);  // which is an error if it is used
  }
  return cell_of(unit->to_base(value.get<double>()));
}

void add_runs_of_schema_2(const Json& result, Run common, std::vector<Run>& runs) {
  const std::string name = cell_of(member(result, "name"));
  common.identity["name"] = name.empty() ? common.identity["command"] : name;
  std::size_t number = 0;
  for (const Json& measurement : result.at("measurements")) {
    Run& run = runs.emplace_back(common);
    for (const auto& [key, metric] : measurement.items()) {
      if (key == "exit_code") {
        judge_exit(run, metric);
      } else {
        run.measurements[key] = cell_of_metric(metric);
      }
    }
    run.measurements["time"] = cell_of_metric(measurement.at("time_wall_clock"));
    run.measurements["run"] = std::to_string(++number);
  }
}

/// hyperfine 1 asks the system for the peak of all its children, which never falls.
void suspect_memory(Table& table) {
  if (!table.has("memory_usage_byte")) {
    return;
  }
  Column memory = table.at("memory_usage_byte");
  for (std::size_t row = 1; row < table.rows(); ++row) {
    if (memory.value(row) < memory.value(row - 1)) {
      return;
    }
  }
  memory.remark = fmt::format(
      "warning: {}, column 'memory_usage_byte': hyperfine 1.20 reports the memory of the largest "
      "child so far, not that of each run, and this column never falls. Measure each run's own, "
      "as GNU time's %M does",
      printable(table.origin()));
  table.put(std::move(memory));
}

}  // namespace

Table read_hyperfine(const Json& file, const std::string& origin) {
  if (const Json& schema = member(file, "schema_version");
      schema.is_number() && schema.get<double>() > newest_schema) {
    throw UserError(fmt::format("{} has hyperfine's schema {}, and this Cenote reads up to {}",
                                printable(origin), schema.dump(), newest_schema));
  }
  std::vector<Run> runs;
  std::size_t number = 0;
  for (const Json& result : file.at("results")) {
    Run common{.identity = {{"command", cell_of(result.at("command"))}}, .result = ++number};
    for (const auto& [name, value] : member(result, "parameters").items()) {
      const Json bare = bare_value(value);
      common.parameters[name] = bare == Json("") ? std::string(empty_label) : cell_of(bare);
    }
    const std::size_t before = runs.size();
    if (result.contains("measurements")) {
      add_runs_of_schema_2(result, common, runs);
    } else {
      add_runs_of_schema_1(result, common, runs);
    }
    if (runs.size() == before) {
      refuse_summaries(fmt::format("{}: {}", origin, quote(common.identity["command"])),
                       "hyperfine", "give the file as --export-json wrote it");
    }
  }
  Table table = table_of(std::move(runs), origin);
  suspect_memory(table);
  return table;
}

}  // namespace cenote::benchmarks
