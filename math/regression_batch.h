#pragma once

#include <algorithm>

#include "math/log_of_product.h"
#include "math/regression.h"
#include "math/tiles.h"
#include "math/vectors.h"

namespace cenote::math {

/// The work of a Regression on one batch of groups. With s the inverse scale and D the prior sds:
/// A = s L D, F F' = I + A A' is the covariance of the folded rows, and B = s inverse(F) L has
/// independent rows. The first column of B is the misfit, whitened likewise.
template <typename T>  // Lanes for four groups, or double for one
class BatchAlgebra {
 public:
  BatchAlgebra(const RegressionShape& shape, const double* factors,
               const Regression::Memory& memory, std::size_t index)
      : shape_(shape),
        batch_(shape.batches[index]),
        memory_(memory),
        index_(index),
        width_(shape.width),
        rows_(batch_.rows),
        folded_{array_of<T>(factors) + batch_.rows_before * width_, rows_},
        whitened_{array_of<T>(memory.whitened) + batch_.rows_before * width_, rows_},
        misfit_(array_of<T>(memory.misfit) + batch_.rows_before),
        residual_(array_of<T>(memory.residual)),
        inverse_scale_(array_of<T>(memory.inputs.inverse_scale)[index]),
        prior_sd_(by_lane(memory.inputs.prior_sd)) {}

  Rows<const T> folded() const { return folded_; }
  Rows<T> whitened() const { return whitened_; }
  Rows<T> information() const {
    return {array_of<T>(memory_.information) + index_ * width_ * width_, width_};
  }

  /// Takes the fit of the means off the misfit, which starts as y's column.
  void subtract_means() const {
    const T* mean = by_lane(memory_.inputs.mean);
    subtract_columns(misfit_, folded_, [=](std::size_t j) { return mean[j]; });
  }

  /// All there is to do where nothing is integrated out. Returns the sum of squared residuals.
  T evaluate_fixed() const {
    const T squares = dot(misfit_, misfit_, 0);
    T* mean_derivative = by_lane(memory_.derivatives.mean);
    dot_columns(mean_derivative, folded_, misfit_, inverse_scale_ * inverse_scale_);
    array_of<T>(memory_.derivatives.inverse_scale)[index_] = -1.0 * inverse_scale_ * squares;
    return inverse_scale_ * inverse_scale_ * squares;
  }

  /// Computes F and B, and multiplies `determinant` by that of inverse(F). Returns F's
  /// cancellation.
  double whiten(LogOfProduct& determinant) const {
    for (std::size_t j = 0; j <= shape_.coefficients; ++j) {
      const T* column = j == 0 ? misfit_ : folded_[j];
      for (std::size_t i = first_tile_row(round_down_to_tile(j)); i < rows_; ++i) {
        whitened_[j][i] = inverse_scale_ * column[i];
      }
    }
    if (!shape_.has_local) {
      return 1;
    }
    const double cancellation = factor_covariance();
    const Triangle<T> factor = noise_factor();
    for (std::size_t j = 0; j < width_; j += tile) {
      solve_rows(factor, whitened_, j, first_tile_row(j), rows_);
    }
    for (std::size_t i = 0; i < rows_; i += tile) {
      const T* inverse = factor.inverse_diagonal + i;
      const T product = inverse[0] * inverse[1] * inverse[2];
      for (std::size_t lane = 0; lane < lanes_in<T>; ++lane) {
        determinant.multiply(lane_of(product, lane));
      }
    }
    return cancellation;
  }

  /// B'B: what these groups say about the shared effects.
  void compute_information() const {
    const Rows<T> whole = information();
    for (std::size_t j = 0; j < width_; j += tile) {
      for (std::size_t k = 0; k <= j; k += tile) {
        const Tile<T> products = row_products(whitened_, j, whitened_, k, first_row(j), rows_);
        for (std::size_t a = 0; a < tile; ++a) {
          for (std::size_t b = 0; b < tile; ++b) {
            whole[j + a][k + b] = whole[k + b][j + a] = products[a][b];
          }
        }
      }
    }
  }

  /// Fills in the derivatives, given the shared effects' posterior. Returns the sum of squared
  /// residuals.
  T differentiate() const {
    compute_residual();
    const T squares = dot(residual_, residual_, 0);
    T* mean_derivative = by_lane(memory_.derivatives.mean);
    dot_columns(mean_derivative, whitened_, residual_, all<T>(1));
    T* prior_sd_derivative = by_lane(memory_.derivatives.prior_sd);
    const bool has_shared = !shape_.shared_columns.empty();
    // Stretching the noise and the prior sds together has a simple derivative; the noise's is what
    // the prior sds leave of it.
    T stretch = has_shared ? squares + shared_trace(prior_sd_derivative) : squares;
    for (std::size_t j = 1; j <= shape_.coefficients; ++j) {
      const T pull = mean_derivative[j];
      const T precision = has_shared ? information()[j][j] - prior_sd_derivative[j]
                                     : dot(whitened_[j], whitened_[j], first_row(j));
      prior_sd_derivative[j] = prior_sd_[j] * (pull * pull - precision);
      stretch -= prior_sd_[j] * prior_sd_derivative[j];
    }
    array_of<T>(memory_.derivatives.inverse_scale)[index_] = -1.0 * stretch / inverse_scale_;
    return squares;
  }

  /// After `differentiate`: takes the fit of the effects' posterior means off the misfit.
  void subtract_effects() const {
    const T* pull = by_lane(memory_.derivatives.mean);
    subtract_columns(misfit_, folded_, [&](std::size_t j) {
      return all<T>(memory_.shared[j]) + prior_sd_[j] * prior_sd_[j] * pull[j];
    });
  }

  /// After `subtract_effects`: how far the misfit is from giving the pulls, as a sum of squares in
  /// units of the noise. It is 0 but for what rounding lost in that subtraction.
  double squared_error_of_misfit() const {
    const T* pull = by_lane(memory_.derivatives.mean);
    double worst = 0;
    for (std::size_t j = 1; j <= shape_.coefficients; ++j) {
      const T miss =
          inverse_scale_ * dot(folded_[j], misfit_, first_row(j)) - pull[j] / inverse_scale_;
      const T length = dot(folded_[j], folded_[j], first_row(j));
      for (std::size_t lane = 0; lane < batch_.groups.size(); ++lane) {
        worst = std::fmax(worst, lane_of(miss * miss / length, lane));
      }
    }
    return worst;
  }

  /// Whether the data may narrow an effect so far that `draw_local` would lose it in the rounding
  /// of its draw from the prior. Both measures are of its variance, relative to the prior's.
  bool has_stiff_effect() const {
    constexpr double least_safe = 1e-11;
    constexpr double least_resolved = 1e-6;
    for (std::size_t j = 1; j <= shape_.coefficients; ++j) {
      const T variance = prior_sd_[j] * prior_sd_[j];
      const T reach =
          variance * inverse_scale_ * inverse_scale_ * dot(folded_[j], folded_[j], first_row(j));
      if (total(reach) * least_safe < 1) {
        continue;
      }
      const T explained = variance * dot(whitened_[j], whitened_[j], first_row(j));
      for (std::size_t lane = 0; lane < batch_.groups.size(); ++lane) {
        if (1 - lane_of(explained, lane) < least_resolved) {
          return true;
        }
      }
    }
    return false;
  }

  /// Draws effects and noise from the prior, then corrects the effects by their regression on what
  /// the draw misses of y (Matheron's rule).
  void draw_local(Rng& rng) const {
    if (shape_.batches.size() > 1) {
      factor_covariance();  // kept for one batch only, to stay in cache
    }
    compute_residual();
    T* local = by_lane(memory_.derivatives.mean);
    for (std::size_t j = 1; j <= shape_.coefficients; ++j) {
      local[j] = prior_sd_[j] * normal_draws(rng);
      for (std::size_t i = first_row(j); i < rows_; ++i) {
        residual_[i] -= local[j] * whitened_[j][i];
      }
    }
    const Triangle<T> factor = noise_factor();
    for (std::size_t i = 0; i < rows_; ++i) {
      T noise = normal_draws(rng);
      for (std::size_t k = 0; k < i; ++k) {
        noise -= factor.rows[i][k] * misfit_[k];
      }
      misfit_[i] = noise * factor.inverse_diagonal[i];  // the misfit is no longer needed
      residual_[i] -= misfit_[i];
    }
    for (std::size_t j = 1; j <= shape_.coefficients; ++j) {
      local[j] += prior_sd_[j] * prior_sd_[j] * dot(whitened_[j], residual_, first_row(j));
    }
  }

 private:
  T* by_lane(double* array) const { return array_of<T>(array) + index_ * width_; }

  /// Column j of L, and so of B, is zero above this row.
  std::size_t first_row(std::size_t j) const { return j > batch_.shift ? j - batch_.shift : 0; }
  std::size_t first_tile_row(std::size_t j) const { return round_down_to_tile(first_row(j)); }

  T dot(const T* a, const T* b, std::size_t first) const {
    std::array<T, tile> sums{};
    for (std::size_t i = round_down_to_tile(first); i < rows_; i += tile) {
      for (std::size_t k = 0; k < tile; ++k) {
        sums[k] += a[i + k] * b[i + k];
      }
    }
    return sums[0] + sums[1] + sums[2];
  }

  /// target -= the sum of coefficient(j) * column j. Those of y and of the padding must be zero.
  template <typename Cell, typename Coefficient>
  void subtract_columns(T* target, Rows<Cell> columns, const Coefficient& coefficient) const {
    for (std::size_t j = 0; j < width_; j += tile) {
      const T a = coefficient(j);
      const T b = coefficient(j + 1);
      const T c = coefficient(j + 2);
      for (std::size_t i = first_row(j); i < rows_; ++i) {
        target[i] = target[i] - a * columns[j][i] - b * columns[j + 1][i] - c * columns[j + 2][i];
      }
    }
  }

  /// products[j] = factor * (column j . vector)
  template <typename Cell>
  void dot_columns(T* products, Rows<Cell> columns, const T* vector, T factor) const {
    for (std::size_t j = 0; j < width_; j += tile) {
      std::array<T, tile> sums{};
      for (std::size_t i = first_tile_row(j); i < rows_; i += tile) {
        for (std::size_t k = 0; k < tile; ++k) {
          const T* column = columns[j + k] + i;
          sums[k] += column[0] * vector[i] + column[1] * vector[i + 1] + column[2] * vector[i + 2];
        }
      }
      for (std::size_t k = 0; k < tile; ++k) {
        products[j + k] = factor * sums[k];
      }
    }
  }

  T normal_draws(Rng& rng) const {
    std::array<double, lanes_in<T>> draws{};
    for (std::size_t lane = 0; lane < batch_.groups.size(); ++lane) {
      draws[lane] = rng.normal();
    }
    return *array_of<T>(draws.data());
  }

  Triangle<T> noise_factor() const {
    T* start = array_of<T>(memory_.noise_factor);
    return {{start, rows_}, start + rows_ * rows_};
  }

  /// A. Unless `whole`, only as much as the products of its rows read.
  Rows<T> scaled_factor(bool whole) const {
    const Rows<T> scaled{array_of<T>(memory_.scaled), width_};
    for (std::size_t j = 1; j <= shape_.coefficients; ++j) {
      const T scale = inverse_scale_ * prior_sd_[j];
      for (std::size_t i = whole ? 0 : first_tile_row(j); i < rows_; ++i) {
        scaled[i][j] = scale * folded_[j][i];
      }
    }
    return scaled;
  }

  double factor_covariance() const {
    const Triangle<T> factor = noise_factor();
    const Rows<T> scaled = scaled_factor(false);
    const std::size_t columns = shape_.coefficients + 1;
    for (std::size_t i = 0; i < rows_; i += tile) {
      for (std::size_t k = 0; k <= i; k += tile) {
        const Tile<T> products =
            row_products(scaled, i, scaled, k, 1, std::min(k + tile + batch_.shift, columns));
        for (std::size_t a = 0; a < tile; ++a) {
          for (std::size_t b = 0; b < tile; ++b) {
            factor.rows[i + a][k + b] = products[a][b];
          }
        }
      }
      for (std::size_t a = i; a < i + tile; ++a) {
        factor.rows[a][a] += all<T>(1);
      }
    }
    if (const double cancellation = factor_in_place(factor, rows_);
        cancellation < tolerable_cancellation) {
      return cancellation;
    }
    const Rows<T> without_y{scaled_factor(true).data + 1, width_};
    return factor_by_reflections(
        factor, rows_, [](std::size_t) { return all<T>(1); }, without_y, shape_.coefficients);
  }

  void compute_residual() const {
    std::copy_n(whitened_[0], rows_, residual_);
    if (!shape_.shared_columns.empty()) {
      subtract_columns(residual_, whitened_,
                       [&](std::size_t j) { return all<T>(memory_.shared[j]); });
    }
  }

  /// The trace of V H. Where H is all the information there is, V (H + P) = I gives it for free,
  /// and without prior sds nothing needs `diagonal`.
  T shared_trace(T* diagonal) const {
    if (shape_.has_local || shape_.rows_of_group.size() > 1) {
      return propagate_shared_variance(diagonal);
    }
    double trace = 0;
    for (const std::size_t j : shape_.shared_columns) {
      const std::span<const double> column(memory_.shared_inverse + (width_ + j) * width_ + j,
                                           width_ - j);
      trace += 1 - memory_.inputs.precision[j] * math::dot(column, column);
    }
    return all<T>(trace);
  }

  /// With V = W'W the shared effects' covariance and H = B'B: stores the diagonal of H V H, and
  /// returns the trace of V H.
  T propagate_shared_variance(T* diagonal) const {
    const Rows<double> w{memory_.shared_inverse, width_};
    T trace{};
    for (std::size_t j = 0; j < width_; j += tile) {
      std::array<T, tile> squares{};
      for (std::size_t i = 0; i < width_; i += tile) {
        const Tile<T> products = row_products(w, i, information(), j, 1, i + tile);
        for (std::size_t a = 0; a < tile; ++a) {
          for (std::size_t b = 0; b < tile; ++b) {
            squares[b] += products[a][b] * products[a][b];
          }
        }
        for (std::size_t a = 0; a < tile && j <= i; ++a) {
          const double* row = w[i + a] + j;
          trace += row[0] * products[a][0] + row[1] * products[a][1] + row[2] * products[a][2];
        }
      }
      std::ranges::copy(squares, diagonal + j);
    }
    return trace;
  }

  const RegressionShape& shape_;
  const GroupBatch& batch_;
  const Regression::Memory& memory_;
  std::size_t index_;
  std::size_t width_;
  std::size_t rows_;
  Rows<const T> folded_;  // L', like `whitened_`, has a row for each column
  Rows<T> whitened_;
  T* misfit_;
  T* residual_;
  T inverse_scale_;
  const T* prior_sd_;
};

}  // namespace cenote::math
