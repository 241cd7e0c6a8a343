#include "table/benchmarks/recognise.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/text.h"
#include "table/benchmarks/tools.h"

namespace cenote::benchmarks {
namespace {

constexpr const char* tools_with_json =
    "hyperfine, Google Benchmark, JMH, pytest-benchmark, go test or criterion";

/// Whether it starts as a JSON object does, or a list of them.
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

/// A file with an object on each line gives the list of them.
Json parse_json(std::string text) {
  // Google Benchmark and Python write these, which JSON does not have.
  for (const std::string after_key : {"\": ", "\":"}) {
    for (const char* word : {"NaN", "-NaN", "Infinity", "-Infinity"}) {
      boost::replace_all(text, after_key + word, "\":null");
    }
  }
  const std::size_t end = text.find('\n');
  if (end == std::string::npos || text.find('{', end) == std::string::npos ||
      !Json::accept(text.substr(0, end))) {
    return Json::parse(text);
  }
  Json objects = Json::array();
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with('{')) {
      objects.push_back(Json::parse(line));
    }
  }
  return objects;
}

/// `go test -json` has the text of each package in pieces.
std::string text_of_go_events(const Json& events) {
  std::map<std::string, std::string> of_package;
  for (const Json& event : events) {
    of_package[cell_of(member(event, "Package"))] += cell_of(member(event, "Output"));
  }
  std::string text;
  for (const auto& [package, output] : of_package) {
    text += output;
  }
  return text;
}

bool first_has(const Json& list, const char* key) {
  return list.is_array() && !list.empty() && list.at(0).contains(key);
}

std::optional<Table> read_known_json(const Json& file, const std::string& origin) {
  const Json& entries = member(file, "benchmarks");
  if (first_has(member(file, "results"), "command")) {
    return read_hyperfine(file, origin);
  }
  if (first_has(entries, "stats")) {
    return read_pytest(entries, origin);
  }
  if (first_has(entries, "name") &&
      (file.contains("context") || entries.at(0).contains("real_time"))) {
    return read_google(entries, origin);
  }
  if (first_has(file, "primaryMetric")) {
    return read_jmh(file, origin);
  }
  if (first_has(file, "Action")) {
    return read_go(text_of_go_events(file), origin);
  }
  if (first_has(file, "reason") || file.contains("reason")) {
    return read_criterion_messages(file.is_array() ? file : Json::array({file}), origin);
  }
  if (file.contains("iters") && file.contains("times")) {
    return read_criterion_sample(file, origin);
  }
  if (member(file, "mean").contains("point_estimate") || file.contains("group_id")) {
    refuse_summaries(origin, "criterion", "name the file sample.json in the folder new");
  }
  return std::nullopt;
}

Table read_json(std::string_view text, const std::string& origin) {
  try {
    if (std::optional<Table> table = read_known_json(parse_json(std::string(text)), origin)) {
      return *std::move(table);
    }
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw UserError(fmt::format("{} is not the JSON of {}: {}", printable(origin), tools_with_json,
                                quote(cause.substr(cause.find(' ') + 1))));
  }
  throw UserError(
      fmt::format("{} has no runs; JSON is read as {} writes it. Save other records as CSV",
                  printable(origin), tools_with_json));
}

/// What cannot be cut into columns may be a report that has a name.
Table read_any_csv(std::string_view text, const std::string& origin, const Dialect& dialect) {
  Table table;
  try {
    table = parse_csv(text, origin, dialect);
  } catch (const UserError&) {
    refuse_printed_report(text, origin);
    throw;
  }
  if (table.names().size() == 1) {
    refuse_printed_report(text, origin);
  }
  return table;
}

Table read_text(std::string_view text, const std::string& origin, const Dialect& dialect) {
  if (std::optional<Table> runs = read_go(text, origin, dialect)) {
    return *std::move(runs);
  }
  if (std::optional<Table> runs = read_google_csv(text, origin, dialect)) {
    return *std::move(runs);
  }
  Table table = read_any_csv(text, origin, dialect);
  for (const auto read : {read_jmh_csv, read_criterion_csv}) {
    if (std::optional<Table> described = read(table)) {
      return *std::move(described);
    }
  }
  suspect_summaries(table);
  return table;
}

}  // namespace
}  // namespace cenote::benchmarks

cenote::Table cenote::parse_results_or_csv(std::string_view text, const std::string& origin,
                                           const Dialect& dialect) {
  return benchmarks::is_json(text) ? benchmarks::read_json(text, origin)
                                   : benchmarks::read_text(text, origin, dialect);
}
