#include "report/regressions.h"

#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tables.h"
#include "report/plots/figures.h"
#include "support/outputs.h"

namespace cenote::cli {
namespace {

/// The first three are those of TableFormat.
enum class SuiteFormat { Aligned, Csv, Json, Markdown };

struct GateArguments {
  std::string before;
  std::string after;
  GateOptions options;
  SuiteFormat format = SuiteFormat::Aligned;
};

struct ChangesArguments {
  std::string series;
  std::string plot_file;
  ChangesOptions options;
  SuiteFormat format = SuiteFormat::Aligned;
};

void add_suite_flags(CLI::App& command, Arguments& arguments, SuiteOptions& options,
                     SuiteFormat& format) {
  add_flag_read_by(command, option::least_change, options.threshold, read_least_change, "X",
                   "The least change that matters (2%)");
  add_list(command, "--bind", arguments.bindings, "NAME=COLUMN,...",
           "Columns for time and benchmark; the second takes a+b");
  add_choice(command, {{"format"}, "table|csv|json|markdown"}, format, "How to print the result");
  add_list(command, "--set", arguments.settings, "NAME=VALUE,...",
           "Values for the model's constants");
  add_prior(command, arguments);
  add_table_flags(command, arguments);
  FitOptions& fit = options.fit;
  add_number(command, option::chains, fit.chains, "Chains");
  add_number(command, option::draws, fit.draws,
             "Draws in each chain (250, and up to 1000 for a small table)");
  add_number(command, option::warmup, fit.sampler.warmup, "Warm-up draws in each chain");
  add_seed_and_threads(command, fit, std::to_string(*fit.seed));
  command.add_flag("--quiet", arguments.quiet, "Print no progress, and fewer notes");
}

void add_gate_flags(CLI::App& command, Arguments& arguments, GateArguments& own) {
  command
      .add_option("OLD", own.before,
                  "A benchmark's file, a table of benchmark and time, or a folder of either")
      ->required();
  command.add_option("NEW", own.after, "The same, after the change")->required();
  command.add_flag(option::same_machine.name(), own.options.is_same_machine,
                   "Count what all benchmarks have in common as a change");
  command.add_flag(option::exact.name(), own.options.is_exact,
                   "Compare counts that never vary, without a model");
  add_number(command, option::gate_probability, own.options.probability,
             "The probability at which a benchmark has changed")
      ->type_name("P");
  add_suite_flags(command, arguments, own.options, own.format);
}

void add_changes_flags(CLI::App& command, Arguments& arguments, ChangesArguments& own) {
  const auto add_column = [&](const UserOption& option, std::string& target, const char* help) {
    command.add_option(option.name(), target, help)->type_name("COLUMN");
  };
  command.add_option("HISTORY", arguments.tables, "Tables of runs, or benchmarks' files")
      ->required();
  add_column(option::order, own.options.order, "Names the commits, from the oldest (commit)");
  add_column(option::series, own.series, "Names the benchmarks (benchmark)");
  add_column(option::runner, own.options.runner, "Names the machine of each run");
  add_column(option::date, own.options.date, "Dates or numbers that order the commits");
  add_number(command, option::false_discoveries, own.options.false_discovery_rate,
             "The share of the listed steps that may be false (5%)");
  command.add_option("--plot", own.plot_file, "Write the series with their steps as SVG")
      ->type_name("FILE");
  add_suite_flags(command, arguments, own.options, own.format);
}

/// Runs `work` with the flags that only the command line has put into its options.
template <typename Options, typename Work>
auto with_progress(const Arguments& arguments, Options options, const Work& work) {
  options.columns.merge(assignments("--bind", arguments.bindings, "time=seconds"));
  options.priors = arguments.priors;
  options.fit.constants = changed_constants(arguments);
  ProgressLine progress(!arguments.quiet, "sampling");
  options.fit.on_progress = [&](const Progress& state) { progress.update(state); };
  return work(options);
}

template <typename Result>
void print_suite(const Result& result, const ResultTable& table, SuiteFormat format) {
  if (format == SuiteFormat::Csv || format == SuiteFormat::Json) {
    print_table(table, static_cast<TableFormat>(format));
  } else {
    print_result(describe(
        result, format == SuiteFormat::Markdown ? TextFormat::Markdown : TextFormat::Plain));
  }
}

/// A folder stands for the files in it.
Table read_side(const Arguments& arguments, const std::string& path) {
  std::error_code is_no_folder;
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, is_no_folder)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) {
      files.push_back(entry.path().string());
    }
  }
  if (!is_no_folder && files.empty()) {
    throw UserError(fmt::format("the folder {} has no files", quote(path)));
  }
  std::ranges::sort(files);
  return read_tables(arguments, is_no_folder ? std::vector{path} : files);
}

ExitCode run_gate(const Arguments& arguments, const GateArguments& own) {
  const Table before = read_side(arguments, own.before);
  const Table after = read_side(arguments, own.after);
  const Gate result = with_progress(arguments, own.options, [&](const GateOptions& options) {
    return gate(before, after, options);
  });
  print_suite(result, gate_table(result), own.format);
  print_notes(result.notes, arguments.quiet);
  return result.has_failed() ? FailedDiagnostics : Done;
}

ExitCode run_changes(const Arguments& arguments, const ChangesArguments& own) {
  std::optional<TextFile> plot;
  if (!own.plot_file.empty()) {
    require_harmless_output("--plot", own.plot_file, outputs::plot, input_files(arguments));
    plot.emplace(own.plot_file);
  }
  const Table history = read_tables(arguments, arguments.tables);
  ChangesOptions given = own.options;
  if (!own.series.empty()) {
    given.columns["benchmark"] = own.series;
  }
  const Changes result = with_progress(
      arguments, given, [&](const ChangesOptions& options) { return changes(history, options); });
  print_suite(result, steps_table(result), own.format);
  if (plot) {
    plot->write(plots::step_plot(result).svg);
    plot->commit();
  }
  print_notes(result.notes, arguments.quiet);
  return Done;
}

}  // namespace

void add_regression_commands(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "gate",
              "Say which benchmarks changed between two runs, and fail if any is slower",
              add_gate_flags, run_gate);
  add_command(app, arguments, commands, "changes", "Find the commits at which benchmarks changed",
              add_changes_flags, run_changes);
}

}  // namespace cenote::cli
