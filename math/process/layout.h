#pragma once

#include "math/dense_regression.h"
#include "math/process/kernel.h"
#include "support/numbers.h"

namespace cenote::math::process {

/// The shape of a regression whose mean has dense effects, and processes times multipliers.
///
/// Its operands are the response, each row's noise, each block of effects' design, and then for
/// each process its points and its multipliers. Its draws are each block's effects, and then each
/// process's values.
struct Layout {
  /// Values of a process that are correlated. Each component is an independent draw of them.
  struct Block {
    struct Component {
      std::size_t first_multiplier;
      std::size_t first_value;
    };
    std::size_t first_point = 0;
    Indices inputs;   // at which it is drawn
    Indices members;  // the positions in `rows` of those that read it, in order
    std::vector<Component> components;
  };

  struct Process {
    Kernel kernel;
    std::size_t inputs = 0;
    std::size_t multiplier_stride = 0;  // from one row to the next
    std::size_t values = 0;             // in one draw
    Indices input_of_row;               // by its position in `rows`
    Indices slot_of_input;              // where a component has its value, if that is drawn
    std::vector<Block> blocks;
  };

  Indices rows;  // of the operands
  DenseRegression::Shape effects;
  std::vector<Process> processes;

  std::size_t operand_of_points(std::size_t process) const {
    return 2 + effects.blocks.size() + 2 * process;
  }
};

/// Reads the operands of some of a layout's rows, which are given by their positions in it.
class Operands {
 public:
  Operands(const Layout& layout, const double* const* arrays) : layout_(layout), arrays_(arrays) {}

  double response(std::size_t member) const { return arrays_[0][layout_.rows[member]]; }
  double noise(std::size_t member) const { return arrays_[1][layout_.rows[member]]; }
  void copy_design(std::size_t member, std::span<double> into) const;

  dense::ConstMatrix points(std::size_t process, const Layout::Block& block) const;
  Indices inputs_of(std::size_t process, std::span<const std::int32_t> members) const;
  /// With a row for each component.
  dense::OwnedMatrix multipliers(std::size_t process, const Layout::Block& block,
                                 std::span<const std::int32_t> members) const;

 private:
  const Layout& layout_;
  const double* const* arrays_;
};

/// Writes some draws: of the effects, with a row for each draw; or of one block of a process, with
/// a row for each component of each draw.
void store_effects(const Layout& layout, dense::ConstMatrix drawn, double* const* results);
void store_values(const Layout& layout, std::size_t process, const Layout::Block& block,
                  dense::ConstMatrix drawn, double* const* results);

}  // namespace cenote::math::process
