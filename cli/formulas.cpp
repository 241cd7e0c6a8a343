#include "cli/formulas.h"

#include "cli/flags.h"
#include "cli/output.h"
#include "cli/tables.h"
#include "workflow/complete_rows.h"

namespace cenote::cli {
namespace {

ModelFormula formula_of(const std::string& text, const Arguments& arguments) {
  return {text, arguments.family.value_or(ModelFormula().family)};
}

ExitCode run_formula(const Arguments& arguments) {
  const ModelInput input = read_formula(arguments, ModelFormula::Purpose::Fit);
  print_notes(input.model.warnings);
  // The priors are scaled to the rows that are left, so say which those are, and any doubt of them.
  const BindOptions binding = bind_options(arguments, *input.table);
  const Table rows = announced(arguments, complete_rows(*input.table, input.model, binding));
  print_notes(bind_table(input.model, rows, binding).warnings);
  print_result(input.model.source);
  return Done;
}

}  // namespace

bool has_formula(const Arguments& arguments, std::span<const std::string> models) {
  const bool has_one = std::ranges::any_of(models, is_formula_not_path);
  if (arguments.family && !has_one) {
    throw UserError("--family is for a formula; a program states its own likelihood");
  }
  return has_one;
}

ModelInput read_formula(const Arguments& arguments, ModelFormula::Purpose purpose) {
  const ModelFormula formula = formula_of(arguments.model, arguments);
  formula.validate();
  if (arguments.tables.empty()) {
    throw UserError("a formula needs a table; name a CSV file after it");
  }
  const Table table = read_tables(arguments, arguments.tables);
  return {formula.to_model(table, bind_options(arguments, table), arguments.priors, purpose),
          table};
}

Model model_named(const std::string& word, const Arguments& arguments, const Table& table) {
  return is_formula_not_path(word)
             ? formula_of(word, arguments)
                   .to_model(table, bind_options(arguments, table), arguments.priors)
             : open_model(word, arguments.priors);
}

void add_formula_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  CLI::App* command = app.add_subcommand("formula", "Print the program that a formula writes");
  command->add_option("FORMULA", arguments.model, "As in lme4: 'y ~ x + (1 + x | group)'")
      ->required();
  command->add_option("DATA", arguments.tables, "CSV files; - is the standard input")->required();
  add_family(*command, arguments);
  add_prior(*command, arguments);
  add_list(*command, "--bind", arguments.bindings, "NAME=COLUMN,...",
           "Columns for the formula's names");
  add_table_flags(*command, arguments);
  commands[command] = run_formula;
}

}  // namespace cenote::cli
