#include "cenote/table/benchmarks.h"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cenote/support/error.h"
#include "cenote/support/text.h"
#include "cenote/table/builder.h"

namespace cenote {
namespace {

using Json = nlohmann::json;

struct Run {
  std::map<std::string, std::string> parameters;
  std::map<std::string, std::string> metadata;
  std::string failure;
};

/// A list, an object or null is an empty cell.
std::string cell_of(const Json& value) {
  if (value.is_string()) {
    return value.get<std::string>();
  }
  return value.is_number() || value.is_boolean() ? value.dump() : "";
}

/// Null if it is absent.
const Json& member(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object.at(key) : absent;
}

void add_hyperfine_runs(const Json& result, std::vector<Run>& runs) {
  Run common{.metadata = {{"command", cell_of(result.at("command"))}}};
  for (const auto& [name, value] : member(result, "parameters").items()) {
    common.parameters[name] = cell_of(value);
  }
  const Json& times = result.at("times");
  const Json& codes = member(result, "exit_codes");
  const Json& memory = member(result, "memory_usage_byte");
  for (std::size_t i = 0; i < times.size(); ++i) {
    Run& run = runs.emplace_back(common);
    run.metadata["time"] = cell_of(times.at(i));
    run.metadata["run"] = std::to_string(i + 1);
    if (memory.size() == times.size()) {
      run.metadata["memory_usage_byte"] = cell_of(memory.at(i));
    }
    if (!codes.is_null() && codes.at(i) != 0) {
      run.failure = fmt::format(
          "{} {}", quote(run.metadata["command"]),
          codes.at(i).is_null() ? "was killed" : "exited with " + printable(cell_of(codes.at(i))));
    }
  }
}

/// "BM_sort/size:8/4/min_time:0.1/threads:2" is a benchmark and its arguments, named or not.
void add_name_parts(const std::string& name, Run& run) {
  static const std::set<std::string> of_the_harness{"iterations",      "repeats",   "min_time",
                                                    "min_warmup_time", "real_time", "process_time",
                                                    "manual_time"};
  const std::vector<std::string> parts = split(name, '/');
  std::string& benchmark = run.metadata["benchmark"] = parts[0];
  std::size_t arguments = 0;
  for (const std::string& part : std::span(parts).subspan(1)) {
    const std::size_t colon = part.rfind(':');
    const std::string key = part.substr(0, colon);
    const std::string value = part.substr(colon == std::string::npos ? 0 : colon + 1);
    if (of_the_harness.contains(key)) {
      continue;
    }
    if (!parse_number(value)) {  // a fixture's method, or a captured case
      benchmark.append("/").append(part);
      continue;
    }
    ++arguments;
    run.parameters[colon == std::string::npos ? fmt::format("arg{}", arguments) : key] = value;
  }
}

void add_google_run(const Json& entry, std::vector<Run>& runs) {
  static const std::map<std::string, double> in_a_second{
      {"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1}};
  if (member(entry, "run_type") == "aggregate") {
    return;
  }
  Run& run = runs.emplace_back();
  if (member(entry, "error_occurred") == true || member(entry, "skipped") == true) {
    run.failure = quote(cell_of(entry.at("name"))) + " failed or was skipped";
    return;
  }
  for (const auto& [key, value] : entry.items()) {
    if (value.is_number() || key == "name" || key == "label") {
      run.metadata[key] = cell_of(value);
    }
  }
  run.metadata.erase("threads");  // the name has it, where it varies
  add_name_parts(cell_of(entry.at("name")), run);
  const auto unit = in_a_second.find(cell_of(entry.at("time_unit")));
  for (const char* time : {"real_time", "cpu_time"}) {
    run.metadata[time] = unit == in_a_second.end()
                             ? ""
                             : fmt::format("{}", entry.at(time).get<double>() / unit->second);
  }
}

std::vector<Run> runs_in(std::string text, const std::string& origin) {
  // Google Benchmark writes these, which JSON does not have.
  for (const char* word : {"\": NaN", "\": -NaN", "\": Infinity", "\": -Infinity"}) {
    boost::replace_all(text, word, "\": null");
  }
  std::vector<Run> runs;
  try {
    const Json file = Json::parse(text);
    for (const Json& result : member(file, "results")) {
      add_hyperfine_runs(result, runs);
    }
    for (const Json& entry : member(file, "benchmarks")) {
      add_google_run(entry, runs);
    }
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw UserError(fmt::format("{} is not the JSON of hyperfine or Google Benchmark: {}",
                                printable(origin), quote(cause.substr(cause.find(' ') + 1))));
  }
  if (runs.empty()) {
    throw UserError(
        printable(origin) +
        " has no runs; JSON is read as hyperfine's --export-json writes it, or as "
        "Google Benchmark does unless it reports aggregates only. Save other records as CSV");
  }
  // Where some benchmarks name their threads, the others have one.
  const bool has_threads = std::ranges::any_of(runs, [](const Run& run) {
    return run.metadata.contains("benchmark") && run.parameters.contains("threads");
  });
  for (Run& run : std::span(runs).first(has_threads ? runs.size() : 0)) {
    run.parameters.emplace("threads", "1");
  }
  return runs;
}

TableBuilder builder_for(const std::set<std::string>& parameters,
                         const std::set<std::string>& metadata, const std::string& origin) {
  std::vector<std::string> names;
  names.reserve(parameters.size() + metadata.size());
  for (const std::string& name : parameters) {
    names.push_back(metadata.contains(name) ? "parameter_" + name : name);
  }
  names.insert(names.end(), metadata.begin(), metadata.end());
  TableBuilder builder(origin, names, "run");
  for (std::size_t j = parameters.size(); j < names.size(); ++j) {
    builder.column(j).is_metadata = true;
  }
  return builder;
}

Table table_of(std::vector<Run>& runs, const std::string& origin) {
  std::set<std::string> parameters;
  std::set<std::string> metadata;
  for (const Run& run : runs) {
    for (const auto& [name, cell] : run.parameters) {
      parameters.insert(name);
    }
    for (const auto& [name, cell] : run.metadata) {
      metadata.insert(name);
    }
  }
  TableBuilder builder = builder_for(parameters, metadata, origin);
  std::vector<std::string_view> cells;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    cells.clear();
    for (const std::string& name : parameters) {
      cells.push_back(runs[i].parameters[name]);
    }
    for (const std::string& name : metadata) {
      cells.push_back(runs[i].metadata[name]);
    }
    if (runs[i].failure.empty()) {
      builder.add_row(cells, i + 1);
    }
  }
  return std::move(builder).finish();
}

}  // namespace

bool is_json(std::string_view text) {
  constexpr const char* blank = " \t\r\n";
  std::size_t first = text.find_first_not_of(blank);
  if (first != std::string_view::npos && text[first] == '[') {
    first = text.find_first_not_of(blank, first + 1);
  }
  if (first == std::string_view::npos || text[first] != '{') {
    return false;
  }
  const std::size_t second = text.find_first_not_of(blank, first + 1);
  return second == std::string_view::npos || text[second] == '"' || text[second] == '}';
}

Table parse_benchmarks(std::string_view text, const std::string& origin) {
  std::vector<Run> runs = runs_in(std::string(text), origin);
  const auto failed =
      std::ranges::find_if(runs, [](const Run& run) { return !run.failure.empty(); });
  Table table = table_of(runs, origin);
  if (table.rows() == 0) {
    throw UserError(fmt::format("{}: every run failed, so none is a time; {}", printable(origin),
                                failed->failure));
  }
  if (failed != runs.end()) {
    table.notes.push_back(fmt::format(
        "warning: {}: {} of {} runs failed, and are left out; in run {}, {}", printable(origin),
        runs.size() - table.rows(), runs.size(), 1 + (failed - runs.begin()), failed->failure));
  }
  return table;
}

}  // namespace cenote
