#pragma once

#include "math/columns/collapsed.h"
#include "math/columns/schools.h"
#include "runtime/columns/candidates.h"

namespace cenote {

/// What a sweep does at one column. Each step is reversible, under the likelihood that `collapsed`
/// has, and keeps the position, the priors and that likelihood's residual together.
class ColumnSteps {
 public:
  ColumnSteps(const math::columns::Block& block, math::columns::Collapsed& collapsed,
              math::columns::Priors& priors, std::span<double> position, Rng& rng);

  /// Draws a column's scales with its effects integrated out, and then the effects.
  void redraw(std::size_t column, const Candidates& candidates);
  /// The same for each of its cells, given the shared effect.
  void redraw_cells(std::size_t column, const Candidates& candidates);
  /// Trades effects with one of its twins, which steps at one column would do too seldom.
  void trade(std::size_t column);

  /// Whether the companions reproduced a column so well that its precision lost its digits.
  bool has_lost_digits() const { return has_lost_digits_; }

 private:
  using Variances = math::columns::Schools::Variances;

  double& local(std::size_t column, std::size_t school) const {
    return position_[*block_.local + school * block_.columns + column];
  }
  double shared(std::size_t column) const {
    return block_.shared ? position_[*block_.shared + column] : 0;
  }
  double coefficient(std::size_t column, std::size_t school) const {
    return shared(column) + (block_.local ? local(column, school) : 0);
  }
  Variances variances(const math::columns::Priors& priors, std::size_t column) const {
    return {priors, column, block_.columns};
  }

  void look_at(std::size_t column);
  template <typename LogWeight>
  std::optional<std::size_t> choose(double log_weight, const LogWeight& of_candidate);
  void take_priors(std::size_t column, const math::columns::Priors& from);
  void draw_effects(std::size_t column, bool draws_shared);
  double draw(const math::columns::Schools::Normal& normal);

  bool is_noticed(std::size_t column, std::size_t other) const;
  void look_at_difference(std::size_t column, math::columns::Twin twin);
  void swap(std::size_t column, math::columns::Twin twin);
  void shift_shared(std::size_t column, math::columns::Twin twin);
  void shift_local(std::size_t column, math::columns::Twin twin);

  const math::columns::Block& block_;
  math::columns::Collapsed& collapsed_;
  math::columns::Priors& priors_;
  std::span<double> position_;
  Rng& rng_;
  math::columns::Schools schools_;
  bool has_lost_digits_ = false;
  // By school.
  Vector steps_;
  Vector pulls_;
  Vector precisions_;
};

}  // namespace cenote
