#include "analysis/criticism/calibrate.h"

#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/criticism_tables.h"

namespace cenote::cli {
namespace {

struct CalibrateArguments {
  CalibrateOptions calibration;
};

void add_calibrate_flags(CLI::App& command, Arguments& arguments, CalibrateArguments& own) {
  add_model_flags(command, arguments);
  add_number(command, option::simulations, own.calibration.simulations,
             "Tables to simulate and fit");
  add_sampler_flags(command, own.calibration.fit, arguments);
  command.add_flag("--strict", arguments.strict, "Exit with code 3 if it is not calibrated");
  add_format(command, arguments);
}

ExitCode run_calibrate(const Arguments& arguments, const CalibrateArguments& own) {
  const BoundModel design = read_design(arguments);
  CalibrateOptions options = own.calibration;
  const Calibration result =
      counting_fits(!arguments.quiet, options.fit, [&] { return calibrate(design, options); });
  print_findings(
      arguments.format, [&](std::size_t most) { return calibration_table(result, most); },
      describe(result));
  print_notes(result.notes);
  return arguments.strict && result.failures() > 0 ? FailedDiagnostics : Done;
}

}  // namespace

void add_calibrate_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "calibrate",
              "Check that fits of simulated tables recover their parameters", add_calibrate_flags,
              run_calibrate);
}

}  // namespace cenote::cli
