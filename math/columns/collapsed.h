#pragma once

#include "math/columns/residual.h"
#include "math/random.h"

namespace cenote::math::columns {

/// The likelihood of one block's coefficients, with the effects of narrower blocks integrated out.
/// Those are its *companions*, such as the intercepts. If they were held, a column that they nearly
/// reproduce could hardly move.
///
/// It has a *school* for each group if the block has local effects, and else one for all. Schools
/// are independent, so shared effects are companions only where there is one.
class Collapsed {
 public:
  /// The residual and the blocks must outlive it.
  Collapsed(Residual& residual, const std::vector<Block>& blocks, std::size_t block);

  std::size_t schools() const { return schools_; }

  /// Is due when the noise or the companions' priors have changed. Returns false if rounding broke
  /// it down.
  bool factor(const std::vector<Priors>& priors);
  /// Is due after that, and whenever else the residual changed other than by `move`.
  void begin(std::span<const double> position);
  /// Gives the companions an exact draw, which brings the position and the residual together again.
  void draw_companions(std::span<double> position, Rng& rng);

  // By school. Columns are numbered within the block.
  std::span<const double> precisions(std::size_t column) const {
    return std::span(precisions_).subspan(column * schools_, schools_);
  }
  void find_pulls(std::size_t column, std::span<double> pulls);
  void find_cross_precisions(std::size_t column, std::size_t other, std::span<double> cross);
  void move(std::size_t column, std::span<const double> steps);

  /// How far rounding may have moved the sum of a column's precisions.
  double rounding(std::size_t column) const { return roundings_[column]; }

 private:
  struct Companion {
    std::size_t block;
    std::size_t column;  // within that
  };

  void choose_companions(std::size_t block);
  std::size_t column_of(const Companion& companion) const {
    return blocks_[companion.block].first_column + companion.column;
  }
  std::size_t cell_of(const Companion& companion, std::size_t group) const {
    return group * blocks_[companion.block].columns + companion.column;
  }
  std::size_t local_size() const { return groups_ * local_.size(); }
  std::span<double> whitened(std::size_t other) {
    return std::span(whitened_).subspan(other * state_.size(), state_.size());
  }
  /// The part of a whitened column, or of the state, that belongs to a school.
  std::span<double> part(std::span<double> all, std::size_t school) const {
    const std::size_t size = all.size() / schools_;
    return all.subspan(school * size, size);
  }

  void find_products();
  /// Also adds what is left of the group's information to `shared_factor_`.
  bool factor_local(std::size_t group, const std::vector<Priors>& priors);
  bool factor_shared(const std::vector<Priors>& priors);
  void find_precisions();
  void add_by_school(std::span<double> by_school) const;

  Residual& residual_;
  const std::vector<Block>& blocks_;
  const Block& block_;
  std::size_t groups_;
  std::size_t schools_;
  std::vector<Companion> local_;
  std::vector<Companion> shared_;
  /// Of the design: the shared companions' columns, and then the block's.
  std::vector<std::size_t> others_;

  // Weighted products within each group, which change only with the weights.
  std::size_t version_of_weights_ = 0;
  std::vector<Vector> local_products_;   // by group: local companions x (those, then the others)
  std::vector<Vector> shared_products_;  // by group: shared companions x the others
  Vector squares_;                       // by column and group

  // With L L' the companions' precision: L, and inverse(L) times their products with each other
  // column and with the residual. Each group's local companions come first, then the shared ones.
  std::vector<Vector> local_factors_;
  Vector shared_factor_;
  Vector prior_precisions_;
  Vector whitened_;
  Vector state_;

  Vector precisions_;
  Vector roundings_;
  Vector by_group_;
  Vector rows_;
};

}  // namespace cenote::math::columns
