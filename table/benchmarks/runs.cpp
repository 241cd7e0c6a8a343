#include "table/benchmarks/runs.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/text.h"
#include "table/builder.h"
#include "table/rearrange.h"

namespace cenote::benchmarks {
namespace {

using Keys = std::set<std::string>;

Keys keys_of(const std::vector<Run>& runs, Cells Run::* cells) {
  Keys keys;
  for (const Run& run : runs) {
    for (const auto& [key, cell] : run.*cells) {
      keys.insert(key);
    }
  }
  return keys;
}

/// Numbers each result that is named as an earlier one is. Returns the first such new name.
std::string keep_results_apart(std::vector<Run>& runs) {
  std::map<std::pair<Cells, Cells>, std::map<std::size_t, std::size_t>> numbers;
  std::string renamed;
  for (Run& run : runs) {
    auto& namesakes = numbers[{run.parameters, run.identity}];
    const std::size_t number = namesakes.emplace(run.result, namesakes.size() + 1).first->second;
    for (const char* key : {"command", "name", "benchmark"}) {
      if (const auto name = run.identity.find(key); number > 1 && name != run.identity.end()) {
        name->second += fmt::format(" ({})", number);
        renamed = renamed.empty() ? name->second : renamed;
      }
    }
  }
  return renamed;
}

/// The parameters come first, and then the metadata.
class RunWriter {
 public:
  RunWriter(const std::vector<Run>& runs, const std::string& origin)
      : parameters_(keys_of(runs, &Run::parameters)),
        identity_(keys_of(runs, &Run::identity)),
        metadata_(keys_of(runs, &Run::measurements)),
        builder_(origin, settle_names(), runs[0].line > 0 ? "line" : "run") {}

  void add(Run& run, std::size_t number) {
    std::vector<std::string_view> cells;
    cells.reserve(parameters_.size() + metadata_.size());
    for (const std::string& key : parameters_) {
      cells.emplace_back(run.parameters[key]);
    }
    for (const std::string& key : metadata_) {
      cells.emplace_back(identity_.contains(key) ? run.identity[key] : run.measurements[key]);
    }
    builder_.add_row(cells, run.line > 0 ? run.line : number);
  }

  Table finish() && {
    std::size_t position = 0;
    for (; position < parameters_.size(); ++position) {
      builder_.column(position).names_a_result = true;
    }
    for (const std::string& key : metadata_) {
      builder_.column(position).is_metadata = true;
      builder_.column(position++).names_a_result = identity_.contains(key);
    }
    return std::move(builder_).finish();
  }

 private:
  std::vector<std::string> settle_names() {
    metadata_.insert(identity_.begin(), identity_.end());
    std::vector<std::string> names;
    names.reserve(parameters_.size() + metadata_.size());
    for (const std::string& key : parameters_) {
      names.push_back(metadata_.contains(key) ? "parameter_" + key : key);
    }
    names.insert(names.end(), metadata_.begin(), metadata_.end());
    return names;
  }

  Keys parameters_;
  Keys identity_;
  Keys metadata_;
  TableBuilder builder_;
};

/// Even beside numbers, the empty value makes its parameter's values labels.
void take_empty_values_for_labels(const Run& run, Table& table) {
  for (const auto& [key, cell] : run.parameters) {
    if (cell == empty_label && table.has(key)) {
      set_text(table, table.at(key).is_metadata ? "parameter_" + key : key, true);
    }
  }
}

void add_parameter(Run& run, const std::string& key, const std::string& value) {
  std::string name = key;
  for (std::size_t number = 2; run.parameters.contains(name); ++number) {
    name = fmt::format("{}_{}", key, number);
  }
  run.parameters[name] = value.empty() ? empty_label : value;
}

bool is_assignment(const std::string& text) {
  const std::size_t sign = text.find('=');
  return sign != 0 && sign != std::string::npos && text.find_first_of("<([") > sign;
}

/// "W=10", or "W=10,H=5".
void add_assignments(Run& run, const std::string& part) {
  const std::vector<std::string> pieces = split(part, ',');
  for (const std::string& piece :
       std::ranges::all_of(pieces, is_assignment) ? pieces : std::vector{part}) {
    const std::size_t sign = piece.find('=');
    add_parameter(run, std::string(trim(piece.substr(0, sign))), piece.substr(sign + 1));
  }
}

}  // namespace

Table table_of(std::vector<Run> runs, const std::string& origin) {
  const auto has_failed = [](const Run& run) { return !run.failure.empty(); };
  if (runs.empty()) {
    throw UserError(printable(origin) + " has no runs");
  }
  if (std::ranges::all_of(runs, has_failed)) {
    throw UserError(fmt::format("{}: every run failed, so none is a time; {}", printable(origin),
                                runs[0].failure));
  }
  const std::string renamed = keep_results_apart(runs);
  RunWriter writer(runs, origin);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!has_failed(runs[i])) {
      writer.add(runs[i], i + 1);
    }
  }
  Table table = std::move(writer).finish();
  for (const Run& run : runs) {
    take_empty_values_for_labels(run, table);
  }
  if (const auto failed = std::ranges::find_if(runs, has_failed); failed != runs.end()) {
    table.notes.push_back(
        fmt::format("warning: {}: {} of {} runs failed, and are left out; in {}, {}",
                    printable(origin), runs.size() - table.rows(), runs.size(),
                    failed->line > 0 ? fmt::format("line {}", failed->line)
                                     : fmt::format("run {}", 1 + (failed - runs.begin())),
                    failed->failure));
  }
  if (!renamed.empty()) {
    table.notes.push_back(
        fmt::format("warning: {}: different results have one name, so the later ones are "
                    "numbered to keep them apart, as in {}",
                    printable(origin), quote(renamed)));
  }
  return table;
}

void refuse_summaries(const std::string& origin, std::string_view tool, std::string_view remedy) {
  throw UserError(fmt::format("{} has no runs, only {}'s summaries of them; {}", printable(origin),
                              tool, remedy));
}

Unit unit_of_time(std::string_view name, const std::string& place) {
  const std::optional<Unit> unit = find_unit(name);
  if (!unit || !unit->is_time()) {
    throw UserError(
        fmt::format("{}: {} is no unit of time, as ns, us, ms and s are", place, quote(name)));
  }
  return *unit;
}

void add_name(Run& run, std::string benchmark, std::span<const std::string> parts) {
  std::size_t position = 0;
  for (const std::string& part : parts) {
    const std::size_t colon = part.rfind(':');
    const std::string value = part.substr(colon == std::string::npos ? 0 : colon + 1);
    if (is_assignment(part)) {
      add_assignments(run, part);
    } else if (parse_number(value)) {
      ++position;
      add_parameter(
          run, colon == std::string::npos ? fmt::format("arg{}", position) : part.substr(0, colon),
          value);
    } else {
      benchmark.append("/").append(part);  // a fixture's method, or a captured case
    }
  }
  run.identity["benchmark"] = std::move(benchmark);
}

void keep_from_blocks_if_constant(std::vector<Run>& runs, const std::string& key) {
  Keys values;
  for (const Run& run : runs) {
    if (const auto found = run.parameters.find(key); found != run.parameters.end()) {
      values.insert(found->second);
    }
  }
  for (Run& run : std::span(runs).first(values.size() == 1 ? runs.size() : 0)) {
    run.identity.insert(run.parameters.extract(key));
  }
}

Column time_column(const std::vector<double>& seconds) {
  Column column{.name = "time", .is_metadata = true};
  for (const double value : seconds) {
    column.cells.push_back(cell_of(value));
  }
  return column;
}

std::string cell_of(double value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; }

std::string cell_of(const Json& value) {
  if (value.is_string()) {
    return value.get<std::string>();
  }
  return value.is_number() || value.is_boolean() ? value.dump() : "";
}

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object.at(key) : absent;
}

}  // namespace cenote::benchmarks
