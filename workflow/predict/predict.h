#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "workflow/storage/posterior.h"

namespace cenote {

struct PredictOptions {
  enum class Noise {
    Shared,       // the same random numbers for each row, so that its place does not matter
    Independent,  // so that the errors of many rows average out
    None,         // the expected value, given each draw
  };

  std::optional<std::uint64_t> seed;  // the fit's, if there is none
  std::optional<std::size_t> threads;
  Noise noise = Noise::Shared;
  bool in_original_units = true;
  /// Draws are taken at equal distances, as far apart as leaves at least this many.
  std::size_t enough_draws = std::numeric_limits<std::size_t>::max();
};

/// The draws of some rows of one response.
struct PredictedRows {
  std::size_t response;  // its likelihood's number
  std::size_t first;
  std::size_t count;
  std::span<double> values;
  /// Of a response that is a factor: for each row, the probability of each label.
  std::span<const double> probabilities;

  /// Of row `first + i`.
  std::span<double> draws(std::size_t i) const {
    return values.subspan(i * (values.size() / count), values.size() / count);
  }
};

/// Hands the rows to `take` in order, a slice at a time, so that memory does not grow with the
/// table. Returns notes for the user.
std::vector<std::string> predict_draws(const Posterior& fit, const Table& table,
                                       const PredictOptions& options,
                                       const std::function<void(const PredictedRows&)>& take);

/// For an analysis of the first response's size. It is a UserError if that is a factor.
void require_numeric_response(const Model& model);

/// Of the predictive distribution of one row.
struct Prediction {
  double mean;
  double q05;
  double q50;
  double q95;
  bool has_steady_mean = true;  // false if a few extreme draws set it

  /// It reorders the draws.
  static Prediction of(std::span<double> draws);
};

/// A warning about these rows of the table, whose means are not steady; none if there are none.
std::vector<std::string> describe_unsteady_means(const Table& table,
                                                 const std::vector<std::size_t>& rows);

struct ResponsePredictions {
  std::string response;  // the model's name for it
  std::vector<Prediction> rows;
  /// Of a factor, whose `rows` are of its labels' codes.
  std::vector<std::string> labels;
  Vector probabilities;  // row by row
};

struct Predictions {
  std::vector<ResponsePredictions> responses;  // one for each likelihood
  std::vector<std::string> notes;
};

Predictions predict(const Posterior& fit, const Table& table, const PredictOptions& options = {});

}  // namespace cenote
