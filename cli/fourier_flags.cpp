#include <memory>

#include "cli/flags.h"
#include "cli/fourier.h"

namespace cenote::cli {
namespace {

fourier::Range parse_range(const std::string& text) {
  const std::vector<std::string> parts = split(text, ',');
  const std::optional<double> low = parse_number(trim(parts.front()));
  const std::optional<double> high = parse_number(trim(parts.back()));
  if (parts.size() != 2 || !low || !high || *low >= *high) {
    throw UserError("--range takes a lower and a higher number, as in 0.5,20, not " + quote(text));
  }
  return {*low, *high};
}

void add_learning_flags(CLI::App& command, FourierArguments& own) {
  const auto take_method = [&](const std::string& name) {
    if (name != "sparse" && name != "progressive") {
      throw UserError("--method takes sparse or progressive, not " + quote(name));
    }
    own.learning.method = name == "sparse" ? fourier::Method::Sparse : fourier::Method::Progressive;
  };
  command
      .add_option_function<std::string>("--method", take_method,
                                        "Ours, or the published algorithm (sparse)")
      ->type_name("sparse|progressive");
  command
      .add_option_function<std::string>(
          "--range", [&](const std::string& text) { own.range = parse_range(text); },
          "Known bounds of the target (a table's own)")
      ->type_name("LO,HI");
  add_number(
      command, "--error", own.learning.error, 1e-6, 4,
      "Mean squared error to certify, where the range is -1 to 1 (0.1; a table is used whole)");
  add_number(command, "--confidence", own.learning.confidence, 0, 1, "Of the certificate (95%)");
  add_number(command, "--growth", own.learning.growth, 1, unbounded,
             "Of t, in each round of the published algorithm (2)");
  add_whole(command, "--budget", own.learning.budget, 1, 100'000, "The most configurations to run");
}

void add_program_flags(CLI::App& command, FourierArguments& own) {
  CLI::Option* measure =
      command
          .add_option("--measure", own.program.command,
                      "The program to time, as in 'xz {fast?-1:-9} -T{threads} data'")
          ->type_name("COMMAND");
  command.add_flag("--read-output", own.program.reads_output,
                   "Take the last word that it prints, and not its time");
  command.add_option("--valid", own.valid_file, "A CSV file of the allowed configurations (all)")
      ->type_name("FILE");
  add_number(command, "--time-limit", own.program.time_limit, 0, unbounded,
             "Seconds after which a run has failed (600)");
  add_whole(command, "--repeats", own.program.repeats, 1, 1000,
            "Runs of a configuration; twice as many if they vary by over 10% (5)");
  command.add_option("--log", own.log_file, "Where runs are kept (the output's name, and .log)")
      ->type_name("FILE");
  command.add_flag("--retry-failed", own.program.retries_failures,
                   "Run again what failed in the log");
  for (const char* flag :
       {"--read-output", "--valid", "--time-limit", "--repeats", "--log", "--retry-failed"}) {
    command.get_option(flag)->needs(measure);
  }
  measure->excludes("--target")->excludes("--ignore");
}

}  // namespace

void add_fourier_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  const auto own = std::make_shared<FourierArguments>();
  CLI::App& command =
      *app.add_subcommand("fourier", "Learn performance over binary options, to a certified error");
  command.add_option("DATA", arguments.tables,
                     "A CSV file of measurements, unless there is --measure");
  command.add_option("--target", own->target, "The column that was measured")->type_name("COLUMN");
  add_list(command, "--options", own->option_lists, "NAME,...",
           "The binary options (the other columns)");
  add_list(command, "--ignore", arguments.ignored, "COLUMN,...", "Columns that are no options");
  command.add_option("-o,--output", own->model_file, "Where to write the model (model.json)")
      ->type_name("FILE");
  command.add_option("--emit-model", own->pool_file, "Write a Pool program with the learned terms")
      ->type_name("FILE");
  command.add_option("--plot", own->plot_file, "Write the spectrum as SVG")->type_name("FILE");
  command.add_flag("--whole", own->is_whole, "The table has every valid configuration");
  add_table_flags(command, arguments);
  add_learning_flags(command, *own);
  add_program_flags(command, *own);
  command.add_flag("--dry-run", own->is_dry_run, "Only say how many measurements are ahead");
  command.add_flag("--strict", arguments.strict, "Exit with code 3 if --error is not certified");
  command.add_flag("--quiet", arguments.quiet, "Print no progress or notes");
  add_seed_and_threads(command, arguments.options, "1");
  add_format(command, arguments);
  commands[&command] = [own](const Arguments& given) { return run_fourier(given, *own); };
}

}  // namespace cenote::cli
