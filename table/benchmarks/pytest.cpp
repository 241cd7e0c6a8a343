#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/text.h"
#include "table/benchmarks/tools.h"

namespace cenote::benchmarks {
namespace {

/// A value of Python's may be None, a list, or an object with an address that no other run shares.
std::string label_of_value(const Json& value) {
  if (value.is_null()) {
    return "None";
  }
  std::string label = value.is_structured() ? value.dump() : cell_of(value);
  if (const std::size_t address = label.find(" at 0x");
      label.starts_with("UNSERIALIZABLE[") && address != std::string::npos) {
    label.erase(address, label.find('>', address) - address);
  }
  return label.empty() ? std::string(empty_label) : label;
}

Run run_of_test(const Json& entry) {
  const std::string name = cell_of(entry.at("name"));
  Run run{.identity = {{"benchmark", name.substr(0, name.find('['))},
                       {"name", name},
                       {"fullname", cell_of(member(entry, "fullname"))}}};
  for (const auto& [key, value] : member(entry, "params").items()) {
    run.parameters[key] = label_of_value(value);
  }
  for (const auto& [key, value] : member(entry, "extra_info").items()) {
    run.measurements[key] = cell_of(value);
  }
  run.measurements["group"] = cell_of(member(entry, "group"));
  run.measurements["iterations"] = cell_of(member(entry.at("stats"), "iterations"));
  return run;
}

}  // namespace

Table read_pytest(const Json& entries, const std::string& origin) {
  std::vector<Run> runs;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Run run = run_of_test(entries.at(i));
    run.result = i;
    const Json& rounds = member(entries.at(i).at("stats"), "data");  // each the time of one call
    if (rounds.empty()) {
      refuse_summaries(fmt::format("{}: {}", origin, quote(run.identity["name"])),
                       "pytest-benchmark",
                       "write it with --benchmark-json FILE, or add --benchmark-save-data");
    }
    for (std::size_t round = 0; round < rounds.size(); ++round) {
      run.measurements["time"] = cell_of(rounds.at(round));
      run.measurements["run"] = std::to_string(round + 1);
      runs.push_back(run);
    }
  }
  return table_of(std::move(runs), origin);
}

}  // namespace cenote::benchmarks
