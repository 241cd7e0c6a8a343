#include "math/regression.h"

#include <algorithm>

#include "math/regression_batch.h"
#include "math/stiff_regression.h"
#include "math/vectors.h"

namespace cenote::math {
namespace {

/// Rounding errors that grow by more than this would leave fewer than five digits.
constexpr double tolerable_growth = 1e11;
constexpr double tolerable_squared_error = 1e-10;

/// The steps that involve all batches.
template <typename T>
class Evaluation {
 public:
  Evaluation(const RegressionShape& shape, const FoldedRows<const double>& folded,
             const Regression::Memory& memory)
      : shape_(shape),
        folded_(folded),
        memory_(memory),
        width_(shape.width),
        factor_{{memory.shared_factor, width_}, memory.shared_factor + width_ * width_},
        inverse_{memory.shared_inverse, width_} {}

  double log_density(const double* offset, double* offset_derivative) {
    const bool is_fixed = !shape_.has_local && shape_.shared_columns.empty();
    compute_misfit(offset, offset_derivative);
    if (!is_fixed) {
      integrate();
    }
    T squares{};
    double misfit_error = 0;
    for_each_batch([&](const BatchAlgebra<T>& batch) {
      squares += is_fixed ? batch.evaluate_fixed() : batch.differentiate();
      if (shape_.has_offset) {
        batch.subtract_effects();
        misfit_error += is_fixed ? 0 : batch.squared_error_of_misfit();
      }
    });
    const double all_squares = total(squares) + differentiate_shared_prior();
    double value = determinant_.value() - 0.5 * all_squares;
    // Far from the posterior the density is huge, and needs only its leading digits.
    const bool has_lost_digits = growth_of_errors(1 + all_squares) > tolerable_growth ||
                                 misfit_error > tolerable_squared_error * (1 + all_squares);
    if (std::isfinite(value) && has_lost_digits) {
      load_response(offset, offset_derivative);
      value = stiff_log_density(shape_, folded_, memory_);
    }
    if (shape_.has_offset) {
      differentiate_offset(offset_derivative);
    }
    return value;
  }

  bool draw(const double* offset, Rng& rng) {
    compute_misfit(offset, nullptr);
    integrate();
    if (growth_of_errors(1) > tolerable_growth || has_stiff_effect()) {
      load_response(offset, nullptr);
      draw_stiff(shape_, folded_, memory_, rng);
      return true;
    }
    for (const std::size_t i : shape_.shared_columns) {
      const double noise = rng.normal();
      for (std::size_t j = 1; j <= i; ++j) {
        memory_.shared[j] += noise * inverse_[i][j];
      }
    }
    if (shape_.has_local) {
      for_each_batch([&](const BatchAlgebra<T>& batch) { batch.draw_local(rng); });
    }
    for (const std::size_t j : shape_.shared_columns) {
      memory_.shared[j] -= memory_.shared_prior_mean[j];
    }
    return false;
  }

 private:
  template <typename Work>
  void for_each_batch(const Work& work) const {
    for (std::size_t index = 0; index < shape_.batches.size(); ++index) {
      work(BatchAlgebra<T>(shape_, folded_.factors, memory_, index));
    }
  }

  /// After `integrate`: by how much rounding errors have grown, relative to a residual with this
  /// sum of squares. The shared effects' solve passes on a share of all that it takes away.
  double growth_of_errors(double squares) const {
    double taken_away = shape_.shared_columns.empty() ? 0 : total_information(0, 0);
    for (const std::size_t j : shape_.shared_columns) {
      const double distance = memory_.shared_prior_mean[j];
      taken_away += memory_.inputs.precision[j] * distance * distance;
    }
    return shared_growth_ * std::sqrt(local_cancellation_ * (1 + taken_away / squares));
  }

  /// Whether an effect is so much narrower than its prior's location or scale that it would be lost
  /// in the sum of its parts.
  bool has_stiff_effect() const {
    bool found = std::ranges::any_of(shape_.shared_columns, [&](std::size_t j) {
      const double location = memory_.shared_prior_mean[j] + folded_.reference[j];
      return location * location * total_information(j, j) > tolerable_growth * tolerable_growth;
    });
    if (shape_.has_local) {
      for_each_batch(
          [&](const BatchAlgebra<T>& batch) { found = found || batch.has_stiff_effect(); });
    }
    return found;
  }

  /// Measures the means from the reference. In a shared column that difference may be huge and
  /// yet of no consequence, so it moves into the shared effect's prior mean.
  void shift_means() const {
    T* mean = array_of<T>(memory_.inputs.mean);
    double* origin = memory_.shared;  // free until the shared effects are solved for
    std::copy_n(folded_.reference, width_, origin);
    for (const std::size_t j : shape_.shared_columns) {
      origin[j] = lane_of(mean[j], 0);
      memory_.shared_prior_mean[j] = origin[j] - folded_.reference[j];
    }
    for (std::size_t index = 0; index < shape_.batches.size(); ++index) {
      for (std::size_t j = 1; j <= shape_.coefficients; ++j) {
        mean[index * width_ + j] -= all<T>(origin[j]);
      }
    }
    std::fill_n(origin, width_, 0.0);
  }

  void compute_misfit(const double* offset, double* remainder) const {
    shift_means();
    load_response(offset, remainder);
    for_each_batch([](const BatchAlgebra<T>& batch) { batch.subtract_means(); });
  }

  void load_response(const double* offset, double* remainder) const {
    for (const GroupBatch& batch : shape_.batches) {
      std::copy_n(array_of<T>(folded_.factors) + batch.rows_before * width_, batch.rows,
                  array_of<T>(memory_.misfit) + batch.rows_before);
    }
    for (std::size_t group = 0; shape_.has_offset && group < shape_.rows_of_group.size(); ++group) {
      subtract_offset(group, offset, remainder);
    }
  }

  /// One group's lane of the misfit, and its rows of Q.
  struct GroupView {
    double* misfit;
    std::size_t rows;
    bool has_remainder;  // more rows than coefficients, so the first folded row is y's alone
  };

  GroupView view_of(std::size_t group) const {
    const std::size_t slot = shape_.slot_of_group[group];
    const GroupBatch& batch = shape_.batches[slot / lanes_in<T>];
    return {memory_.misfit + batch.rows_before * lanes_in<T> + slot % lanes_in<T>, batch.rows,
            shape_.rows_of_group[group].size() > shape_.coefficients};
  }

  std::span<const double> basis_of(std::size_t row) const {
    return {folded_.bases + row * width_, width_};
  }

  /// Projects the offset onto Q. What X cannot reach of y - offset goes to `remainder`, and its
  /// length becomes the first folded row.
  void subtract_offset(std::size_t group, const double* offset, double* remainder) const {
    const GroupView view = view_of(group);
    double* projection = memory_.residual;
    std::fill_n(projection, view.rows, 0.0);
    for (const std::size_t row : shape_.rows_of_group[group]) {
      for (std::size_t i = 0; i < view.rows; ++i) {
        projection[i] += offset[row] * folded_.bases[row * width_ + i];
      }
    }
    for (std::size_t i = view.has_remainder ? 1 : 0; i < view.rows; ++i) {
      view.misfit[i * lanes_in<T>] -= projection[i];
    }
    projection[0] = view.misfit[0];
    double squares = 0;
    for (const std::size_t row : shape_.rows_of_group[group]) {
      const double rest =
          view.has_remainder ? dot({projection, view.rows}, basis_of(row)) - offset[row] : 0;
      squares += rest * rest;
      if (remainder != nullptr) {
        remainder[row] = rest;
      }
    }
    if (view.has_remainder) {
      view.misfit[0] = std::sqrt(squares);
    }
  }

  /// Turns the remainder into the derivative: each row's residual, over the noise's variance.
  void differentiate_offset(double* derivative) const {
    for (std::size_t group = 0; group < shape_.rows_of_group.size(); ++group) {
      const GroupView view = view_of(group);
      const double inverse_scale = memory_.inputs.inverse_scale[shape_.slot_of_group[group]];
      const std::span<double> misfit(memory_.residual, view.rows);
      for (std::size_t i = 0; i < view.rows; ++i) {
        misfit[i] = i == 0 && view.has_remainder ? 0 : view.misfit[i * lanes_in<T>];
      }
      for (const std::size_t row : shape_.rows_of_group[group]) {
        derivative[row] =
            inverse_scale * inverse_scale * (derivative[row] + dot(misfit, basis_of(row)));
      }
    }
  }

  void integrate() {
    const bool has_shared = !shape_.shared_columns.empty();
    for_each_batch([&](const BatchAlgebra<T>& batch) {
      local_cancellation_ = std::max(local_cancellation_, batch.whiten(determinant_));
      if (has_shared) {
        batch.compute_information();
      }
    });
    if (!has_shared) {
      return;
    }
    factor_shared_precision();
    invert_shared_factor();
    solve_shared();
  }

  double total_information(std::size_t i, std::size_t j) const {
    const T* entry = array_of<T>(memory_.information) + i * width_ + j;
    T sum{};
    for (std::size_t index = 0; index < shape_.batches.size(); ++index) {
      sum += entry[index * width_ * width_];
    }
    return total(sum);
  }

  /// A column without a shared effect stands in the matrix as an identity row.
  void factor_shared_precision() {
    for (std::size_t i = 0; i < width_; ++i) {
      std::fill_n(factor_.rows[i], i, 0.0);
      factor_.rows[i][i] = 1;
    }
    for (const std::size_t i : shape_.shared_columns) {
      for (const std::size_t j : shape_.shared_columns) {
        if (j > i) {
          break;
        }
        factor_.rows[i][j] = total_information(i, j);
      }
      factor_.rows[i][i] += memory_.inputs.precision[i];
    }
    shared_growth_ = factor_in_place(factor_, width_);
    if (!(shared_growth_ < tolerable_cancellation)) {
      shared_growth_ = std::sqrt(factor_shared_by_reflections());
    }
  }

  double factor_shared_by_reflections() const {
    const Rows<double> stacked{memory_.stacked, shape_.folded_rows() * lanes_in<T>};
    std::fill_n(stacked.data, width_ * stacked.stride, 0.0);
    std::size_t column = 0;
    for_each_batch([&](const BatchAlgebra<T>& batch) {
      for (const std::size_t j : shape_.shared_columns) {
        std::copy_n(batch.whitened()[j], batch.whitened().stride, array_of<T>(stacked[j] + column));
      }
      column += batch.whitened().stride * lanes_in<T>;
    });
    const auto diagonal = [&](std::size_t j) {
      return std::ranges::binary_search(shape_.shared_columns, j)
                 ? std::sqrt(memory_.inputs.precision[j])
                 : 1.0;
    };
    return factor_by_reflections(factor_, width_, diagonal, stacked, stacked.stride);
  }

  void invert_shared_factor() {
    const Rows<double> transposed{inverse_[width_], width_};
    std::fill_n(transposed.data, width_ * width_, 0.0);
    for (const std::size_t j : shape_.shared_columns) {
      transposed[j][j] = 1;
      determinant_.multiply(factor_.inverse_diagonal[j]);
    }
    for (std::size_t j = 0; j < width_; j += tile) {
      solve_rows(factor_, transposed, j, j, width_);
    }
    for (std::size_t i = 0; i < width_; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        inverse_[i][j] = transposed[j][i];
      }
    }
  }

  void solve_shared() const {
    double* pull = memory_.derivatives.precision;  // free until the derivatives are taken
    for (const std::size_t j : shape_.shared_columns) {
      pull[j] =
          total_information(j, 0) + memory_.inputs.precision[j] * memory_.shared_prior_mean[j];
    }
    for (const std::size_t i : shape_.shared_columns) {
      const std::span<const double> row(inverse_[i], i + 1);
      add_scaled({memory_.shared, i + 1}, dot(row, {pull, i + 1}), row);
    }
  }

  /// Returns the shared effects' squared distance from their prior mean.
  double differentiate_shared_prior() const {
    double squares = 0;
    for (const std::size_t j : shape_.shared_columns) {
      const double distance = memory_.shared[j] - memory_.shared_prior_mean[j];
      const std::span<const double> column(inverse_[width_ + j] + j, width_ - j);
      memory_.derivatives.precision[j] = -0.5 * (distance * distance + dot(column, column));
      squares += memory_.inputs.precision[j] * distance * distance;
    }
    return squares;
  }

  const RegressionShape& shape_;
  const FoldedRows<const double>& folded_;
  const Regression::Memory& memory_;
  std::size_t width_;
  Triangle<double> factor_;
  Rows<double> inverse_;  // W, then its transpose
  LogOfProduct determinant_;
  double local_cancellation_ = 1;
  double shared_growth_ = 1;
};

template <typename Work>
auto evaluate(const RegressionShape& shape, const FoldedRows<const double>& folded,
              const Regression::Memory& memory, const Work& work) {
  if (shape.lanes == 1) {
    return run_vectorised([&] { return work(Evaluation<double>(shape, folded, memory)); });
  }
  return run_vectorised([&] { return work(Evaluation<Lanes>(shape, folded, memory)); });
}

}  // namespace

Regression::Memory::Memory(const RegressionShape& shape, double* start) {
  const auto take = [&](std::size_t count, bool is_needed = true) {
    double* piece = start != nullptr ? start + size : nullptr;
    size += is_needed ? (count + lane_count - 1) / lane_count * lane_count : 0;
    return piece;
  };
  const std::size_t width = shape.width;
  const std::size_t all_rows = shape.folded_rows() * shape.lanes;
  const std::size_t tallest = shape.batches[0].rows;
  const bool has_shared = !shape.shared_columns.empty();
  for (RegressionInputs* arrays : {&inputs, &derivatives}) {
    *arrays = {take(shape.by_lane_size()), take(shape.by_lane_size()), take(width),
               take(shape.batches.size() * shape.lanes)};
  }
  misfit = take(all_rows);
  residual = take(tallest * shape.lanes);
  shared = take(width);
  shared_prior_mean = take(width);
  whitened = take(all_rows * width, shape.has_local || has_shared);
  noise_factor = take(tallest * (tallest + 1) * shape.lanes, shape.has_local);
  scaled = take(tallest * width * shape.lanes, shape.has_local);
  information = take(shape.by_lane_size() * width, has_shared);
  shared_factor = take(width * (width + 1), has_shared);
  shared_inverse = take(2 * width * width, has_shared);
  stacked = take(all_rows * width, has_shared);
}

Regression::Regression(const RegressionShape& shape, const double* folded, double* memory)
    : shape_(shape), folded_(shape, folded), memory_(shape, memory) {
  // Whatever the last call left, even NaN, must not reach this one; and an empty lane needs a
  // scale.
  std::fill_n(memory_.inputs.mean, shape.by_lane_size(), 0.0);
  std::fill_n(memory_.inputs.inverse_scale, shape.batches.size() * shape.lanes, 1.0);
}

std::size_t Regression::memory_size(const RegressionShape& shape) {
  return Memory(shape, nullptr).size;
}

double Regression::log_density(const double* offset, double* offset_derivative) {
  const double value = evaluate(shape_, folded_, memory_, [&](auto evaluation) {
    return evaluation.log_density(offset, offset_derivative);
  });
  // The zeros that pad the matrices are relied on, and NaN leaks into them.
  if (!std::isfinite(value)) {
    std::fill_n(memory_.inputs.mean, memory_.size, 0.0);
  }
  return value;
}

Regression::Draw Regression::draw(const double* offset, Rng& rng) {
  const bool was_stiff = evaluate(shape_, folded_, memory_,
                                  [&](auto evaluation) { return evaluation.draw(offset, rng); });
  Draw drawn{{memory_.derivatives.mean, memory_.shared}};
  if (was_stiff) {
    drawn.totals = {memory_.derivatives.prior_sd, memory_.derivatives.precision};
  }
  return drawn;
}

}  // namespace cenote::math
