#include <random>

#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/tables.h"
#include "report/criticism_tables.h"
#include "report/files.h"
#include "support/outputs.h"
#include "support/parallel.h"
#include "table/rearrange.h"
#include "workflow/predict/training_table.h"

namespace cenote::cli {
namespace {

struct SimulateArguments {
  std::size_t draws = SimulateOptions().draws;
  std::vector<std::string> given;
  std::string parameters_file;
};

void add_simulate_flags(CLI::App& command, Arguments& arguments, SimulateArguments& own) {
  add_model_flags(command, arguments);
  command.get_option("MODEL")->description(
      "A model, to draw from its prior; or a fit, from its posterior");
  add_number(command, option::simulated_draws, own.draws, "Tables to simulate");
  add_list(command, "--given", own.given, "NAME=VALUE,...|FILE",
           "Parameters that are not drawn; a file has parameter and value");
  command
      .add_option("--parameters", own.parameters_file, "Write the parameters that were used as CSV")
      ->type_name("FILE");
  add_seed_and_threads(command, arguments.options, "random");
  add_format(command, arguments);
}

void read_given_file(const std::string& path, std::map<std::string, double>& values) {
  const Table table = read_table(path);
  const Numbers numbers = table.numbers(table.has("mean") ? "mean" : "value");
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!values.emplace(table.column("parameter")[row], numbers[row]).second) {
      throw UserError(fmt::format("{}: {} is given twice", table.place(row),
                                  quote(table.column("parameter")[row])));
    }
  }
}

/// An element's name may have commas, so a pair ends at the first comma after its '='.
std::map<std::string, double> read_given(const std::vector<std::string>& texts) {
  std::map<std::string, double> values;
  for (const std::string& text : texts) {
    if (text.find('=') == std::string::npos) {
      read_given_file(text, values);
      continue;
    }
    std::string pair;
    for (const std::string& piece : split(text, ',')) {
      pair += (pair.empty() ? "" : ",") + piece;
      const std::size_t sign = piece.rfind('=');
      if (const std::optional<double> value = sign != std::string::npos
                                                  ? option::given.parse(piece.substr(sign + 1))
                                                  : std::nullopt) {
        values[std::string(trim(pair.substr(0, pair.rfind('='))))] = *value;
        pair.clear();
      }
    }
    if (!pair.empty()) {
      throw UserError(fmt::format(
          "--given: {} needs a name and a number, as in --given 'mu=1,theta[a]=2'", quote(pair)));
    }
  }
  return values;
}

void print_simulation(const Arguments& arguments, const Simulation& simulation, const Table& table,
                      std::uint64_t seed) {
  const Table design = without_columns(table, simulation.columns);
  print_table(simulation.columns.empty() ? simulated_parameters_table(simulation)
                                         : simulated_table(simulation, design),
              arguments.format);
  print_notes(simulation.notes);
  if (!arguments.options.seed) {
    print_notes({fmt::format("Simulated with --seed {}.", seed)});
  }
}

ExitCode run_simulate(const Arguments& arguments, const SimulateArguments& own) {
  const SimulateOptions options{
      own.draws, arguments.options.seed ? *arguments.options.seed : std::random_device()(),
      arguments.options.threads.value_or(available_threads())};
  if (is_fit_file(arguments.model)) {
    if (changes_model(arguments) || !own.given.empty() || !own.parameters_file.empty()) {
      throw UserError(
          "a fit is simulated as it is; --bind, --ignore, --set, --prior, --family, --given and "
          "--parameters need a model");
    }
    const FitFile fit = open_fit(arguments.model);
    const Table table = arguments.tables.empty() ? training_table(fit.record())
                                                 : table_to_predict(arguments, fit.record());
    print_simulation(arguments, simulate_from_posterior(fit, table, options), table, options.seed);
    return Done;
  }
  const BoundModel design = read_design(arguments);
  const Simulation simulation = simulate_from_prior(design, read_given(own.given), options);
  if (!own.parameters_file.empty()) {
    require_harmless_output("--parameters", own.parameters_file, outputs::parameters,
                            input_files(arguments, own.given));
    write_table({"--parameters", own.parameters_file, outputs::parameters},
                simulated_parameters_table(simulation));
  }
  print_simulation(arguments, simulation, design.table(), options.seed);
  return Done;
}

}  // namespace

void add_simulate_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "simulate",
              "Make tables from a model's prior, given parameters, or a fit", add_simulate_flags,
              run_simulate);
}

}  // namespace cenote::cli
