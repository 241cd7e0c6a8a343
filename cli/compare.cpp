#include <deque>

#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "report/criticism_tables.h"
#include "support/parallel.h"

namespace cenote::cli {
namespace {

struct CompareArguments {
  std::vector<std::string> files;
  bool is_pointwise = false;
};

void add_compare_flags(CLI::App& command, Arguments& arguments, CompareArguments& own) {
  command.add_option("FITS", own.files, "Fits of the same rows")->required();
  command.add_flag("--pointwise", own.is_pointwise, "List each row's elpd and Pareto k");
  add_threads(command, arguments.options);
  add_format(command, arguments);
}

ExitCode run_compare(const Arguments& arguments, const CompareArguments& own) {
  std::deque<FitFile> files;
  std::vector<std::pair<std::string, const Posterior*>> fits;
  fits.reserve(own.files.size());
  for (const std::string& name : own.files) {
    fits.emplace_back(name, &files.emplace_back(open_fit(name)));
  }
  const Comparison comparison =
      compare(fits, arguments.options.threads.value_or(available_threads()));
  print_findings(
      arguments.format,
      [&](std::size_t) {
        return own.is_pointwise ? pointwise_table(comparison) : comparison_table(comparison);
      },
      describe(comparison));
  print_notes(comparison.notes);
  return Done;
}

}  // namespace

void add_compare_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "compare",
              "Rank fits by how well they predict a row that is left out", add_compare_flags,
              run_compare);
}

}  // namespace cenote::cli
