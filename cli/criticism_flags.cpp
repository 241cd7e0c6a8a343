#include <memory>

#include "cli/criticism.h"
#include "cli/flags.h"

namespace cenote::cli {
namespace {

CLI::Option* add_choice(CLI::App& command, const std::string& flag, std::string& target,
                        const std::vector<std::string>& choices, const std::string& help) {
  const auto take = [=, &target](const std::string& text) {
    if (std::ranges::count(choices, text) == 0) {
      throw UserError(
          fmt::format("{} takes one of {}, not {}", flag, join(choices, ", "), quote(text)));
    }
    target = text;
  };
  return command.add_option_function<std::string>(flag, take, help)->type_name(join(choices, "|"));
}

void add_simulate_flags(CLI::App& command, Arguments& arguments, CriticismArguments& own) {
  add_model_flags(command, arguments);
  command.get_option("MODEL")->description(
      "A model, to draw from its prior; or a fit, from its posterior");
  add_whole(command, "--draws", own.simulations, 1, 1'000'000, "Tables to simulate (1)");
  add_list(command, "--given", own.given, "NAME=VALUE,...|FILE",
           "Parameters that are not drawn; a file has parameter and value");
  command
      .add_option("--parameters", own.parameters_file, "Write the parameters that were used as CSV")
      ->type_name("FILE");
  add_seed_and_threads(command, arguments.options, "random");
  add_format(command, arguments);
}

void add_compare_flags(CLI::App& command, Arguments& arguments, CriticismArguments& own) {
  command.add_option("FITS", own.files, "Fits of the same rows")->required();
  command.add_flag("--pointwise", own.is_pointwise, "List each row's elpd and Pareto k");
  add_threads(command, arguments.options);
  add_format(command, arguments);
}

void add_calibrate_flags(CLI::App& command, Arguments& arguments, CriticismArguments& own) {
  add_model_flags(command, arguments);
  add_whole(command, "--simulations", own.calibration.simulations, 10, 1'000'000,
            "Tables to simulate and fit (200)");
  add_sampler_flags(command, own.calibration.fit, arguments);
  command.add_flag("--strict", arguments.strict, "Exit with code 3 if it is not calibrated");
  add_format(command, arguments);
}

void add_sensitivity_flags(CLI::App& command, Arguments& arguments, CriticismArguments& own) {
  command.add_option("FIT_OR_MODELS_AND_DATA", own.files, "A fit; or models, then a CSV file")
      ->required();
  add_list(command, "--priors", own.scaling.priors, "all|NAME,...",
           "Of a fit: whose priors to scale (those at the top)")
      ->delimiter(',');
  add_number(command, "--threshold", own.scaling.threshold, 0, unbounded,
             "Of a fit: the sensitivity that counts (0.05)");
  add_list(command, "--vary", own.varied, "NAME=VALUE,...",
           "Fit again with each value of a constant");
  add_list(command, "--keep", own.sweep.keep, "NAME,...",
           "Show only these parameters and definitions")
      ->delimiter(',');
  add_binding_flags(command, arguments);
  add_sampler_flags(command, own.sweep, arguments);
  command.add_flag("--strict", arguments.strict, "Exit with code 3 if a fit's diagnostic fails");
  add_format(command, arguments);
}

void add_explain_flags(CLI::App& command, Arguments& arguments, CriticismArguments& own) {
  add_model_flags(command, arguments);
  add_choice(command, "--format", own.format, {"text", "latex", "svg", "dot"},
             "Words, LaTeX and rewrites; LaTeX alone; or the plate diagram");
  add_choice(command, "--stage", own.stage, {"ast", "ir", "gradient", "llvm", "asm"},
             "Print a stage of the compiler")
      ->excludes("--format");
  add_rewrite_flag(command, arguments);
}

void add_report_flags(CLI::App& command, Arguments& arguments, CriticismArguments& own) {
  add_fit_file(command, arguments)->required();
  command.add_option("-o,--output", own.output, "Where to write the page (report.html)")
      ->type_name("FILE");
  command.add_option("--plots", own.plots_folder, "Write each plot there too, as SVG")
      ->type_name("FOLDER");
  command.add_option("--effect", own.effect, "Whose influences to show, where there is a choice")
      ->type_name("NAME");
  add_threads(command, arguments.options);
}

void add_export_flags(CLI::App& command, Arguments& arguments, CriticismArguments& own) {
  add_fit_file(command, arguments)->required();
  add_choice(command, "--format", own.format, {"csv", "stan"},
             "Tidy CSV, or Stan's with a file for each chain (csv)");
  command.add_option("-o,--output", own.output, "A file (standard output); for stan, a folder")
      ->type_name("PATH");
}

}  // namespace

void add_criticism_commands(CLI::App& app, Arguments& arguments, Commands& commands) {
  const auto own = std::make_shared<CriticismArguments>();
  const auto add = [&](const char* name, const char* help, auto add_flags, auto run) {
    CLI::App* command = app.add_subcommand(name, help);
    add_flags(*command, arguments, *own);
    commands[command] = [own, run](const Arguments& given) { return run(given, *own); };
  };
  add("explain", "Show a model in words, LaTeX and plates, and how it is compiled",
      add_explain_flags, run_explain);
  add("simulate", "Make tables from a model's prior, given parameters, or a fit",
      add_simulate_flags, run_simulate);
  add("compare", "Rank fits by how well they predict a row that is left out", add_compare_flags,
      run_compare);
  add("sensitivity", "Say how far the results depend on the priors", add_sensitivity_flags,
      run_sensitivity);
  add("calibrate", "Check that fits of simulated tables recover their parameters",
      add_calibrate_flags, run_calibrate);
  add("report", "Write a page of plots about a fit", add_report_flags, run_report);
  add("export", "Write a fit's draws as CSV", add_export_flags, run_export);
}

}  // namespace cenote::cli
