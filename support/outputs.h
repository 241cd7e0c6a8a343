#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cenote {

/// A sort of file that Cenote writes.
struct OutputKind {
  std::string_view noun;
  std::string_view ending;
  std::string_view mark;  // which the first lines of each such file have
};

namespace outputs {

/// What an export for Stan calls its model, and so how its files are known again.
inline constexpr std::string_view stan_model_name = "cenote_model";

inline constexpr OutputKind fit{"a fit", ".nc", "\x89HDF"};
inline constexpr OutputKind report{"a report", ".html", "<!doctype html>"};
inline constexpr OutputKind plot{"a plot", ".svg", "<svg "};
inline constexpr OutputKind draws{"a table of draws", ".csv", "chain,draw,parameter,value\n"};
inline constexpr OutputKind parameters{"a table of simulated parameters", ".csv",
                                       "draw,parameter,value\n"};
inline constexpr OutputKind splits{"a table of splits", ".csv", "repetition,role,alpha,row\n"};
inline constexpr OutputKind stan_chain{"a chain that Cenote exported", ".csv", stan_model_name};
inline constexpr OutputKind stan_settings{"the settings of a chain that Cenote exported", ".json",
                                          stan_model_name};
inline constexpr OutputKind stan_names{"a table of a chain's columns", ".txt",
                                       "column,parameter\n"};
inline constexpr OutputKind spectrum{"a Fourier model", ".json", "\"cenote-fourier\""};
inline constexpr OutputKind emitted_model{"a model of Fourier terms", ".pool", "\nuse fourier\n"};
/// Its reader tells a log from any other file.
inline constexpr OutputKind run_log{"a log of runs", ".json", ""};

}  // namespace outputs

/// Throws unless `output` is new, empty or an earlier file of its kind, so that a slip such as
/// `-o *.csv` costs no measurements; and if it is one of the `inputs`, or has the ending of another
/// format. `asked_by` is the flag or function that the message names.
void require_harmless_output(std::string_view asked_by, const std::string& output,
                             const OutputKind& kind, const std::vector<std::string>& inputs = {});

}  // namespace cenote
