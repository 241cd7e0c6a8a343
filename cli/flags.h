#pragma once

#include <charconv>
#include <functional>
#include <limits>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "support/options.h"
#include "support/text.h"

/// Flags that several commands have. They are inline since each file with CLI11 is slow to compile.
namespace cenote::cli {

using Commands = std::map<CLI::App*, std::function<ExitCode(const Arguments&)>>;

void add_analysis_commands(CLI::App& app, Arguments& arguments, Commands& commands);
void add_criticism_commands(CLI::App& app, Arguments& arguments, Commands& commands);
void add_fourier_command(CLI::App& app, Arguments& arguments, Commands& commands);

/// Those that say how tables are read.
void add_table_flags(CLI::App& command, Arguments& arguments);

template <typename Target>
void add_whole(CLI::App& command, const std::string& flag, Target& target, std::uint64_t least,
               std::uint64_t most, const std::string& help) {
  const auto take = [=, &target](const std::string& text) {
    const std::optional<std::uint64_t> value = parse_whole(text);
    if (!value || *value < least || *value > most) {
      throw UserError(fmt::format("{} takes a whole number from {} to {}, not {}", flag, least,
                                  most, quote(text)));
    }
    const std::uint64_t whole = *value;
    target = whole;
  };
  command.add_option_function<std::string>(flag, take, help)->type_name("N");
}

/// "0.02", "2%" or "1/50".
inline std::optional<double> parse_share(std::string_view text) {
  text = trim(text);
  if (text.ends_with('%')) {
    const std::optional<double> percent = parse_number(text.substr(0, text.size() - 1));
    return percent ? std::optional(*percent / 100) : std::nullopt;
  }
  const std::size_t slash = text.find('/');
  const std::optional<double> above = parse_number(text.substr(0, slash));
  const std::optional<double> below =
      slash == std::string_view::npos ? 1.0 : parse_number(text.substr(slash + 1));
  return above && below && *below != 0 ? std::optional(*above / *below) : std::nullopt;
}

template <typename Target>
void add_number(CLI::App& command, const std::string& flag, Target& target, double above,
                double below, const std::string& help) {
  const auto take = [=, &target](const std::string& text) {
    const double value = parse_share(text).value_or(above);
    if (value <= above || value >= below) {
      throw UserError(fmt::format("{} takes a number above {:g}{}, not {}", flag, above,
                                  below < unbounded ? fmt::format(" and below {:g}", below) : "",
                                  quote(text)));
    }
    target = value;
  };
  command.add_option_function<std::string>(flag, take, help)->type_name("X");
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
  const auto take = [&](const std::string& name) {
    const std::map<std::string, TableFormat> formats = {
        {"table", TableFormat::Aligned}, {"csv", TableFormat::Csv}, {"json", TableFormat::Json}};
    if (!formats.contains(name)) {
      throw UserError("--format takes table, csv or json, not " + quote(name));
    }
    arguments.format = formats.at(name);
  };
  command.add_option_function<std::string>("--format", take, "How to print the result")
      ->type_name("table|csv|json");
}

inline CLI::Option* add_fit_file(CLI::App& command, Arguments& arguments) {
  return command.add_option("FIT", arguments.fit_file, "A file that fit wrote");
}

inline void add_binding_flags(CLI::App& command, Arguments& arguments) {
  add_list(command, "--bind", arguments.bindings, "NAME=COLUMN,...",
           "Columns for the model's names; a block takes a+b+opt_*");
  add_list(command, "--ignore", arguments.ignored, "COLUMN,...",
           "Columns that a block should not take");
  add_list(command, "--set", arguments.settings, "NAME=VALUE,...",
           "Values for the model's constants");
  add_list(command, "--prior", arguments.priors, "STATEMENT",
           "Replace a statement, as in 'beta_mu ~ normal(0, 1)'");
  add_table_flags(command, arguments);
}

inline void add_model_flags(CLI::App& command, Arguments& arguments) {
  command.add_option("MODEL", arguments.model, "A standard model's name, or a .pool file")
      ->required();
  command.add_option("DATA", arguments.tables,
                     "CSV files, or a benchmark's JSON; - is the standard input");
  add_binding_flags(command, arguments);
}

inline void add_threads(CLI::App& command, FitOptions& options) {
  add_whole(command, "--threads", options.threads, 1, 1024, "Threads to use (all processors)");
}

inline void add_rewrite_flag(CLI::App& command, Arguments& arguments) {
  add_list(command, "--no-rewrite", arguments.disabled_rewrites, "all|NAME,...",
           "Turn off " + join(passes::rewrite_names(), ", "))
      ->delimiter(',');
}

inline void add_seed_and_threads(CLI::App& command, FitOptions& options,
                                 const std::string& default_seed) {
  add_whole(command, "--seed", options.seed, 0, UINT64_MAX,
            "Seed of the random numbers (" + default_seed + ")");
  add_threads(command, options);
}

inline void add_sampler_flags(CLI::App& command, FitOptions& options, Arguments& arguments) {
  constexpr std::uint64_t most_draws = 1'000'000;
  add_whole(command, "--chains", options.chains, 1, 512,
            fmt::format("Chains ({})", options.chains));
  add_whole(command, "--draws", options.draws, 1, most_draws,
            fmt::format("Draws in each chain ({})", options.draws
                                                        ? std::to_string(*options.draws)
                                                        : "1000, and up to 8000 until converged"));
  add_whole(command, "--warmup", options.sampler.warmup, 0, most_draws,
            fmt::format("Warm-up draws in each chain ({})", options.sampler.warmup));
  add_whole(command, "--max-depth", options.sampler.max_depth, 1, 30,
            fmt::format("Most doublings of a trajectory ({})", options.sampler.max_depth));
  const auto take_target = [&](const std::string& text) {
    const double target = parse_number(text).value_or(0);
    if (target <= 0 || target >= 1) {
      throw UserError("--target-accept takes a number above 0 and below 1, not " + quote(text));
    }
    options.sampler.target_acceptance = target;
  };
  command
      .add_option_function<std::string>("--target-accept", take_target,
                                        "Acceptance rate to tune for (0.8, more after divergences)")
      ->type_name("P");
  add_seed_and_threads(command, options, options.seed ? std::to_string(*options.seed) : "random");
  add_rewrite_flag(command, arguments);
  command.add_flag("--quiet", arguments.quiet, "Print no progress or notes");
}

}  // namespace cenote::cli
