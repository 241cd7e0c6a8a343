#pragma once

#include <deque>

#include "math/columns/collapsed.h"
#include "runtime/columns/candidates.h"
#include "runtime/point.h"

namespace cenote {

/// One visit to every column of a model, block by block and in random order, given the other
/// parameters. Under stand-ins, or with a term that couples the columns, the true density accepts
/// or refuses each stretch of visits.
class ColumnSweep {
 public:
  enum class Phase : std::uint8_t {
    Settling,  // far from the posterior: nothing is refused
    Learning,
    Sampling,
  };

  /// The model must outlive it.
  explicit ColumnSweep(math::columns::Model& model);

  /// What it has learned.
  void forget();
  /// After a run: the logarithm of the widths of all effects and scales, multiplied. With the log
  /// density, that says roughly how much mass lies about a position.
  double log_volume() const;

  /// Returns false if rounding may have spoilt it.
  bool run(std::span<double> position, Phase phase, Rng& rng);

  /// Decides at random which effects are strong, and conditions the model on that and the position.
  Point condition_on(std::span<const double> position, Rng& rng);

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(observed_);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      archive(blocks_[i].of_columns, blocks_[i].of_cells, blocks_[i].stretches,
              grips_[i].shared_information, grips_[i].local_information);
    }
  }

 private:
  struct Swept {
    math::columns::Collapsed collapsed;
    Candidates of_columns;
    Candidates of_cells;
    double stretches = 1;  // into which a pass is then cut
  };
  /// Below the block's columns, a redraw of that one. Above, a trade.
  using Visits = std::span<const std::size_t>;

  bool run_pass(std::size_t block, bool is_of_cells, std::span<double> position, Phase phase,
                Rng& rng);
  template <typename Visit>
  void visit_in_stretches(std::size_t block, Visits visits, const Visit& visit_all,
                          std::span<double> position, Phase phase, Rng& rng);
  std::vector<std::size_t> shuffled_visits(std::size_t block, bool is_of_cells, Rng& rng) const;
  double log_of_what_steps_miss(std::span<const double> position);
  void learn(std::size_t block, std::span<const double> position);

  math::columns::Model& model_;
  math::columns::Rows rows_;
  math::columns::Residual residual_;
  std::vector<math::columns::Priors> priors_;
  std::vector<math::columns::Grip> grips_;
  std::deque<Swept> blocks_;
  double observed_ = 0;
  Vector fit_;
};

}  // namespace cenote
