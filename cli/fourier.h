#pragma once

#include "analysis/fourier/fourier.h"
#include "analysis/fourier/program.h"
#include "cli/commands.h"

namespace cenote::cli {

/// The flags of `fourier`, beside the common Arguments.
struct FourierArguments {
  std::string target;
  std::vector<std::string> option_lists;
  std::optional<fourier::Range> range;
  fourier::Options learning;
  fourier::ProgramOptions program;
  std::string valid_file;
  std::string log_file;
  std::string model_file = "model.json";
  std::string pool_file;
  std::string plot_file;
  bool is_whole = false;
  bool is_dry_run = false;
};

ExitCode run_fourier(const Arguments& arguments, const FourierArguments& own);

}  // namespace cenote::cli
