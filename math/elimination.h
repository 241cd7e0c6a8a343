#pragma once

#include <functional>
#include <vector>

#include <Eigen/Core>

namespace cenote::math {

/// Integrates the coefficients out of a regression with unit noise,
///
///     column 0 = sum of column j * coefficient j + noise,    coefficient j ~ normal(centre j,
///     prior_sd j),
///
/// whatever the scales of the columns and the prior sds. It takes one coefficient at a time, the
/// one whose prior predicts the most first. A reflection gathers its column into one row, and
/// scaling that row makes the noise white again. No step takes a small number as the difference of
/// large ones, unless the columns themselves are dependent.
class Elimination {
 public:
  using Matrix = Eigen::MatrixXd;
  using Vector = Eigen::VectorXd;

  /// A prior sd of 0 fixes a coefficient at its centre, and an infinite one is a flat prior. With
  /// `may_go_by_rows`, very many mild coefficients go at once, through the rows' covariance.
  Elimination(Matrix rows, Vector prior_sds, bool may_go_by_rows);

  /// The rows after whitening. The coefficients' deviations from their centres now count as noise,
  /// and that noise is independent with unit variance.
  const Matrix& whitened() const { return rows_; }
  Vector residual(const Vector& centres) const { return rows_.col(0) - rows_ * centres; }
  /// The log determinant of the whitening map. A flat prior counts with a density of 1 / sqrt(2
  /// pi).
  double log_determinant() const { return log_determinant_; }

  /// The coefficients, and their deviations from the centres. Each is computed directly, since
  /// getting one from the other could cancel.
  struct Coefficients {
    Vector deviation;
    Vector total;
  };
  /// A draw from the posterior, if `noise` gives standard normals; its mean, if it gives zeros.
  Coefficients solve(const Vector& centres, const std::function<double()>& noise) const;

  /// S, with S S' the posterior covariance. It needs an elimination that did not go by rows.
  Matrix covariance_root() const;

 private:
  /// One row of the triangular system. It gives a coefficient's conditional posterior, given those
  /// that were eliminated after it.
  struct Step {
    Eigen::Index column;
    Vector row;
    double prior_share;  // the prior's share of the posterior precision
    double sd;

    double gain() const { return sd * sd * row[column]; }
  };

  void eliminate(Eigen::Index column);
  void eliminate_by_rows();
  Vector solve_by_rows(const Vector& centres, const std::function<double()>& noise) const;

  Matrix rows_;
  Vector prior_sds_;  // prior sds; 0 once a step has eliminated the coefficient
  std::vector<Step> steps_;
  Matrix noise_factor_;  // of the rows' covariance, if the rest went by rows
  double log_determinant_ = 0;
};

}  // namespace cenote::math
