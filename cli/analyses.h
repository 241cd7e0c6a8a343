#pragma once

#include "analysis/decisions/best.h"
#include "analysis/decisions/contrast.h"
#include "analysis/decisions/suggest.h"
#include "analysis/effects/coverage.h"
#include "analysis/evaluation/evaluate.h"
#include "cli/commands.h"

/// The commands that answer a performance engineer's questions.
namespace cenote::cli {

/// Their own flags, beside the common Arguments.
struct AnalysisArguments {
  std::vector<std::string> models_and_table;
  EvaluateOptions evaluation;
  std::string test_file;
  std::string splits_file;
  std::string plot_file;

  EffectOptions effect;
  InfluenceThresholds influence_thresholds;
  std::string shown;
  CoverageThresholds coverage_thresholds;
  std::string matrix_file;
  std::string candidate;

  std::vector<std::string> from;
  std::vector<std::string> to;
  double threshold = ContrastOptions().threshold;
  std::optional<double> fail_above;
  std::string by;
  bool minimise = false;
  bool maximise = false;
  std::string space_file;
  std::vector<std::string> subject_to;
  std::vector<std::string> other_fits;
  std::size_t leaders = BestOptions().count;
  std::size_t suggestions = default_suggestions;
};

ExitCode run_evaluate(const Arguments& arguments, const AnalysisArguments& own);
ExitCode run_influences(const Arguments& arguments, const AnalysisArguments& own);
ExitCode run_coverage(const Arguments& arguments, const AnalysisArguments& own);
ExitCode run_contrast(const Arguments& arguments, const AnalysisArguments& own);
ExitCode run_best(const Arguments& arguments, const AnalysisArguments& own);
ExitCode run_suggest(const Arguments& arguments, const AnalysisArguments& own);

}  // namespace cenote::cli
