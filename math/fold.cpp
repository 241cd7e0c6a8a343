// The part of regression.h that runs once: the shape, and folding the rows.

#include <algorithm>
#include <numeric>

#include <Eigen/Cholesky>
#include <Eigen/QR>

#include "math/regression.h"
#include "math/tiles.h"

namespace cenote::math {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A view of the matrix [y X], whose column 0 is the response.
struct Table {
  std::span<const double* const> columns;
  std::span<const std::size_t> strides;

  double operator()(std::size_t row, std::size_t column) const {
    return columns[column][row * strides[column]];
  }
};

/// Rough least-squares coefficients, indexed by column. Their fit is subtracted from y before
/// folding, so that a large y keeps its digits. The density is exact for any coefficients, so a
/// sample of about a thousand rows is enough.
VectorXd reference_coefficients(const Table& table, std::size_t rows) {
  const auto width = static_cast<Index>(table.columns.size());
  VectorXd reference = VectorXd::Zero(width);
  if (rows < table.columns.size()) {
    return reference;
  }
  const std::size_t step = std::max<std::size_t>(1, rows / (1000 + 4 * width));
  MatrixXd sample(rows / step, width);
  for (Index i = 0; i < sample.rows(); ++i) {
    for (Index j = 0; j < width; ++j) {
      sample(i, j) = table(i * step, j);
    }
  }
  const auto x = sample.rightCols(width - 1);
  MatrixXd gram = x.transpose() * x;
  // The ridge keeps collinear columns from huge coefficients that would cancel later.
  gram.diagonal() = gram.diagonal() * (1 + 1e-10) + VectorXd::Constant(width - 1, 1e-300);
  reference.tail(width - 1) = gram.llt().solve(x.transpose() * sample.col(0));
  return reference.allFinite() ? reference : VectorXd::Zero(width);
}

/// Whether the reference fit, which all groups share, is so much larger than this group's y that
/// subtracting it would round y away.
bool is_swamped(const Table& table, const std::vector<std::size_t>& rows,
                const VectorXd& reference) {
  constexpr double tolerable_ratio = 1e4;
  double largest_y = 0;
  double largest_term = 0;
  for (const std::size_t row : rows) {
    largest_y = std::max(largest_y, std::abs(table(row, 0)));
    for (Index j = 1; j < reference.size(); ++j) {
      largest_term = std::max(largest_term, std::abs(table(row, j) * reference[j]));
    }
  }
  return largest_term > tolerable_ratio * largest_y;
}

/// A group's [y X] with its columns reversed, so that QR's triangle, reversed, is a lower one.
MatrixXd reversed_rows(const Table& table, const std::vector<std::size_t>& rows,
                       const VectorXd& reference) {
  const Index last = reference.size() - 1;
  MatrixXd matrix(rows.size(), last + 1);
  for (Index i = 0; i < matrix.rows(); ++i) {
    long double rest = table(rows[i], 0);
    for (Index j = 1; j <= last; ++j) {
      matrix(i, last - j) = table(rows[i], j);
      rest -= static_cast<long double>(matrix(i, last - j)) * reference[j];
    }
    matrix(i, last) = static_cast<double>(rest);
  }
  return matrix;
}

void fold_group(const RegressionShape& shape, std::size_t group, MatrixXd matrix,
                FoldedRows<double> folded) {
  const GroupBatch& batch = shape.batches[shape.slot_of_group[group] / shape.lanes];
  double* factor = folded.factors + batch.rows_before * shape.width * shape.lanes +
                   shape.slot_of_group[group] % shape.lanes;
  const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> qr(matrix);
  const Index last = matrix.cols() - 1;
  const Index kept = std::min(matrix.rows(), matrix.cols());
  const auto row_in_factor = [&](Index i) { return last - i - batch.shift; };
  for (Index i = 0; i < kept; ++i) {
    for (Index j = i; j <= last; ++j) {
      factor[((last - j) * batch.rows + row_in_factor(i)) * shape.lanes] = matrix(i, j);
    }
  }
  if (!shape.has_offset) {
    return;
  }
  const MatrixXd q = qr.householderQ() * MatrixXd::Identity(matrix.rows(), kept);
  for (Index row = 0; row < q.rows(); ++row) {
    for (Index i = 0; i < kept; ++i) {
      folded.bases[shape.rows_of_group[group][row] * shape.width + row_in_factor(i)] = q(row, i);
    }
  }
}

}  // namespace

std::size_t lanes_for(std::size_t groups, std::size_t coefficients) {
  // With its lanes along the rows, the kernel must sum across lanes after each dot product. That
  // pays only for long rows, or where there are too few groups to fill the lanes.
  const bool is_blocked =
      groups == 1 || (groups == 2 && coefficients >= 100) || coefficients >= 600;
  return is_blocked ? 1 : lane_count;
}

RegressionShape::RegressionShape(const Indices& group_of_row, std::size_t groups,
                                 std::size_t coefficient_count)
    : coefficients(coefficient_count),
      width(round_up_to_tile(coefficients + 1)),
      lanes(lanes_for(groups, coefficients)),
      row_count(group_of_row.size()),
      rows_of_group(groups),
      slot_of_group(groups) {
  for (std::size_t row = 0; row < row_count; ++row) {
    rows_of_group[group_of_row[row]].push_back(row);
  }
  std::vector<std::size_t> by_size(groups);
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater<>(),
                           [&](std::size_t group) { return rows_of_group[group].size(); });
  for (std::size_t slot = 0; slot < groups; ++slot) {
    if (slot % lanes == 0) {
      const std::size_t kept =
          std::clamp<std::size_t>(rows_of_group[by_size[slot]].size(), 1, coefficients + 1);
      batches.push_back({{},
                         round_up_to_tile(kept),
                         coefficients + 1 - kept,
                         batches.empty() ? 0 : folded_rows()});
    }
    batches.back().groups.push_back(by_size[slot]);
    slot_of_group[by_size[slot]] = slot;
  }
}

std::optional<std::size_t> first_dependent_column(std::size_t rows,
                                                  std::span<const double* const> columns,
                                                  std::span<const std::size_t> strides) {
  constexpr double rounding = 1e-12;
  const Table table{columns, strides};
  MatrixXd matrix(rows, columns.size());
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      matrix(i, j) = table(i, j);
    }
    matrix.col(j).stableNormalize();
  }
  const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> qr(matrix);
  for (Index j = 0; j < matrix.cols(); ++j) {
    if (j >= matrix.rows() || std::abs(matrix(j, j)) < rounding) {
      return j;
    }
  }
  return std::nullopt;
}

void fold_rows(const RegressionShape& shape, std::span<const double* const> columns,
               std::span<const std::size_t> strides, FoldedRows<double> folded) {
  std::fill_n(folded.factors, FoldedRows<double>::size(shape), 0.0);
  const Table table{columns, strides};
  VectorXd reference = reference_coefficients(table, shape.row_count);
  if (std::ranges::any_of(shape.rows_of_group,
                          [&](const auto& rows) { return is_swamped(table, rows, reference); })) {
    reference.setZero();
  }
  std::copy_n(reference.data(), reference.size(), folded.reference);
  for (std::size_t group = 0; group < shape.rows_of_group.size(); ++group) {
    if (!shape.rows_of_group[group].empty()) {
      fold_group(shape, group, reversed_rows(table, shape.rows_of_group[group], reference), folded);
    }
  }
}

}  // namespace cenote::math
