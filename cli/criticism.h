#pragma once

#include "analysis/criticism/calibrate.h"
#include "analysis/criticism/power_scaling.h"
#include "analysis/criticism/prior_sweep.h"
#include "cli/commands.h"

/// The commands with which a model is tried, compared, criticised and shown.
namespace cenote::cli {

/// Their own flags, beside the common Arguments.
struct CriticismArguments {
  std::vector<std::string> files;
  std::string output;

  std::size_t simulations = 1;
  std::vector<std::string> given;
  std::string parameters_file;

  bool is_pointwise = false;
  CalibrateOptions calibration;
  PowerScalingOptions scaling;
  std::vector<std::string> varied;
  FitOptions sweep = PriorSweeper::defaults();

  std::string stage;
  std::string format;
  std::string effect;
  std::string plots_folder;
};

ExitCode run_simulate(const Arguments& arguments, const CriticismArguments& own);
ExitCode run_compare(const Arguments& arguments, const CriticismArguments& own);
ExitCode run_calibrate(const Arguments& arguments, const CriticismArguments& own);
ExitCode run_sensitivity(const Arguments& arguments, const CriticismArguments& own);
ExitCode run_explain(const Arguments& arguments, const CriticismArguments& own);
ExitCode run_report(const Arguments& arguments, const CriticismArguments& own);
ExitCode run_export(const Arguments& arguments, const CriticismArguments& own);

}  // namespace cenote::cli
