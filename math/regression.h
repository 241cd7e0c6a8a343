#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "math/lanes.h"
#include "math/random.h"
#include "support/numbers.h"

/// Grouped Gaussian regression. For the rows of group g,
///
///     y = X (mean[g] + shared + local[g]) + offset + noise / inverse_scale[g],
///
/// with local[g] ~ normal(0, prior_sd[g]) and shared ~ normal(0, 1 / sqrt(precision)), element by
/// element. Both are integrated out. docs/rewrites.md derives the formulas.
namespace cenote::math {

/// How many groups are computed on at once. Small ones go one in each SIMD lane. A large or lone
/// one goes by itself, blocked, with the lanes along its rows.
std::size_t lanes_for(std::size_t groups, std::size_t coefficients);

/// Groups of about the same size, one in each lane.
struct GroupBatch {
  std::vector<std::size_t> groups;
  std::size_t rows;         // of the folded factor, padded
  std::size_t shift;        // row i is zero beyond column i + shift
  std::size_t rows_before;  // in earlier batches
};

/// What is known when compiling. Column 0 of every matrix is y's, so that coefficient j has column
/// j + 1. Arrays "by lane" hold `width` times `lanes` numbers for each batch.
struct RegressionShape {
  RegressionShape(const Indices& group_of_row, std::size_t groups, std::size_t coefficient_count);

  std::size_t coefficients;
  std::size_t width;  // columns, padded
  std::size_t lanes;
  std::size_t row_count;
  std::vector<std::vector<std::size_t>> rows_of_group;
  std::vector<GroupBatch> batches;
  std::vector<std::size_t> slot_of_group;  // batch * lanes + lane

  bool has_local = false;
  bool has_offset = false;
  std::vector<std::size_t> shared_columns;

  std::size_t folded_rows() const { return batches.back().rows_before + batches.back().rows; }
  std::size_t by_lane_size() const { return batches.size() * width * lanes; }
  /// Where column 0 of a group is in an array by lane; column j is j * lanes further.
  std::size_t place_of(std::size_t group) const {
    const std::size_t slot = slot_of_group[group];
    return slot / lanes * width * lanes + slot % lanes;
  }
};

/// A group's rows of [y X], folded into a lower trapezoidal factor L with the same products.
template <typename Double>
struct FoldedRows {
  FoldedRows(const RegressionShape& shape, Double* memory)
      : factors(memory),
        reference(factors + shape.folded_rows() * shape.width * shape.lanes),
        bases(reference + shape.width) {}

  static std::size_t size(const RegressionShape& shape) {
    return (shape.folded_rows() * shape.lanes + 1 + (shape.has_offset ? shape.row_count : 0)) *
           shape.width;
  }

  Double* factors;  // batch by batch, the transpose of L in lanes
  Double*
      reference;  // coefficients whose fit was taken out of y, so that a large y keeps its digits
  Double* bases;  // with an offset, the rows of Q in [y X] = Q L
};

/// `columns[j]` points at column j of [y X], whose rows lie `strides[j]` apart.
void fold_rows(const RegressionShape& shape, std::span<const double* const> columns,
               std::span<const std::size_t> strides, FoldedRows<double> folded);

/// The first of some columns that those before it reproduce to within rounding, if one is.
std::optional<std::size_t> first_dependent_column(std::size_t rows,
                                                  std::span<const double* const> columns,
                                                  std::span<const std::size_t> strides);

/// One evaluation's inputs, or the derivatives with respect to them.
struct RegressionInputs {
  double* mean;           // by lane
  double* prior_sd;       // by lane
  double* precision;      // by column
  double* inverse_scale;  // by slot
};

/// Evaluates in memory that the caller owns, and allocates nothing unless the problem is stiff
/// (stiff_regression.h). The memory must start as zeros, and be kept for this shape.
class Regression {
 public:
  Regression(const RegressionShape& shape, const double* folded, double* memory);
  static std::size_t memory_size(const RegressionShape& shape);

  /// Fill these, for the columns that have them, before each call.
  const RegressionInputs& inputs() const { return memory_.inputs; }
  const RegressionInputs& derivatives() const { return memory_.derivatives; }

  /// The log density, without the terms that are plain functions of the inputs:
  /// n log(inverse_scale), log(precision) / 2 and multiples of log(2 pi).
  double log_density(const double* offset, double* offset_derivative);

  struct Effects {
    const double* local;   // by lane
    const double* shared;  // by column
  };
  struct Draw {
    Effects deviations;
    /// mean + shared + local, and mean + shared; given where adding those up would lose digits.
    std::optional<Effects> totals;
  };
  /// One exact draw of the effects, given y. It lasts until the next call.
  Draw draw(const double* offset, Rng& rng);

  /// Named pieces of the caller's memory.
  struct Memory {
    Memory(const RegressionShape& shape, double* start);

    RegressionInputs inputs;
    RegressionInputs derivatives;
    double* misfit;        // y's column of every batch: L (1, -mean)
    double* whitened;      // B' for every batch
    double* information;   // B'B for every batch
    double* noise_factor;  // F, then its inverse diagonal, for one batch
    double* scaled;        // A, for one batch
    double* residual;      // for one batch
    double* shared;        // the shared effects: their mean, then a draw
    double* shared_prior_mean;
    double* shared_factor;   // of their precision, then its inverse diagonal
    double* shared_inverse;  // W, the inverse of that factor, then room for its transpose
    double* stacked;         // every group's B', side by side, where reflections are needed
    std::size_t size = 0;
  };

 private:
  const RegressionShape& shape_;
  FoldedRows<const double> folded_;
  Memory memory_;
};

}  // namespace cenote::math
