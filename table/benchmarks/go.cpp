#include <utility>

#include <fmt/format.h>

#include "support/text.h"
#include "table/benchmarks/tools.h"
#include "table/layout.h"

namespace cenote::benchmarks {
namespace {

using Words = std::vector<std::string>;

Words words_of_line(std::string_view line) {
  Words words = split(join(split(trim(line), '\t'), " "), ' ');
  std::erase(words, "");
  return words;
}

bool is_whole(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

/// "1000 12.5 ns/op 16 B/op": the iterations, then values with their units.
std::optional<Cells> measurements_in(std::span<const std::string> words) {
  if (words.size() < 3 || words.size() % 2 == 0 || !is_whole(words[0])) {
    return std::nullopt;
  }
  Cells cells;
  for (std::size_t i = 1; i < words.size(); i += 2) {
    const std::optional<double> value = parse_number(words[i]);
    if ((!value && words[i] != "NaN" && !words[i].ends_with("Inf")) || parse_number(words[i + 1])) {
      return std::nullopt;
    }
    if (words[i + 1] == "ns/op" && value) {
      cells["time"] = cell_of(*value / 1e9);
    } else {
      cells.emplace(words[i + 1], words[i]);
    }
  }
  cells["iterations"] = words[0];
  return cells;
}

/// The "-8" of "BenchmarkPack/size=10-8", which may be GOMAXPROCS. Go writes no "-1".
std::string ending_of(const std::string& name) {
  const std::size_t dash = name.rfind('-');
  const bool is_count = dash != std::string::npos && is_whole(name.substr(dash + 1)) &&
                        name[dash - 1] != '=' && name[dash - 1] != '/' && name[dash + 1] != '0';
  return is_count && !name.ends_with("-1") ? name.substr(dash) : "";
}

/// Of the names of one package's output, those that end in GOMAXPROCS. With 1 there is no such
/// ending, and "sha-256" has its own; but every benchmark is run with each number, unless it fails.
std::set<std::string> names_with_processors(const std::set<std::string>& names) {
  std::set<std::string> stems;
  std::set<std::string> whole;  // names that ran with 1
  std::set<std::string> endings;
  for (const std::string& name : names) {
    const std::string stem = name.substr(0, name.size() - ending_of(name).size());
    stems.insert(stem);
    endings.insert(ending_of(name));
    if (names.contains(stem)) {
      whole.insert(stem);
    }
  }
  if (endings.size() == 1 && !endings.contains("")) {
    return names;
  }
  const std::set<std::string>& benchmarks = whole.empty() ? stems : whole;
  std::erase_if(endings, [&](const std::string& ending) {
    const std::size_t count = std::ranges::count_if(
        benchmarks, [&](const std::string& name) { return names.contains(name + ending); });
    return 2 * count <= benchmarks.size();
  });
  std::set<std::string> found = names;
  std::erase_if(found, [&](const std::string& name) {
    return whole.contains(name) || !endings.contains(ending_of(name));
  });
  return found;
}

void read_names(std::span<Run> runs) {
  std::set<std::string> names;
  for (const Run& run : runs) {
    if (run.failure.empty()) {
      names.insert(run.identity.at("name"));
    }
  }
  const std::set<std::string> with_processors = names_with_processors(names);
  for (Run& run : runs) {
    if (!run.failure.empty()) {
      continue;
    }
    const std::string& name = run.identity.at("name");
    const std::string ending = with_processors.contains(name) ? ending_of(name) : "";
    const Words parts = split(name.substr(0, name.size() - ending.size()), '/');
    add_name(run, parts[0], std::span(parts).subspan(1));
    run.parameters.emplace("gomaxprocs", ending.empty() ? "1" : ending.substr(1));
  }
}

/// The lines of `go test -bench`, which may have any others between them.
class GoReader {
 public:
  void take(const std::string& line) {
    ++line_;
    const Words words = words_of_line(line);
    if (line.starts_with("pkg: ") || line.starts_with("goos: ") || line.starts_with("PASS")) {
      end_package();
    }
    const bool is_named = line.starts_with("Benchmark");
    if (is_named) {
      name_ = words[0];
    }
    // What a benchmark prints stands between its name and its result.
    const std::optional<Cells> measured =
        measurements_in(std::span(words).subspan(is_named ? 1 : 0));
    if (measured && !name_.empty()) {
      add_run(*measured);
    } else if (const std::size_t failure = line.find("--- FAIL: Benchmark");
               failure != std::string::npos) {
      add_failure(quote(words_of_line(line.substr(failure))[2]) + " failed");
    } else if (!name_.empty() && std::ranges::count(words, "ns/op") > 0) {
      add_failure(fmt::format("the result of {} is cut or mixed with other output", quote(name_)));
    } else if (is_configuration(line, words) && (name_.empty() || line.starts_with("pkg: "))) {
      configuration_[line.substr(0, line.find(':'))] = trim(line.substr(line.find(':') + 1));
    } else if (line.starts_with("PASS") || line.starts_with("FAIL")) {
      name_.clear();
    }
  }

  void end_package() { read_names(std::span(runs).subspan(std::exchange(ended_, runs.size()))); }

  std::vector<Run> runs;

 private:
  /// As "pkg: example.com/pack" is. It holds until its key comes again.
  static bool is_configuration(const std::string& line, const Words& words) {
    return !line.empty() && line[0] >= 'a' && line[0] <= 'z' && words[0].ends_with(':') &&
           words[0] == lower_case(words[0]) && words[0] != "time:" && words[0] != "iterations:";
  }

  void add_run(const Cells& measured) {
    runs.push_back({.identity = configuration_, .measurements = measured, .line = line_});
    runs.back().identity["name"] = std::exchange(name_, {});
  }

  void add_failure(std::string failure) {
    runs.push_back({.failure = std::move(failure), .line = line_});
    name_.clear();
  }

  std::size_t line_ = 0;
  std::size_t ended_ = 0;  // the runs of earlier packages
  std::string name_;       // of the benchmark whose result is awaited
  Cells configuration_;
};

}  // namespace

std::optional<Table> read_go(std::string_view text, const std::string& origin,
                             const Dialect& dialect) {
  // A table with a column of units may have the same words on its lines.
  if (!text.starts_with("goos: ") &&
      (dialect.separator == ' ' || text.find(" ns/op") == std::string_view::npos)) {
    return std::nullopt;
  }
  GoReader reader;
  for (const std::string& line : split_lines(text)) {
    reader.take(line);
  }
  reader.end_package();
  const auto is_timed = [](const Run& run) { return run.measurements.contains("time"); };
  if (text.starts_with("goos: ") ? reader.runs.empty()
                                 : std::ranges::none_of(reader.runs, is_timed)) {
    return std::nullopt;
  }
  keep_from_blocks_if_constant(reader.runs, "gomaxprocs");
  return table_of(std::move(reader.runs), origin);
}

}  // namespace cenote::benchmarks
