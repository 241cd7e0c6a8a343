#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/formula.h"

/// Flags that several commands have. They are inline since each file with CLI11 is slow to compile.
namespace cenote::cli {

using Commands = std::map<CLI::App*, std::function<ExitCode(const Arguments&)>>;

/// A command with flags of its own, beside the common Arguments.
template <typename Own>
CLI::App& add_command(CLI::App& app, Arguments& arguments, Commands& commands, const char* name,
                      const char* help, void (*add_flags)(CLI::App&, Arguments&, Own&),
                      ExitCode (*run)(const Arguments&, const Own&)) {
  const auto own = std::make_shared<Own>();
  CLI::App* command = app.add_subcommand(name, help);
  add_flags(*command, arguments, *own);
  commands[command] = [own, run](const Arguments& given) { return run(given, *own); };
  return *command;
}

void add_explain_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_formula_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_simulate_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_compare_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_sensitivity_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_calibrate_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_report_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_export_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_analysis_commands(CLI::App& app, Arguments& arguments, Commands& commands);
void add_pareto_command(CLI::App& app, Arguments& arguments, Commands& commands);
void add_regression_commands(CLI::App& app, Arguments& arguments, Commands& commands);
void add_tuning_commands(CLI::App& app, Arguments& arguments, Commands& commands);
void add_fourier_command(CLI::App& app, Arguments& arguments, Commands& commands);

/// Those that say how tables are read.
void add_table_flags(CLI::App& command, Arguments& arguments);

/// A flag whose text `read` turns into the target's value.
template <typename Target, typename Read>
CLI::Option* add_flag_read_by(CLI::App& command, const UserOption& option, Target& target,
                              Read read, const std::string& form, const std::string& help) {
  const auto take = [read, &target](const std::string& text) { target = read(text); };
  return command.add_option_function<std::string>(option.name(), take, help)->type_name(form);
}

/// For a WholeOption or a NumberOption. The target's default follows a help that states none.
template <typename Kind, typename Target>
CLI::Option* add_number(CLI::App& command, const Kind& option, Target& target,
                        const std::string& help) {
  std::string shown_default;
  if constexpr (std::is_arithmetic_v<Target>) {
    shown_default = help.ends_with(')') ? "" : fmt::format(" ({})", target);
  }
  const auto read = [option](const std::string& text) { return option.read(text); };
  return add_flag_read_by(command, option, target, read,
                          std::is_same_v<Kind, WholeOption> ? "N" : "X", help + shown_default);
}

template <typename Enumeration>
CLI::Option* add_choice(CLI::App& command, const ChoiceOption& option, Enumeration& target,
                        const std::string& help) {
  const auto read = [option](const std::string& text) { return option.read<Enumeration>(text); };
  return add_flag_read_by(command, option, target, read, std::string(option.choices), help);
}

/// A choice that only the command has.
inline CLI::Option* add_word(CLI::App& command, const std::string& flag, std::string& target,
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

/// A flag that may be repeated, with one word each time.
inline CLI::Option* add_list(CLI::App& command, const std::string& flag,
                             std::vector<std::string>& target, const std::string& form,
                             const std::string& help) {
  const auto take = [&target](const CLI::results_t& words) {
    target = words;
    return true;
  };
  return command.add_option(flag, CLI::callback_t(take), help)
      ->type_name(form)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

inline void add_format(CLI::App& command, Arguments& arguments) {
  add_choice(command, {{"format"}, "table|csv|json"}, arguments.format, "How to print the result");
}

inline CLI::Option* add_fit_file(CLI::App& command, Arguments& arguments) {
  return command.add_option("FIT", arguments.fit_file, "A file that fit wrote");
}

inline void add_space(CLI::App& command, std::string& file) {
  command.add_option("--space", file, "A space file, whose configurations are the candidates")
      ->type_name("FILE");
}

inline void add_family(CLI::App& command, Arguments& arguments) {
  add_flag_read_by(
      command, option::family, arguments.family, [](const std::string& name) { return name; },
      "NAME", "Of a formula: " + join(family_names(), ", ") + " (the first)");
}

inline void add_prior(CLI::App& command, Arguments& arguments) {
  add_list(command, "--prior", arguments.priors, "STATEMENT",
           "Replace a statement, as in 'beta_mu ~ normal(0, 1)'");
}

inline void add_binding_flags(CLI::App& command, Arguments& arguments) {
  add_list(command, "--bind", arguments.bindings, "NAME=COLUMN,...",
           "Columns for the model's names; a block takes a+b+opt_*");
  add_list(command, "--ignore", arguments.ignored, "COLUMN,...",
           "Columns that a block should not take");
  add_list(command, "--set", arguments.settings, "NAME=VALUE,...",
           "Values for the model's constants");
  add_prior(command, arguments);
  add_family(command, arguments);
  add_table_flags(command, arguments);
}

inline void add_model_flags(CLI::App& command, Arguments& arguments) {
  command
      .add_option("MODEL", arguments.model, "A standard model's name, a .pool file or a formula")
      ->required();
  command.add_option("DATA", arguments.tables,
                     "CSV files, or a benchmark's JSON; - is the standard input");
  add_binding_flags(command, arguments);
}

inline void add_threads(CLI::App& command, FitOptions& options) {
  add_number(command, option::threads, options.threads, "Threads to use (all processors)");
}

inline void add_rewrite_flag(CLI::App& command, FitOptions& options) {
  const auto take = [&options](const CLI::results_t& names) {
    options.disabled_rewrites = rewrites_named({names.begin(), names.end()});
    return true;
  };
  command
      .add_option(option::no_rewrite.name(), CLI::callback_t(take),
                  "Turn off " + join(all_rewrite_names(), ", "))
      ->type_name("all|NAME,...")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->delimiter(',');
}

inline void add_method(CLI::App& command, FitOptions& options) {
  const auto read = [](const std::string& text) { return option::inference.read<Inference>(text); };
  add_flag_read_by(command, option::inference, options.method, read,
                   std::string(option::inference.choices),
                   "Sample, or approximate (the model's own, or nuts)");
}

inline void add_seed_and_threads(CLI::App& command, FitOptions& options,
                                 const std::string& default_seed) {
  add_number(command, option::seed, options.seed,
             "Seed of the random numbers (" + default_seed + ")");
  add_threads(command, options);
}

inline void add_sampler_flags(CLI::App& command, FitOptions& options, Arguments& arguments) {
  add_method(command, options);
  add_number(command, option::chains, options.chains, "Chains");
  add_number(command, option::draws, options.draws,
             fmt::format("Draws in each chain ({})", options.draws
                                                         ? std::to_string(*options.draws)
                                                         : "1000, and up to 8000 until converged"));
  add_number(command, option::warmup, options.sampler.warmup, "Warm-up draws in each chain");
  add_number(command, option::max_depth, options.sampler.max_depth,
             "Most doublings of a trajectory");
  add_number(command, option::target_accept, options.sampler.target_acceptance,
             "Acceptance rate to tune for (0.8, more after divergences)")
      ->type_name("P");
  add_seed_and_threads(command, options, options.seed ? std::to_string(*options.seed) : "random");
  add_rewrite_flag(command, options);
  command.add_flag("--quiet", arguments.quiet, "Print no progress, and fewer notes");
}

}  // namespace cenote::cli
