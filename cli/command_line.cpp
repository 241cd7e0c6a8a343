#include "cli/command_line.h"

#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/flags.h"
#include "support/text.h"
#include "support/version.h"

namespace cenote::cli {
namespace {

Commands add_commands(CLI::App& app, Arguments& arguments) {
  CLI::App* fit = app.add_subcommand("fit", "Sample a model's posterior and save it");
  add_model_flags(*fit, arguments);
  fit->add_option("-o,--output", arguments.fit_file, "Where to write the fit (fit.nc)")
      ->type_name("FILE");
  add_sampler_flags(*fit, arguments.options, arguments);
  add_list(*fit, "--keep", arguments.options.keep, "NAME,...",
           "Save only these parameters and definitions")
      ->delimiter(',');

  fit->add_flag("--prior-only", arguments.options.is_prior_only, "Ignore the likelihood");
  fit->add_flag("--log-likelihood", arguments.options.stores_log_likelihood,
                "Store each row's log likelihood, for ArviZ");
  fit->add_flag("--for-arviz", arguments.options.stores_checks,
                "Store that, and all else that ArviZ's checks of a model need");

  fit->add_flag("--resume", arguments.options.resumes,
                "Go on from the checkpoint of a run that was stopped");
  add_number(*fit, option::checkpoint_every, arguments.options.checkpoint_interval,
             fmt::format("Seconds between checkpoints ({})",
                         arguments.options.checkpoint_interval.value_or(0)));

  CLI::App* summary = app.add_subcommand("summary", "Summarise every parameter of a fit");
  CLI::App* predict = app.add_subcommand("predict", "Predict the response for new rows");
  for (CLI::App* command : {summary, predict}) {
    add_fit_file(*command, arguments)->required();
  }
  predict->get_option("FIT")->description("A file that fit or fourier wrote");
  predict->add_option("NEW", arguments.tables, "A CSV file with the columns that the fit read")
      ->required();
  add_table_flags(*predict, arguments);
  predict->add_flag("--no-noise", arguments.no_noise, "Predict the expected value");
  add_seed_and_threads(*predict, arguments.options, "the fit's");

  CLI::App* check = app.add_subcommand("check", "Check a model, and its data, without sampling");
  add_model_flags(*check, arguments);
  CLI::App* models = app.add_subcommand("models", "List the standard models, or print one");
  models->add_option("MODEL", arguments.model, "The model to print");

  for (CLI::App* command : {fit, summary}) {
    command->add_flag("--strict", arguments.strict, "Exit with code 3 if a diagnostic fails");
  }
  for (CLI::App* command : {fit, summary, predict, check, models}) {
    add_format(*command, arguments);
  }
  Commands commands{{fit, run_fit},
                    {summary, run_summary},
                    {predict, run_predict},
                    {check, run_check},
                    {models, run_models}};
  add_formula_command(app, arguments, commands);
  add_explain_command(app, arguments, commands);
  add_simulate_command(app, arguments, commands);
  add_compare_command(app, arguments, commands);
  add_sensitivity_command(app, arguments, commands);
  add_calibrate_command(app, arguments, commands);
  add_report_command(app, arguments, commands);
  add_export_command(app, arguments, commands);
  add_analysis_commands(app, arguments, commands);
  add_pareto_command(app, arguments, commands);
  add_regression_commands(app, arguments, commands);
  add_tuning_commands(app, arguments, commands);
  add_fourier_command(app, arguments, commands);
  return commands;
}

void require_known_command(const std::vector<std::string>& words, const Commands& commands) {
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const auto& [command, run] : commands) {
    names.push_back(command->get_name());
  }
  if (words.size() > 1 && !words[1].starts_with('-') &&
      std::ranges::find(names, words[1]) == names.end()) {
    throw UserError(fmt::format("there is no command {}{}\nRun cenote --help for the commands.",
                                quote(words[1]), did_you_mean(words[1], names)));
  }
}

}  // namespace

ExitCode parse_and_run(const std::vector<std::string>& words) {
  CLI::App app(
      "Cenote compiles hierarchical models, written in Pool, and samples their posteriors.",
      "cenote");
  app.set_version_flag("--version", std::string("cenote ") + version);
  app.require_subcommand(0, 1);
  Arguments arguments;
  const Commands commands = add_commands(app, arguments);
  require_known_command(words, commands);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
  } catch (const CLI::Success& request) {
    return static_cast<ExitCode>(app.exit(request));
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    throw UserError(
        fmt::format("{}\nRun cenote {}--help for the flags.", printable(error.what()), command));
  }
  if (!app.get_subcommands().empty()) {
    return commands.at(app.get_subcommands()[0])(arguments);
  }
  fmt::print(stderr, "{}", app.help());
  return BadInput;
}

}  // namespace cenote::cli
