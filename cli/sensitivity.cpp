#include "analysis/criticism/power_scaling.h"
#include "analysis/criticism/prior_sweep.h"
#include "cli/flags.h"
#include "cli/formulas.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tables.h"
#include "report/criticism_tables.h"
#include "support/parallel.h"

namespace cenote::cli {
namespace {

struct SensitivityArguments {
  std::vector<std::string> files;
  PowerScalingOptions scaling;
  std::vector<std::string> varied;
  FitOptions sweep = PriorSweeper::defaults();
};

void add_sensitivity_flags(CLI::App& command, Arguments& arguments, SensitivityArguments& own) {
  command.add_option("FIT_OR_MODELS_AND_DATA", own.files, "A fit; or models, then a CSV file")
      ->required();
  add_list(command, "--priors", own.scaling.priors, "all|NAME,...",
           "Of a fit: whose priors to scale (those at the top)")
      ->delimiter(',');
  add_number(command, option::sensitivity_threshold, own.scaling.threshold,
             "Of a fit: the sensitivity that counts");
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

std::map<std::string, Vector> varied_values(const std::vector<std::string>& texts) {
  std::map<std::string, Vector> values;
  for (const auto& [name, list] : assignments("--vary", texts, "scale=0.1,1,10")) {
    for (const std::string& text : split(list, ',')) {
      const std::optional<double> value = option::vary.parse(text);
      if (!value) {
        throw UserError(fmt::format("--vary: a value of {} must be a number, not {}", quote(name),
                                    quote(text)));
      }
      values[name].push_back(*value);
    }
  }
  return values;
}

ExitCode run_sweep(const Arguments& arguments, const SensitivityArguments& own) {
  const std::span names = std::span(own.files).first(count_models(own.files));
  const bool are_formulas = has_formula(arguments, names);
  if (own.files.size() == 1 &&
      (are_formulas || open_model(names[0], arguments.priors).reads_table())) {
    throw UserError(
        "sensitivity takes a fit, or models and then a table, as in: cenote sensitivity model.pool "
        "data.csv --vary scale=0.1,1,10");
  }
  const Table table =
      own.files.size() > 1
          ? read_tables(arguments, {own.files.begin() + std::ssize(names), own.files.end()})
          : Table();
  std::vector<Learner> learners;
  for (const std::string& name : names) {
    learners.push_back({name, Learner::Kind::Bayesian, model_named(name, arguments, table)});
    print_notes(learners.back().model.warnings);
  }
  share_out(learners, bind_options(arguments, table), changed_constants(arguments));
  const std::vector<SweptModel> models =
      bind_each(learners, announced(arguments, complete_rows(table, learners)));
  print_notes(models[0].bound.data().warnings);
  FitOptions options = own.sweep;
  const Sweep sweep = counting_fits(!arguments.quiet, options, [&] {
    return PriorSweeper(models, varied_values(own.varied), options).run();
  });
  print_findings(
      arguments.format,
      [&](std::size_t most) {
        return sweep_table(sweep, std::max<std::size_t>(
                                      3, most / sweep.variants.size() * (most < SIZE_MAX ? 2 : 1)));
      },
      "");
  print_notes(sweep.notes());
  return arguments.strict && !sweep.notes().empty() ? FailedDiagnostics : Done;
}

ExitCode run_sensitivity(const Arguments& arguments, const SensitivityArguments& own) {
  if (!is_fit_file(own.files[0])) {
    if (!own.scaling.priors.empty()) {
      throw UserError("--priors is for a fit; to replace a statement of a model, write --prior");
    }
    return run_sweep(arguments, own);
  }
  if (own.files.size() > 1 || !own.varied.empty() || changes_model(arguments)) {
    throw UserError(
        "a fit is examined alone, and as it is; to fit again under other priors, name a model and "
        "a table");
  }
  PowerScalingOptions options = own.scaling;
  options.threads = own.sweep.threads.value_or(available_threads());
  const Sensitivity result = power_scale(open_fit(own.files[0]), options);
  print_findings(
      arguments.format, [&](std::size_t most) { return sensitivity_table(result, most); },
      describe(result));
  print_notes(result.notes);
  return Done;
}

}  // namespace

void add_sensitivity_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "sensitivity",
              "Say how far the results depend on the priors", add_sensitivity_flags,
              run_sensitivity);
}

}  // namespace cenote::cli
