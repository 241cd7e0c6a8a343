
#include "cli/flags.h"
#include "cli/fourier.h"

namespace cenote::cli {
namespace {

void add_learning_flags(CLI::App& command, FourierArguments& own) {
  add_choice(command, option::method, own.learning.method,
             fmt::format("Ours, or the published algorithm ({})",
                         option::method.name_at(static_cast<std::size_t>(own.learning.method))));
  add_flag_read_by(command, option::range, own.range, fourier::read_range, "LO,HI",
                   "Known bounds of the target (a table's own)");
  add_number(
      command, option::error, own.learning.error,
      fmt::format(
          "Mean squared error to certify, where the range is -1 to 1 ({}; a table is used whole)",
          fourier::default_error));
  add_number(command, option::confidence, own.learning.confidence,
             fmt::format("Of the certificate ({:g}%)", 100 * own.learning.confidence));
  add_number(command, option::growth, own.learning.growth,
             "Of t, in each round of the published algorithm");
  add_number(command, option::budget, own.learning.budget, "The most configurations to run");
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
  add_number(command, option::time_limit, own.program.time_limit,
             "Seconds after which a run has failed");
  add_number(command, option::repeats, own.program.repeats,
             "Runs of a configuration; twice as many if they vary by over 10%");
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

void add_fourier_flags(CLI::App& command, Arguments& arguments, FourierArguments& own) {
  command.add_option("DATA", arguments.tables,
                     "A CSV file of measurements, unless there is --measure");
  command.add_option("--target", own.target, "The column that was measured")->type_name("COLUMN");
  add_list(command, "--options", own.option_lists, "NAME,...",
           "The binary options (the other columns)");
  add_list(command, "--ignore", arguments.ignored, "COLUMN,...", "Columns that are no options");
  command
      .add_option("-o,--output", own.model_file,
                  fmt::format("Where to write the model ({})", own.model_file))
      ->type_name("FILE");
  command.add_option("--emit-model", own.pool_file, "Write a Pool program with the learned terms")
      ->type_name("FILE");
  command.add_option("--plot", own.plot_file, "Write the spectrum as SVG")->type_name("FILE");
  command.add_flag("--whole", own.is_whole, "The table has every valid configuration");
  add_table_flags(command, arguments);
  add_learning_flags(command, own);
  add_program_flags(command, own);
  command.add_flag("--dry-run", own.is_dry_run, "Only say how many measurements are ahead");
  command.add_flag("--strict", arguments.strict, "Exit with code 3 if --error is not certified");
  command.add_flag("--quiet", arguments.quiet, "Print no progress, and fewer notes");
  add_seed_and_threads(command, arguments.options, "1");
  add_format(command, arguments);
}

}  // namespace

void add_fourier_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "fourier",
              "Learn performance over binary options, to a certified error", add_fourier_flags,
              run_fourier);
}

}  // namespace cenote::cli
