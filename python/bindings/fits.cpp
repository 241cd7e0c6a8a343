#include "analysis/decisions/space_candidates.h"
#include "bindings.h"
#include "report/analysis_tables.h"
#include "report/criticism_tables.h"
#include "report/export.h"
#include "report/files.h"
#include "report/page.h"
#include "report/tables.h"
#include "support/parallel.h"
#include "table/rearrange.h"
#include "workflow/complete_rows.h"
#include "workflow/fit_file/checks.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/misfit/misfit.h"
#include "workflow/predict/training_table.h"

namespace cenote::python {
namespace {

using Seed = std::optional<std::uint64_t>;
using Paths = std::vector<std::filesystem::path>;

Table new_rows(const FitFile& fit, const Table& table) {
  return complete_new_rows(table, fit.record().model, fit.record().data);
}

using Candidates = std::variant<const Table*, const tuning::Space*>;

Table table_of_candidates(const FitFile& fit, const Candidates& candidates) {
  const auto* space = std::get_if<const tuning::Space*>(&candidates);
  return space != nullptr ? candidates_in(**space, {&fit})
                          : new_rows(fit, *std::get<const Table*>(candidates));
}

Output summary_of(const FitFile& fit) {
  const Summary summary = summarise(fit, available_threads());
  Notes notes = find_misfit(fit).warnings;
  std::ranges::copy(summary.warnings(), std::back_inserter(notes));
  return {summary_table(summary), notes};
}

Output predictions_of(const FitFile& fit, const Table& table, bool with_noise, Seed seed) {
  const auto rows = std::make_shared<Table>(new_rows(fit, table));
  const Predictions result =
      predict(fit, *rows,
              {seed, {}, with_noise ? PredictOptions::Noise::Shared : PredictOptions::Noise::None});
  return {prediction_table(*rows, result.responses), with_notes_of(*rows, result.notes), rows,
          label_columns(fit.record().data)};
}

Output simulation_of(const FitFile& fit, const Table* rows, std::size_t draws, std::uint64_t seed) {
  const Table table = rows != nullptr ? new_rows(fit, *rows) : training_table(fit.record());
  const Simulation result = simulate_from_posterior(fit, table, {draws, seed, available_threads()});
  const auto design = std::make_shared<Table>(without_columns(table, result.columns));
  return {simulated_table(result, *design), with_notes_of(table, result.notes), design,
          label_columns(fit.record().data)};
}

EffectOptions effect_options(const std::string& effect, const std::string& kld) {
  return {effect, option::kld.read<DivergenceEstimator>(kld)};
}

Output influences_of(const FitFile& fit, const std::string& effect, const std::string& kld,
                     double informative, double outlier, const std::string& shown) {
  const EffectOptions options = effect_options(effect, kld);
  Influences result = influences(fit, options, {informative, outlier});
  if (shown == "interactions") {
    const Interactions interactions = strongest_interactions(fit, result, options);
    return {interactions_table(interactions), interactions.notes};
  }
  if (shown == "curves") {
    const Curves curves = curves_of_options(fit, result, options);
    return {curves_table(curves), curves.notes};
  }
  return {influences_table(result), result.notes};
}

Output coverage_of(const FitFile& fit, const std::string& effect, const std::string& kld,
                   double covered, double least_gain, const std::string& candidate) {
  const DivergenceMatrix matrix = divergence_matrix(fit, effect_options(effect, kld));
  return {candidate.empty()
              ? coverage_table(cover(matrix, {covered, least_gain}))
              : contribution_table(contribution_of(matrix, candidate, {covered, least_gain})),
          matrix.notes};
}

Output contrast_of(const FitFile& fit, const Table& rows, const Assignment& from,
                   const Assignment& to, double threshold, const std::string& by) {
  const Table complete = new_rows(fit, rows);
  const Contrast result = contrast(fit, complete, {from, to, threshold, by});
  return {contrast_table(result, by), with_notes_of(complete, result.notes)};
}

/// The table of a result that has its own candidates, which it keeps alive.
template <typename Result>
Output with_candidates(const FitFile& fit, Result result, ResultTable (*table_of)(const Result&)) {
  const auto kept = std::make_shared<Result>(std::move(result));
  return {table_of(*kept), with_notes_of(kept->candidates, kept->notes),
          TablePointer(kept, &kept->candidates), label_columns(fit.record().data)};
}

Output sensitivity_of(const FitFile& fit, const Notes& priors, double threshold) {
  const Sensitivity result = power_scale(fit, {priors, threshold, available_threads()});
  return {sensitivity_table(result), result.notes};
}

Output comparison_of(const std::vector<std::pair<std::string, const FitFile*>>& fits,
                     bool is_pointwise) {
  const Comparison result = compare({fits.begin(), fits.end()}, available_threads());
  return {is_pointwise ? pointwise_table(result) : comparison_table(result), result.notes};
}

}  // namespace

void bind_fits(nb::module_& module) {
  nb::class_<FitFile>(module, "Fit")
      .def(nb::init<const std::filesystem::path&>(), WithoutGil())
      .def_prop_ro("shape", [](const FitFile& fit) { return std::pair(fit.chains(), fit.draws()); })
      .def_prop_ro("seed", [](const FitFile& fit) { return fit.record().seed; })
      .def_prop_ro("source", [](const FitFile& fit) { return fit.record().model.source; })
      .def_prop_ro("is_partial", [](const FitFile& fit) { return fit.record().is_partial; })
      .def_prop_ro("is_approximate",
                   [](const FitFile& fit) { return fit.record().approximation.has_value(); })
      .def_prop_ro("warnings", [](const FitFile& fit) { return fit.record().warnings(); })
      .def("summary", summary_of, WithoutGil())
      .def("predict", predictions_of, nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def("simulate", simulation_of, nb::arg().none(), nb::arg(), nb::arg(), WithoutGil())
      .def("influences", influences_of, WithoutGil())
      .def("coverage", coverage_of, WithoutGil())
      .def("contrast", contrast_of, WithoutGil())
      .def(
          "best",
          [](const FitFile& fit, const Candidates& rows, bool minimise, std::size_t count,
             const std::string& by, const Notes& subject_to,
             const std::vector<const FitFile*>& others) {
            const BestOptions options{minimise, count,      by,
                                      {},       subject_to, {others.begin(), others.end()}};
            const auto* space = std::get_if<const tuning::Space*>(&rows);
            const Leaders leaders = space != nullptr
                                        ? best(fit, **space, options)
                                        : best(fit, table_of_candidates(fit, rows), options);
            const auto kept = std::make_shared<Leaders>(leaders);
            return std::pair(with_candidates(fit, leaders, leaders_table),
                             Output{measured_table(*kept),
                                    {},
                                    TablePointer(kept, &kept->measured),
                                    label_columns(fit.record().data)});
          },
          WithoutGil())
      .def(
          "suggest",
          [](const FitFile& fit, const Candidates& rows, std::size_t count) {
            return with_candidates(fit, suggest(fit, table_of_candidates(fit, rows), count),
                                   suggestions_table);
          },
          WithoutGil())
      .def("sensitivity", sensitivity_of, WithoutGil())
      .def("rows", [](const FitFile& fit) { return fit.record().data.rows; })
      .def("warnings_for_arviz", [](const FitFile& fit) { return warnings_for_arviz(fit); })
      .def(
          "add_checks",
          [](const FitFile& fit, const std::filesystem::path& copy) {
            return add_checks(copy, fit);
          },
          WithoutGil())
      .def(
          "export_csv",
          [](const FitFile& fit, const std::filesystem::path& file, const Paths& inputs) {
            write_file({"export", file, outputs::draws, {inputs.begin(), inputs.end()}},
                       [&](const LineWriter& write) { write_tidy_csv(fit, write); });
          },
          WithoutGil())
      .def(
          "export_stan",
          [](const FitFile& fit, const std::filesystem::path& folder, const Paths& inputs) {
            export_for_stan(fit, folder, {inputs.begin(), inputs.end()});
          },
          WithoutGil())
      .def(
          "report",
          [](const FitFile& fit, const std::filesystem::path& file, const std::string& effect) {
            write_file({"report", file, outputs::report}, [&](const LineWriter& write) {
              write(Page(fit, file.stem(), {effect}).html());
            });
          },
          WithoutGil());
  module.def("compare", comparison_of, WithoutGil());
}

}  // namespace cenote::python
