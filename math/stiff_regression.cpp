#include "math/stiff_regression.h"

#include <cmath>

#include "math/elimination.h"

namespace cenote::math {
namespace {

using Eigen::Index;
using Matrix = Elimination::Matrix;
using Vector = Elimination::Vector;
using Lane = Eigen::Map<Vector, 0, Eigen::InnerStride<>>;

/// Eliminates each group's own effects, and then the shared ones from all the rows that are left.
class StiffRegression {
 public:
  StiffRegression(const RegressionShape& shape, const FoldedRows<const double>& folded,
                  const Regression::Memory& memory)
      : shape_(shape),
        folded_(folded),
        memory_(memory),
        columns_(static_cast<Index>(shape.coefficients + 1)),
        groups_(eliminate_groups()),
        shared_(stacked_rows(), shared_prior_sds(), false),
        shared_centres_(Eigen::Map<const Vector>(memory.shared_prior_mean, columns_)) {}

  double log_density() const {
    const Elimination::Coefficients shared = shared_.solve(shared_centres_, [] { return 0.0; });
    const Matrix root = shared_.covariance_root();
    double value =
        shared_.log_determinant() - 0.5 * shared_.residual(shared_centres_).squaredNorm();
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      value += groups_[group].log_determinant();
      differentiate_group(group, shared.total, root);
    }
    for (const std::size_t j : shape_.shared_columns) {
      const double precision = memory_.inputs.precision[j];
      const double deviation = shared.deviation[static_cast<Index>(j)];
      value -= precision > 0 ? 0.5 * std::log(precision) : 0;
      memory_.derivatives.precision[j] =
          -0.5 * (deviation * deviation + root.row(static_cast<Index>(j)).squaredNorm());
      balance_pulls(static_cast<Index>(j), precision * deviation);
    }
    return value;
  }

  void draw(Rng& rng) const {
    const auto noise = [&] { return rng.normal(); };
    const Eigen::Map<const Vector> reference(folded_.reference, columns_);
    const Elimination::Coefficients shared = shared_.solve(shared_centres_, noise);
    Eigen::Map<Vector>(memory_.shared, columns_) = shared.deviation;
    Eigen::Map<Vector>(memory_.derivatives.precision, columns_) = reference + shared.total;
    for (std::size_t group = 0; shape_.has_local && group < groups_.size(); ++group) {
      const Elimination::Coefficients own =
          groups_[group].solve(centres_of(group, shared.total), noise);
      lane(memory_.derivatives.mean, group) = own.deviation.head(columns_);
      lane(memory_.derivatives.prior_sd, group) = reference + own.total.head(columns_);
    }
  }

 private:
  Eigen::InnerStride<> stride() const { return static_cast<Index>(shape_.lanes); }
  Lane lane(double* by_lane, std::size_t group) const {
    return {by_lane + shape_.place_of(group), columns_, stride()};
  }
  const GroupBatch& batch_of(std::size_t group) const {
    return shape_.batches[shape_.slot_of_group[group] / shape_.lanes];
  }
  Lane misfit_of(std::size_t group) const {
    const GroupBatch& batch = batch_of(group);
    return {memory_.misfit + batch.rows_before * shape_.lanes +
                shape_.slot_of_group[group] % shape_.lanes,
            static_cast<Index>(batch.rows), stride()};
  }
  double inverse_scale(std::size_t group) const {
    return memory_.inputs.inverse_scale[shape_.slot_of_group[group]];
  }

  /// In units of the noise. With an offset the identity follows, to record the map that whitens.
  Matrix rows_of(std::size_t group) const {
    const GroupBatch& batch = batch_of(group);
    const auto height = static_cast<Index>(batch.rows);
    const double* factor = folded_.factors + batch.rows_before * shape_.width * shape_.lanes +
                           shape_.slot_of_group[group] % shape_.lanes;
    Matrix rows(height, columns_ + (shape_.has_offset ? height : 0));
    rows.leftCols(columns_).reshaped() =
        Eigen::Map<const Vector, 0, Eigen::InnerStride<>>(factor, height * columns_, stride());
    rows.col(0) = misfit_of(group);
    rows.leftCols(columns_) *= inverse_scale(group);
    rows.rightCols(rows.cols() - columns_).setIdentity();
    return rows;
  }

  std::vector<Elimination> eliminate_groups() const {
    std::vector<Elimination> groups;
    groups.reserve(shape_.slot_of_group.size());
    for (std::size_t group = 0; group < shape_.slot_of_group.size(); ++group) {
      Matrix rows = rows_of(group);
      Vector prior_sds = Vector::Zero(rows.cols());
      prior_sds.head(columns_) = lane(memory_.inputs.prior_sd, group).cwiseAbs();
      groups.emplace_back(std::move(rows), std::move(prior_sds), true);
    }
    return groups;
  }

  Vector centres_of(std::size_t group, const Vector& shared) const {
    Vector centres = Vector::Zero(groups_[group].whitened().cols());
    centres.head(columns_) = lane(memory_.inputs.mean, group) + shared;
    return centres;
  }

  Matrix stacked_rows() const {
    Index height = 0;
    for (const Elimination& group : groups_) {
      height += group.whitened().rows();
    }
    Matrix stacked(height, columns_);
    const Vector none = Vector::Zero(columns_);
    for (std::size_t group = groups_.size(); group-- > 0;) {
      const Matrix& own = groups_[group].whitened();
      height -= own.rows();
      stacked.middleRows(height, own.rows()) = own.leftCols(columns_);
      stacked.col(0).segment(height, own.rows()) = groups_[group].residual(centres_of(group, none));
    }
    return stacked;
  }

  Vector shared_prior_sds() const {
    Vector prior_sds = Vector::Zero(columns_);
    for (const std::size_t j : shape_.shared_columns) {
      prior_sds[static_cast<Index>(j)] = 1 / std::sqrt(memory_.inputs.precision[j]);
    }
    return prior_sds;
  }

  /// The formulas of the batched kernel, which hold for any map that whitens.
  void differentiate_group(std::size_t group, const Vector& shared, const Matrix& root) const {
    const Matrix& whitened = groups_[group].whitened();
    const Vector residual = groups_[group].residual(centres_of(group, shared));
    const Vector pulls = whitened.transpose() * residual;
    const Matrix uncertain = whitened.leftCols(columns_) * root;
    double stretch = residual.squaredNorm() + uncertain.squaredNorm();
    for (Index j = 1; j < columns_; ++j) {
      const double prior_sd = lane(memory_.inputs.prior_sd, group)[j];
      const double precision =
          whitened.col(j).squaredNorm() - (uncertain.transpose() * whitened.col(j)).squaredNorm();
      const double slope = prior_sd * (pulls[j] * pulls[j] - precision);
      lane(memory_.derivatives.mean, group)[j] = pulls[j];
      lane(memory_.derivatives.prior_sd, group)[j] = slope;
      stretch -= prior_sd * slope;
    }
    memory_.derivatives.inverse_scale[shape_.slot_of_group[group]] =
        -stretch / inverse_scale(group);
    if (shape_.has_offset) {
      misfit_of(group) = pulls.tail(whitened.rows()) / inverse_scale(group);
    }
  }

  /// The groups' pulls on a shared effect add up to that of its prior, which is known more exactly.
  void balance_pulls(Index column, double total) const {
    for (std::size_t group = 1; group < groups_.size(); ++group) {
      total -= lane(memory_.derivatives.mean, group)[column];
    }
    lane(memory_.derivatives.mean, 0)[column] = total;
  }

  const RegressionShape& shape_;
  const FoldedRows<const double>& folded_;
  const Regression::Memory& memory_;
  Index columns_;
  std::vector<Elimination> groups_;
  Elimination shared_;
  Vector shared_centres_;
};

}  // namespace

double stiff_log_density(const RegressionShape& shape, const FoldedRows<const double>& folded,
                         const Regression::Memory& memory) {
  return StiffRegression(shape, folded, memory).log_density();
}

void draw_stiff(const RegressionShape& shape, const FoldedRows<const double>& folded,
                const Regression::Memory& memory, Rng& rng) {
  StiffRegression(shape, folded, memory).draw(rng);
}

}  // namespace cenote::math
