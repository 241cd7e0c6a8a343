#include "analysis/evaluation/lasso.h"

#include <algorithm>
#include <cmath>

namespace cenote {
namespace {

constexpr std::size_t most_folds = 5;
constexpr std::size_t penalty_count = 40;
constexpr double smallest_penalty = 1e-3;  // of the least one that keeps no column

/// Coordinate descent on centred columns, each penalty starting from the last one's solution.
class Descent {
 public:
  explicit Descent(const std::vector<Observation>& rows)
      : columns_(rows[0].x.size(), Vector(rows.size())),
        residual_(rows.size()),
        coefficients_(columns_.size()) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      residual_[i] = rows[i].y;
      for (std::size_t j = 0; j < columns_.size(); ++j) {
        columns_[j][i] = rows[i].x[j];
      }
    }
    mean_y_ = centre(residual_);
    variance_y_ = mean_product(residual_, residual_);
    for (Vector& column : columns_) {
      means_.push_back(centre(column));
      variances_.push_back(mean_product(column, column));
    }
  }

  double penalty_that_keeps_nothing() const {
    double largest = 0;
    for (const Vector& column : columns_) {
      largest = std::max(largest, std::abs(mean_product(column, residual_)));
    }
    return largest;
  }

  LinearModel solve(double penalty) {
    constexpr int most_sweeps = 1000;
    constexpr double tolerance = 1e-9;
    for (int count = 0; count < most_sweeps; ++count) {
      if (sweep(penalty) <= tolerance * variance_y_) {
        break;
      }
    }
    return {mean_y_ - math::dot(coefficients_, means_), coefficients_};
  }

 private:
  static double centre(Vector& values) {
    const double mean = math::mean(values);
    for (double& value : values) {
      value -= mean;
    }
    return mean;
  }
  static double mean_product(const Vector& a, const Vector& b) {
    return math::dot(a, b) / a.size();
  }

  /// Returns the largest mean squared change of the fit.
  double sweep(double penalty) {
    double largest = 0;
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      const double pull = mean_product(columns_[j], residual_) + variances_[j] * coefficients_[j];
      const double excess = std::abs(pull) - penalty;
      const double change =
          (excess > 0 && variances_[j] > 0 ? std::copysign(excess, pull) / variances_[j] : 0) -
          coefficients_[j];
      if (change != 0) {
        coefficients_[j] += change;
        math::add_scaled(residual_, -change, columns_[j]);
        largest = std::max(largest, change * change * variances_[j]);
      }
    }
    return largest;
  }

  std::vector<Vector> columns_;
  Vector residual_;
  Vector coefficients_;
  Vector means_;
  Vector variances_;
  double mean_y_ = 0;
  double variance_y_ = 0;
};

void add_errors_of_fold(const std::vector<Observation>& rows, std::size_t fold, std::size_t folds,
                        const Vector& penalties, Vector& errors) {
  std::vector<Observation> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % folds != fold) {
      kept.push_back(rows[i]);
    }
  }
  const std::vector<LinearModel> path = lasso_path(kept, penalties);
  for (std::size_t i = fold; i < rows.size(); i += folds) {
    for (std::size_t k = 0; k < path.size(); ++k) {
      errors[k] += std::pow(path[k](rows[i].x) - rows[i].y, 2);
    }
  }
}

}  // namespace

std::vector<LinearModel> lasso_path(const std::vector<Observation>& rows, const Vector& penalties) {
  Descent descent(rows);
  std::vector<LinearModel> path;
  path.reserve(penalties.size());
  for (const double penalty : penalties) {
    path.push_back(descent.solve(penalty));
  }
  return path;
}

LinearModel cross_validated_lasso(std::vector<Observation> rows, Rng& rng) {
  rng.shuffle(rows);
  const double largest = Descent(rows).penalty_that_keeps_nothing();
  Vector penalties(penalty_count);
  for (std::size_t k = 0; k < penalty_count; ++k) {
    penalties[k] = largest * std::pow(smallest_penalty, k / (penalty_count - 1.0));
  }
  Vector errors(penalty_count);
  const std::size_t folds = std::min(most_folds, rows.size());
  for (std::size_t fold = 0; folds > 1 && fold < folds; ++fold) {
    add_errors_of_fold(rows, fold, folds, penalties, errors);
  }
  penalties.resize(1 + (std::ranges::min_element(errors) - errors.begin()));
  return lasso_path(rows, penalties).back();
}

}  // namespace cenote
