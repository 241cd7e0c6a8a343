#include <charconv>
#include <csignal>
#include <cstdio>
#include <map>
#include <new>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "cenote/cli/commands.h"
#include "cenote/cli/progress.h"
#include "cenote/support/text.h"
#include "cenote/support/version.h"

namespace cenote::cli {
namespace {

/// Strict decimal, where CLI11 would read 010 as octal and wrap -1 around.
template <typename Target>
void add_whole(CLI::App& command, const std::string& flag, Target& target, std::uint64_t least,
               std::uint64_t most, const std::string& help) {
  const auto take = [=, &target](const std::string& text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
      throw UserError(fmt::format("{} takes a whole number from {} to {}, not {}", flag, least,
                                  most, quote(text)));
    }
    target = value;
  };
  command.add_option_function<std::string>(flag, take, help)->type_name("N");
}

/// A flag that may be repeated, with one word each time.
CLI::Option* add_list(CLI::App& command, const std::string& flag, std::vector<std::string>& target,
                      const std::string& form, const std::string& help) {
  const auto take = [&target](const CLI::results_t& words) {
    target = words;
    return true;
  };
  return command.add_option(flag, CLI::callback_t(take), help)
      ->type_name(form)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_format(CLI::App& command, Arguments& arguments) {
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

void add_model_flags(CLI::App& command, Arguments& arguments) {
  command.add_option("MODEL", arguments.model, "A standard model's name, or a .pool file")
      ->required();
  command.add_option("DATA", arguments.table, "A CSV file");
  add_list(command, "--bind", arguments.bindings, "NAME=COLUMN,...",
           "Columns for the model's names; a block takes a+b+opt_*");
  add_list(command, "--ignore", arguments.ignored, "COLUMN,...",
           "Columns that a block should not take");
  add_list(command, "--set", arguments.settings, "NAME=VALUE,...",
           "Values for the model's constants");
  add_list(command, "--prior", arguments.priors, "STATEMENT",
           "Replace a statement, as in 'beta_mu ~ normal(0, 1)'");
}

void add_seed_and_threads(CLI::App& command, FitOptions& options, const std::string& default_seed) {
  add_whole(command, "--seed", options.seed, 0, UINT64_MAX,
            "Seed of the random numbers (" + default_seed + ")");
  add_whole(command, "--threads", options.threads, 1, 1024, "Threads to use (all processors)");
}

void add_sampler_flags(CLI::App& command, Arguments& arguments) {
  FitOptions& options = arguments.options;
  constexpr std::uint64_t most_draws = 1'000'000;
  add_whole(command, "--chains", options.chains, 1, 512,
            fmt::format("Chains ({})", options.chains));
  add_whole(command, "--draws", options.draws, 1, most_draws,
            "Draws in each chain (1000, and up to 8000 until converged)");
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
  add_seed_and_threads(command, options, "random");
  add_list(command, "--no-rewrite", arguments.disabled_rewrites, "all|NAME,...",
           "Turn off " + join(passes::rewrite_names(), ", "))
      ->delimiter(',');
  add_list(command, "--keep", options.keep, "NAME,...",
           "Save only these parameters and definitions")
      ->delimiter(',');
}

using Run = ExitCode (*)(const Arguments&);

std::map<CLI::App*, Run> add_commands(CLI::App& app, Arguments& arguments) {
  CLI::App* fit = app.add_subcommand("fit", "Sample a model's posterior and save it");
  add_model_flags(*fit, arguments);
  fit->add_option("-o,--output", arguments.fit_file, "Where to write the fit (fit.nc)")
      ->type_name("FILE");
  add_sampler_flags(*fit, arguments);
  fit->add_flag("--quiet", arguments.quiet, "Print warnings and errors only");

  CLI::App* summary = app.add_subcommand("summary", "Summarise every parameter of a fit");
  CLI::App* predict =
      app.add_subcommand("predict", "Predict the response for new rows, with noise");
  for (CLI::App* command : {summary, predict}) {
    command->add_option("FIT", arguments.fit_file, "A file that fit wrote")->required();
  }
  predict->add_option("NEW", arguments.table, "A CSV file with the columns that the fit read")
      ->required();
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
  return {{fit, run_fit},
          {summary, run_summary},
          {predict, run_predict},
          {check, run_check},
          {models, run_models}};
}

void require_known_command(const std::vector<std::string>& words,
                           const std::map<CLI::App*, Run>& commands) {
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

ExitCode parse_and_run(const std::vector<std::string>& words) {
  CLI::App app(
      "Cenote compiles hierarchical models, written in Pool, and samples their posteriors.",
      "cenote");
  app.set_version_flag("--version", std::string("cenote ") + version);
  app.require_subcommand(0, 1);
  Arguments arguments;
  const std::map<CLI::App*, Run> commands = add_commands(app, arguments);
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

std::string command_with_bindings(std::vector<std::string> words, const MissingBinding& missing) {
  std::vector<std::string> pairs;
  for (const auto& [name, column] : missing.guesses()) {
    pairs.push_back(fmt::format("{}={}", name, column.empty() ? "COLUMN" : column));
  }
  words.insert(words.end(), {"--bind", join(pairs, ",")});
  std::ranges::transform(words, words.begin(), shell_word);
  return join(words, " ");
}

ExitCode run(const std::vector<std::string>& words) {
  try {
    return parse_and_run(words);
  } catch (const MissingBinding& error) {
    fmt::print(stderr, "{}\nSay which column is which, for example:\n  {}\n", error.what(),
               command_with_bindings(words, error));
  } catch (const UserError& error) {
    fmt::print(stderr, "{}\n", error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("error: this model and table need more memory than there is\n", stderr);
  } catch (const Interrupted&) {
    std::fputs("interrupted; nothing was written\n", stderr);
    return WasInterrupted;
  }
  return BadInput;
}

}  // namespace
}  // namespace cenote::cli

int main(int argc, char** argv) {
  cenote::cli::exit_on_interrupt();
  std::signal(SIGXFSZ, SIG_IGN);  // a file that outgrows its limit is then an error like any other
  int code = cenote::cli::OurFault;
  try {
    code = cenote::cli::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "internal error: %s\nThis is a fault in Cenote; please report it.\n",
                 error.what());
  }
  // Without exit handlers: HDF5's crashes on a file that it failed to write.
  std::fflush(nullptr);
  _exit(code);
}
