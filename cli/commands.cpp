#include "cli/commands.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include <fmt/format.h>

#include "analysis/fourier/model_file.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tables.h"
#include "report/fourier_tables.h"
#include "report/tables.h"
#include "support/outputs.h"
#include "support/parallel.h"
#include "support/text.h"
#include "table/missing.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/misfit/misfit.h"
#include "workflow/models.h"

namespace cenote::cli {
namespace {

/// The most elements that a variable may have, for all those as small to fit on a screen.
std::size_t largest_shown(const Summary& summary) {
  constexpr std::size_t most_lines = 30;
  std::map<std::size_t, std::size_t> lines_by_size;
  for (const LabelledShape& shape : summary.shapes) {
    lines_by_size[shape.size()] += shape.size();
  }
  std::size_t largest = 1;
  std::size_t lines = 0;
  for (const auto& [size, more] : lines_by_size) {
    lines += more;
    if (lines <= most_lines) {
      largest = size;
    }
  }
  return largest;
}

/// People are spared the columns that an approximation leaves empty.
void print_summary(const Summary& summary, ResultTable table, TableFormat format) {
  if (summary.approximation && format == TableFormat::Aligned) {
    table.columns.erase(std::ranges::find(table.columns, "mcse_mean", &ResultTable::Column::name),
                        table.columns.end());
  }
  print_table(table, format);
}

void note_approximation(const Summary& summary) {
  if (summary.approximation) {
    print_notes({summary.approximation->note()});
  }
}

void print_outcome(const Arguments& arguments, const FitResult& result, double seconds) {
  const Summary& summary = result.summary;
  constexpr double least_probability_shown = 0.05;
  const bool is_for_people = arguments.format == TableFormat::Aligned;
  const ResultTable table =
      is_for_people ? summary_table(summary, largest_shown(summary), least_probability_shown)
                    : summary_table(summary);
  print_summary(summary, table, arguments.format);
  if (table.rows.size() < summary.lines()) {
    fmt::print(stderr, "... and {} more: cenote summary {}\n", summary.lines() - table.rows.size(),
               shell_word(arguments.fit_file));
  }
  fmt::print(stderr, "Wrote {}: {}{} in {:.2f} s, with --seed {}.\n", printable(arguments.fit_file),
             summary.approximation ? "" : counted(summary.chains, "chain") + " of ",
             counted(summary.draws, "draw"), seconds, result.seed);
  if (!summary.unsaved.empty()) {
    fmt::print(stderr, "Not kept, and diagnosed only through the log density: {}.\n",
               quote_all(summary.unsaved));
  }
  if (std::isnan(summary.largest_rhat())) {
    return;
  }
  const double energy = summary.least_energy_fraction;
  fmt::print(stderr, "R-hat at most {:.3f}; ESS at least {:.0f} (bulk) and {:.0f} (tail); {}{}.\n",
             summary.largest_rhat(), summary.least_bulk_ess(), summary.least_tail_ess(),
             std::isnan(energy) ? "" : fmt::format("E-BFMI at least {:.2f}; ", energy),
             counted(summary.divergences, "divergence"));
}

ExitCode warn_about(const Summary& summary, bool strict) {
  note_approximation(summary);
  const std::vector<std::string> warnings = summary.warnings();
  print_notes(warnings);
  return strict && !warnings.empty() ? FailedDiagnostics : Done;
}

}  // namespace

ExitCode run_fit(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  require_harmless_output("-o", arguments.fit_file, outputs::fit, input_files(arguments));
  const BoundModel bound = bind_to_fit(arguments, read_model(arguments));
  FitOptions options = arguments.options;
  const FitResult result = [&] {
    ProgressLine progress(!arguments.quiet, options.method_for(bound.model()) == Inference::Nuts
                                                ? "sampling"
                                                : "approximating");
    options.on_progress = [&](const Progress& state) { progress.update(state); };
    return fit(bound, options, arguments.fit_file);
  }();
  if (!arguments.quiet) {
    print_outcome(arguments, result,
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  } else if (arguments.format != TableFormat::Aligned) {
    print_table(summary_table(result.summary), arguments.format);
  }
  print_notes(result.notes);
  return warn_about(result.summary, arguments.strict);
}

ExitCode run_check(const Arguments& arguments) {
  const ModelInput input = read_model(arguments);
  const Model& model = input.model;
  constants_of(model, changed_constants(arguments));  // refuses a wrong name, with no table too
  if (model.reads_table() && arguments.tables.empty()) {
    print_table(model_table(model, nullptr), arguments.format);
    print_notes({"The model is sound. Name a table after it to check the data too."});
    return Done;
  }
  const BoundModel bound = bind_to_fit(arguments, input);
  require_posterior(bound);
  print_table(model_table(model, &bound.data()), arguments.format);
  print_notes({"The model is sound, and ready to fit."});
  return Done;
}

ExitCode run_summary(const Arguments& arguments) {
  const FitFile fit(arguments.fit_file);
  if (fit.record().is_partial) {
    print_notes(fit.record().warnings());
  }
  const Summary summary = summarise(fit, available_threads());
  print_summary(summary, summary_table(summary), arguments.format);
  print_notes(find_misfit(fit).warnings);
  const ExitCode code = warn_about(summary, arguments.strict);
  return arguments.strict && fit.record().is_partial ? FailedDiagnostics : code;
}

ExitCode run_predict(const Arguments& arguments) {
  if (fourier::is_model_file(arguments.fit_file)) {
    const fourier::Predictor predictor = fourier::read_model(arguments.fit_file);
    const Table table =
        announced(arguments, without_missing(read_tables(arguments, arguments.tables),
                                             {.of_blocks = predictor.options}));
    std::vector<std::string> notes;
    print_table(prediction_table(table, predictor.target, predictor.predict(table, notes)),
                arguments.format);
    print_notes(notes);
    return Done;
  }
  const FitFile fit = open_fit(arguments.fit_file);
  const Table table = table_to_predict(arguments, fit.record());
  const auto predictions =
      predict(fit, table,
              {arguments.options.seed, arguments.options.threads,
               arguments.no_noise ? PredictOptions::Noise::None : PredictOptions::Noise::Shared});
  print_notes(predictions.notes);
  print_table(prediction_table(table, predictions.responses), arguments.format);
  return Done;
}

ExitCode run_models(const Arguments& arguments) {
  if (arguments.model.empty()) {
    print_table(standard_models_table(), arguments.format);
  } else {
    print_result(find_model(arguments.model).text);
  }
  return Done;
}

}  // namespace cenote::cli
