#include "report/export.h"

#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "report/files.h"
#include "support/outputs.h"

namespace cenote::cli {
namespace {

struct ExportArguments {
  std::string format;
  std::string output;
  bool is_of_likelihood = false;
};

void add_export_flags(CLI::App& command, Arguments& arguments, ExportArguments& own) {
  add_fit_file(command, arguments)->required();
  add_word(command, "--format", own.format, split(option::export_format.choices, '|'),
           "Tidy CSV, or Stan's with a file for each chain (csv)");
  command.add_option("-o,--output", own.output, "A file (standard output); for stan, a folder")
      ->type_name("PATH");
  command.add_flag("--log-likelihood", own.is_of_likelihood,
                   "Write each row's log likelihood, and not the parameters");
}

ExitCode run_export(const Arguments& arguments, const ExportArguments& own) {
  const FitFile fit = open_fit(arguments.fit_file);
  const bool is_printed = own.output.empty() || own.output == "-";
  const auto write_tidy = own.is_of_likelihood ? write_tidy_log_likelihood : write_tidy_csv;
  if (own.format == "stan") {
    if (own.is_of_likelihood) {
      throw UserError("--log-likelihood is written only as tidy CSV; leave out --format stan");
    }
    if (is_printed) {
      throw UserError(
          "Stan CSV has a file for each chain; name a folder for them, as in -o chains");
    }
    export_for_stan(fit, own.output);
    print_notes({fmt::format("Wrote {} to {}, and the labels of their columns to names.txt.",
                             counted(fit.chains(), "chain"), printable(own.output))});
  } else if (is_printed) {
    write_tidy(fit, print_result);
  } else {
    write_file({"-o", own.output, outputs::draws, {arguments.fit_file}},
               [&](const LineWriter& write) { write_tidy(fit, write); });
  }
  return Done;
}

}  // namespace

void add_export_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "export", "Write a fit's draws as CSV", add_export_flags,
              run_export);
}

}  // namespace cenote::cli
