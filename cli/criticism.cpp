#include "cli/criticism.h"

#include <deque>

#include <fmt/format.h>

#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tables.h"
#include "report/criticism_tables.h"
#include "support/parallel.h"
#include "support/text.h"
#include "workflow/complete_rows.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/models.h"

namespace cenote::cli {
namespace {

constexpr std::size_t most_lines = 30;

/// People get the lines that say the most, and the verdict after them; programs get all.
void print_findings(const Arguments& arguments,
                    const std::function<ResultTable(std::size_t most)>& table_of,
                    const std::string& verdict) {
  const ResultTable whole = table_of(SIZE_MAX);
  if (arguments.format != TableFormat::Aligned) {
    print_table(whole, arguments.format);
    return;
  }
  const ResultTable part = table_of(most_lines);
  print_table(part, arguments.format);
  if (part.rows.size() < whole.rows.size()) {
    print_result(fmt::format("... and {} more that say less; --format csv has them all\n",
                             whole.rows.size() - part.rows.size()));
  }
  print_result(verdict.empty() ? "" : "\n" + verdict);
}

template <typename Work>
auto with_progress(const Arguments& arguments, FitOptions& options, const Work& work) {
  ProgressLine progress(!arguments.quiet, "fits");
  options.on_progress = [&](const Progress& state) { progress.update(state); };
  options.disabled_rewrites = disabled_rewrites(arguments);
  return work();
}

std::map<std::string, Vector> varied_values(const std::vector<std::string>& texts) {
  std::map<std::string, Vector> values;
  for (const auto& [name, list] : assignments("--vary", texts, "scale=0.1,1,10")) {
    for (const std::string& text : split(list, ',')) {
      const std::optional<double> value = parse_number(trim(text));
      if (!value) {
        throw UserError(fmt::format("--vary: a value of {} must be a number, not {}", quote(name),
                                    quote(text)));
      }
      values[name].push_back(*value);
    }
  }
  return values;
}

ExitCode run_sweep(const Arguments& arguments, const CriticismArguments& own) {
  const std::span names = std::span(own.files).first(count_models(own.files));
  std::vector<Model> loaded;
  for (const std::string& name : names) {
    print_notes(loaded.emplace_back(open_model(name, arguments.priors)).warnings);
  }
  if (own.files.size() == 1 && loaded[0].reads_table()) {
    throw UserError(
        "sensitivity takes a fit, or models and then a table, as in: cenote sensitivity model.pool "
        "data.csv --vary scale=0.1,1,10");
  }
  Table table =
      own.files.size() > 1
          ? read_tables(arguments, {own.files.begin() + std::ssize(names), own.files.end()})
          : Table();
  const auto binding_of = [&](const Model& model) {
    BindOptions binding = bind_options(arguments, table);
    binding.columns = those_for(model, loaded, binding.columns);
    return binding;
  };
  for (const Model& model : loaded) {
    table = announced(arguments, complete_rows(table, model, binding_of(model)));
  }
  std::vector<SweptModel> models;
  models.reserve(loaded.size());
  for (const Model& model : loaded) {
    models.push_back({names[models.size()], model, bind_table(model, table, binding_of(model)),
                      those_for(model, loaded, changed_constants(arguments))});
  }
  print_notes(models[0].data.warnings);
  FitOptions options = own.sweep;
  const Sweep sweep = with_progress(arguments, options, [&] {
    return PriorSweeper(models, varied_values(own.varied), table, options).run();
  });
  print_findings(
      arguments,
      [&](std::size_t most) {
        return sweep_table(sweep, std::max<std::size_t>(
                                      3, most / sweep.variants.size() * (most < SIZE_MAX ? 2 : 1)));
      },
      "");
  print_notes(sweep.notes());
  return arguments.strict && !sweep.notes().empty() ? FailedDiagnostics : Done;
}

}  // namespace

ExitCode run_compare(const Arguments& arguments, const CriticismArguments& own) {
  std::deque<FitFile> files;
  std::vector<std::pair<std::string, const Posterior*>> fits;
  fits.reserve(own.files.size());
  for (const std::string& name : own.files) {
    fits.emplace_back(name, &files.emplace_back(open_fit(name)));
  }
  const Comparison comparison =
      compare(fits, arguments.options.threads.value_or(available_threads()));
  print_findings(
      arguments,
      [&](std::size_t) {
        return own.is_pointwise ? pointwise_table(comparison) : comparison_table(comparison);
      },
      describe(comparison));
  print_notes(comparison.notes);
  return Done;
}

ExitCode run_calibrate(const Arguments& arguments, const CriticismArguments& own) {
  const Model model = read_model(arguments);
  const Table table = table_to_simulate(arguments, model);
  const ModelData data = bind_design(model, table, bind_options(arguments, table));
  print_notes(data.warnings);
  CalibrateOptions options = own.calibration;
  options.fit.constants = changed_constants(arguments);
  const Calibration result =
      with_progress(arguments, options.fit, [&] { return calibrate(model, data, table, options); });
  print_findings(
      arguments, [&](std::size_t most) { return calibration_table(result, most); },
      describe(result));
  print_notes(result.notes);
  return arguments.strict && result.failures() > 0 ? FailedDiagnostics : Done;
}

ExitCode run_sensitivity(const Arguments& arguments, const CriticismArguments& own) {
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
      arguments, [&](std::size_t most) { return sensitivity_table(result, most); },
      describe(result));
  print_notes(result.notes);
  return Done;
}

}  // namespace cenote::cli
