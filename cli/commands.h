#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/result_table.h"
#include "table/read.h"
#include "workflow/fit.h"

/// What each command does once its flags are parsed.
namespace cenote::cli {

enum ExitCode : int {
  Done = 0,
  OurFault = 1,
  BadInput = 2,
  FailedDiagnostics = 3,
  WasInterrupted = 130
};

/// The flags that several commands have.
struct Arguments {
  std::string model;
  std::vector<std::string> tables;
  Dialect dialect;
  std::string joined;
  std::vector<std::string> keys;
  std::vector<std::string> categorical;
  std::vector<std::string> numeric;
  Melting melting;
  MissingPolicy missing;
  std::string fit_file = "fit.nc";
  std::vector<std::string> bindings;
  std::vector<std::string> ignored;
  std::vector<std::string> settings;
  std::vector<std::string> priors;
  std::optional<std::string> family;

  FitOptions options;
  TableFormat format = TableFormat::Aligned;
  bool quiet = false;
  bool strict = false;
  bool no_noise = false;
};

ExitCode run_fit(const Arguments& arguments);
ExitCode run_check(const Arguments& arguments);
ExitCode run_summary(const Arguments& arguments);
ExitCode run_predict(const Arguments& arguments);
ExitCode run_models(const Arguments& arguments);

}  // namespace cenote::cli
