#pragma once

#include <optional>

#include "analysis/fourier/spectrum.h"
#include "table/table.h"

namespace cenote::fourier {

/// The mean squared error over the valid configurations, on the range's scale, is at most `error`.
struct Certificate {
  double error;
  double confidence;
};

/// How far a model is off on some configurations.
struct Errors {
  enum class Basis { Fresh, All, CrossValidation };

  void add(double predicted, double value, const Range& range);
  double mean_squared() const { return squares / count; }
  /// Of the values that are not 0.
  double mean_relative() const { return relative / nonzero; }

  Basis basis = Basis::Fresh;
  std::size_t count = 0;
  std::size_t nonzero = 0;
  double squares = 0;
  double relative = 0;
};

/// All that a prediction needs.
struct Predictor {
  std::vector<std::string> options;
  std::string target;
  Range range;
  Spectrum spectrum;

  /// For each row of the table. It adds a note if it clips any.
  std::vector<double> predict(const Table& table, std::vector<std::string>& notes) const;
};

struct Result {
  Predictor predictor;
  std::optional<Certificate> certificate;
  Errors errors;
  std::size_t measured = 0;  // distinct configurations
  std::size_t samples = 0;   // draws, of which the published algorithm repeats some
  std::size_t failed = 0;
  std::vector<std::string> notes;
  bool is_of_table = false;  // whose rows may not be all the valid configurations
};

}  // namespace cenote::fourier
