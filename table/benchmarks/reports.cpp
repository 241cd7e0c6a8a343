#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/benchmarks/tools.h"

namespace cenote::benchmarks {
namespace {

struct PrintedReport {
  std::vector<std::string_view> marks;  // which one of its lines has
  std::string_view tool;
  std::string_view remedy;
};

const std::vector<PrintedReport>& printed_reports() {
  constexpr std::string_view for_jmh = "run it with -rf json, and name the file that it writes";
  constexpr std::string_view for_hyperfine =
      "run it with --export-json FILE.json, and name that file";
  static const std::vector<PrintedReport> reports{
      {{"Benchmark ", " Time ", " CPU ", "Iterations"},
       "Google Benchmark",
       "run it with --benchmark_out=FILE.json, and name that file"},
      {{"Benchmark ", " Mode ", " Score ", " Units"}, "JMH", for_jmh},
      {{"# JMH version"}, "JMH", for_jmh},
      {{"Name (time in ", " Min ", " Max "},
       "pytest-benchmark",
       "run pytest with --benchmark-json FILE.json, and name that file"},
      {{"Time (mean ± σ)"}, "hyperfine", for_hyperfine},
      {{"Benchmark 1: "}, "hyperfine", for_hyperfine},
      {{"time:   [", "s]"},
       "criterion",
       "name its files new/sample.json under target/criterion, or save what cargo criterion "
       "--message-format=json prints"},
      {{"test ", " bench: ", "ns/iter"},
       "cargo bench",
       "it has one summary of each benchmark, and criterion's files new/sample.json have runs"},
      {{"sec/op", "│"}, "benchstat", "name the files of go test -bench that it was made from"},
      {{"name ", " time/op"},
       "benchstat",
       "name the files of go test -bench that it was made from"}};
  return reports;
}

}  // namespace

void refuse_printed_report(std::string_view text, const std::string& origin) {
  for (const PrintedReport& report : printed_reports()) {
    for (std::size_t at = text.find(report.marks[0]); at != std::string_view::npos;) {
      const std::size_t start = text.rfind('\n', at) + 1;
      const std::size_t end = text.find('\n', at);
      const std::string_view line = text.substr(start, end - start);
      const auto is_in_line = [&](std::string_view mark) {
        return line.find(mark) != std::string_view::npos;
      };
      if (std::ranges::all_of(report.marks, is_in_line)) {
        throw UserError(fmt::format("{} is the report that {} prints, and no table of runs; {}",
                                    printable(origin), report.tool, report.remedy));
      }
      at = text.find(report.marks[0], end);
    }
  }
}

void suspect_summaries(Table& table) {
  const auto warn = [&](std::string_view tool, std::string_view source_of_runs) {
    table.notes.push_back(
        fmt::format("warning: {} is {}'s CSV, in which a row is no run but a summary of several; "
                    "{} writes the runs",
                    printable(table.origin()), tool, source_of_runs));
  };
  if (has_all(table, {"command", "mean", "stddev", "median", "user", "system", "min", "max"}) ||
      has_all(table, {"command", "time_wall_clock_unit", "time_wall_clock_mean"})) {
    warn("hyperfine", "--export-json");
  } else if (has_all(table, {"name", "mean", "iqr", "outliers", "rounds"})) {
    warn("pytest-benchmark", "--benchmark-json");
  } else if (has_all(table, {"sec/op", "CI"})) {
    warn("benchstat", "go test -bench");
  }
}

}  // namespace cenote::benchmarks
