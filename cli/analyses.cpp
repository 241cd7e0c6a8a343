#include "cli/analyses.h"

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include "analysis/decisions/space_candidates.h"
#include "cli/formulas.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tables.h"
#include "report/analysis_tables.h"
#include "report/plots/figures.h"
#include "support/highest.h"
#include "support/outputs.h"
#include "support/text.h"
#include "workflow/fit_file/fit_file.h"

namespace cenote::cli {
namespace {

std::vector<Learner> read_learners(const Arguments& arguments, std::span<const std::string> names,
                                   const Table& table) {
  has_formula(arguments, names);  // refuses a family without one
  std::vector<Learner> learners;
  for (const std::string& name : names) {
    learners.push_back(Learner::is_baseline(name)
                           ? Learner::named(name)
                           : Learner::of(name, model_named(name, arguments, table)));
    print_notes(learners.back().model.warnings);
  }
  return learners;
}

void save_splits(const Experiment& experiment, const std::string& path) {
  TextFile file(path);
  for (std::size_t repetition = 0; repetition < experiment.options().repetitions; ++repetition) {
    bool is_header = true;
    render(split_table(experiment, repetition), TableFormat::Csv, [&](std::string_view line) {
      if (!is_header || repetition == 0) {
        file.write(line);
      }
      is_header = false;
    });
  }
  file.commit();
}

PredictOptions predict_options(const Arguments& arguments) {
  return {arguments.options.seed, arguments.options.threads};
}

EffectOptions effect_options(const Arguments& arguments, const AnalysisArguments& own) {
  return {own.effect.effect, own.effect.estimator, arguments.options.seed,
          arguments.options.threads};
}

void print_top_interactions(Interactions interactions) {
  constexpr std::size_t most_pairs = 5;
  std::erase_if(interactions.pairs, std::not_fn(&Interactions::Pair::is_certain));
  interactions.pairs = first_of(interactions.pairs, most_pairs);
  if (!interactions.pairs.empty()) {
    print_result("\nThe strongest interactions, beyond what each option does alone:\n");
    print_table(interactions_table(interactions), TableFormat::Aligned);
  }
}

/// It passes over what the fit cannot give; asking for that by name says why.
void print_top_findings(const Posterior& fit, Influences& influences,
                        const EffectOptions& options) {
  constexpr std::size_t most_curves = 3;
  const std::optional<Curves> curves = curves_if_possible(fit, influences, options, most_curves);
  print_findings(
      TableFormat::Aligned,
      [&](std::size_t most) { return ranked_influences_table(influences, most); }, "");
  if (!curves) {
    return;
  }
  print_top_interactions(strongest_interactions(fit, influences, options));
  for (const Curves::Curve& curve : curves->curves) {
    const bool is_part = curve.telling_settings().size() < curves->settings.size();
    print_result(fmt::format("\nThe change as {} grows, in {}{}:\n", printable(curve.option),
                             printable(curves->unit),
                             is_part ? "; --show curves has every setting" : ""));
    print_table(curve_table(*curves, curve), TableFormat::Aligned);
  }
}

}  // namespace

ExitCode run_evaluate(const Arguments& arguments, const AnalysisArguments& own) {
  const std::vector<std::string>& words = own.models_and_table;
  if (words.size() < 2) {
    throw UserError(
        "evaluate takes one or more models and then a table, as in: cenote evaluate "
        "partial_pooling data.csv");
  }
  const auto first_table = words.begin() + static_cast<std::ptrdiff_t>(count_models(words));
  Table table = read_tables(arguments, {first_table, words.end()});
  std::vector<Learner> learners = read_learners(arguments, {words.begin(), first_table}, table);
  Table test = own.test_file.empty() ? Table() : read_tables(arguments, {own.test_file});
  share_out(learners, bind_options(arguments, table), changed_constants(arguments));
  table = announced(arguments, complete_rows(table, learners));
  if (!own.test_file.empty()) {
    test = announced(arguments, complete_test_rows(test, learners, table));
  }
  EvaluateOptions options = own.evaluation;
  options.test = own.test_file.empty() ? nullptr : &test;

  require_distinct_outputs({{"--save-splits", own.splits_file}, {"--plot", own.plot_file}});
  std::vector<std::string> inputs = input_files(arguments, words);
  inputs.push_back(own.test_file);
  if (!own.splits_file.empty()) {
    require_harmless_output("--save-splits", own.splits_file, outputs::splits, inputs);
  }
  std::optional<TextFile> plot;
  if (!own.plot_file.empty()) {
    require_harmless_output("--plot", own.plot_file, outputs::plot, inputs);
    plot.emplace(own.plot_file);
  }
  Evaluation evaluation;
  try {
    ProgressLine progress(!arguments.quiet, "fits");
    options.fit.on_progress = [&](const Progress& state) { progress.update(state); };
    const Experiment experiment(learners, table, options);
    if (!own.splits_file.empty()) {
      save_splits(experiment, own.splits_file);
    }
    evaluation = experiment.run();
  } catch (const Interrupted&) {
    print_notes({"interrupted; the same command goes on from the fits that were finished"});
    return WasInterrupted;
  }
  print_table(evaluation_table(evaluation), arguments.format);
  if (plot) {
    plot->write(plots::learning_curves(evaluation).svg);
    plot->commit();
  }
  print_notes(evaluation.notes, arguments.quiet);
  return evaluation.has_failed() ? BadInput : Done;
}

ExitCode run_influences(const Arguments& arguments, const AnalysisArguments& own) {
  const FitFile fit = open_fit(arguments.fit_file);
  const EffectOptions options = effect_options(arguments, own);
  Influences result = influences(fit, options, own.influence_thresholds);
  if (own.shown == "interactions") {
    const Interactions interactions = strongest_interactions(fit, result, options);
    print_table(interactions_table(interactions), arguments.format);
    print_notes(interactions.notes);
  } else if (own.shown == "curves") {
    const Curves curves = curves_of_options(fit, result, options);
    print_table(curves_table(curves), arguments.format);
    print_notes(curves.notes);
  } else if (own.shown.empty() && arguments.format == TableFormat::Aligned) {
    print_top_findings(fit, result, options);
  } else {
    print_table(influences_table(result), arguments.format);
  }
  print_notes(result.notes);
  return Done;
}

ExitCode run_coverage(const Arguments& arguments, const AnalysisArguments& own) {
  const DivergenceMatrix matrix =
      own.matrix_file.empty()
          ? divergence_matrix(open_fit(arguments.fit_file), effect_options(arguments, own))
          : read_divergence_matrix(read_table(own.matrix_file));
  print_notes(matrix.notes);
  const Coverage coverage = cover(matrix, own.coverage_thresholds);
  const std::optional<Contribution> candidate =
      own.candidate.empty()
          ? std::nullopt
          : std::optional(contribution_of(matrix, own.candidate, own.coverage_thresholds));
  if (arguments.format == TableFormat::Json) {
    print_result(coverage_json(coverage, candidate));
    return Done;
  }
  print_table(candidate ? contribution_table(*candidate) : coverage_table(coverage),
              arguments.format);
  if (arguments.format == TableFormat::Aligned) {
    print_result("\n" + (candidate ? describe(*candidate) : describe(coverage)));
  }
  return Done;
}

ExitCode run_contrast(const Arguments& arguments, const AnalysisArguments& own) {
  const ContrastOptions options{assignments("--from", own.from, "version=1.9"),
                                assignments("--to", own.to, "version=2.0"), own.threshold, own.by,
                                predict_options(arguments)};
  const FitFile fit = open_fit(arguments.fit_file);
  const Contrast result = contrast(fit, table_to_predict(arguments, fit.record()), options);
  print_table(contrast_table(result, own.by), arguments.format);
  print_notes(result.notes);
  ExitCode code = Done;
  for (const Contrast::Group& group : result.groups) {
    if (own.fail_above && group.probability > *own.fail_above) {
      print_notes({fmt::format(
          "failed{}: the ratio is {} {:g} with probability {:.3f}, more than {:g}",
          own.by.empty() ? "" : " for " + quote(group.label), own.threshold < 0 ? "below" : "above",
          1 + own.threshold, group.probability, *own.fail_above)});
      code = FailedDiagnostics;
    }
  }
  return code;
}

ExitCode run_best(const Arguments& arguments, const AnalysisArguments& own) {
  if (own.minimise == own.maximise) {
    throw UserError(
        "say which is best: --minimize, as for a time, or --maximize, as for a throughput");
  }
  require_one_source_of_candidates(arguments, own.space_file);
  BestOptions options{own.minimise, own.leaders, own.by, predict_options(arguments),
                      own.subject_to};
  const FitFile fit = open_fit(arguments.fit_file);
  std::deque<FitFile> others;
  for (const std::string& file : own.other_fits) {
    options.others.push_back(&others.emplace_back(open_fit(file)));
  }
  const Leaders result = own.space_file.empty()
                             ? best(fit, table_to_predict(arguments, fit.record()), options)
                             : best(fit, tuning::Space::read(own.space_file), options);
  print_table(leaders_table(result), arguments.format);
  if (arguments.format == TableFormat::Aligned && result.measured.rows() > 0) {
    print_result("\nThe best that was measured:\n");
    print_table(measured_table(result), arguments.format);
  }
  print_notes(result.notes);
  return Done;
}

ExitCode run_suggest(const Arguments& arguments, const AnalysisArguments& own) {
  require_one_source_of_candidates(arguments, own.space_file);
  const FitFile fit = open_fit(arguments.fit_file);
  const Table candidates =
      own.space_file.empty()
          ? table_to_predict(arguments, fit.record())
          : announced(arguments, candidates_in(tuning::Space::read(own.space_file), {&fit},
                                               arguments.options.seed.value_or(0)));
  const Suggestions result = suggest(fit, candidates, own.suggestions, predict_options(arguments));
  print_table(suggestions_table(result), arguments.format);
  print_notes(result.notes);
  return Done;
}

}  // namespace cenote::cli
