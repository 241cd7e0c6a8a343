#pragma once

#include "compiler/passes/gaussian/latent_gaussian.h"
#include "math/process/layout.h"

namespace cenote::passes {

/// A process as the rows of one likelihood read it.
class ReadProcess {
 public:
  /// Whether each row reads one input, and each other subscript goes by the row or is summed, in
  /// all its terms alike.
  static bool is_plain(const LatentGaussian& latent, const ir::Random& prior);

  ReadProcess(const LatentGaussian& latent, ir::Random prior);

  const ir::Random& prior() const { return prior_; }
  ir::Expr points() const { return points_; }
  ir::Expr multipliers() const { return multipliers_; }

  /// How many independent functions one row reads, and how many there are in all.
  std::size_t functions_a_row() const { return size_of(summed_); }
  std::size_t functions() const;

  /// It is then drawn at a random few of each level's inputs.
  void keep_inputs(std::size_t most_a_level);
  /// Those at which it is drawn, in order.
  const Indices& kept_inputs() const { return kept_; }

  math::process::Layout::Process layout(const Indices& rows) const;
  ir::Axes axes_of_a_draw() const { return others_ | ir::Axes{slot_}; }
  /// Over its inputs. Where it is not drawn, any value stands in.
  ir::Expr values_from(ir::Expr draw) const;

 private:
  Indices slot_of_input() const;

  ir::Random prior_;
  ir::Axis row_;
  ir::IndexMaps maps_;  // by which rows read it
  ir::Axes others_;     // its subscripts but the first
  ir::Axes summed_;
  ir::Expr points_;
  ir::Expr multipliers_;
  Indices kept_;
  ir::Axis slot_;  // over those
};

}  // namespace cenote::passes
