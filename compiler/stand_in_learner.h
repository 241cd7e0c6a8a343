#pragma once

#include <vector>

#include "compiler/codegen/executable.h"
#include "compiler/ir/program.h"
#include "math/vectors.h"

namespace cenote {

/// Fits each row's Gaussian stand-in to the likelihood's mean slope and curvature over some draws.
class StandInLearner {
 public:
  /// Its expressions must be arrays over the rows, which the machine's function fills.
  explicit StandInLearner(const ir::StandIn& arrays);

  /// Sets a first stand-in. Returns whether it is a guess that Newton's steps should improve.
  bool begin(Machine& machine) const;

  /// Needs a machine that has just filled the arrays.
  void observe(Machine& machine);

  /// Sets the stand-in from what it has observed, and forgets that. No row is pulled further than
  /// `longest_step` from its predictor. Returns the largest change of a row's response.
  double update(Machine& machine, double longest_step);

  template <typename Archive>
  void transfer(Archive& archive, Machine& machine) {
    archive(draws_, predictors_, slopes_, curvatures_);
    for (const ir::Expr array : {arrays_.response, arrays_.sd}) {
      for (double& value : machine[array]) {
        archive(value);
      }
    }
  }

 private:
  ir::StandIn arrays_;
  std::size_t draws_ = 0;
  // Sums over the draws, by row.
  Vector predictors_;
  Vector slopes_;
  Vector curvatures_;
};

}  // namespace cenote
