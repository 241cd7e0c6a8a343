#include "math/process/layout.h"

#include <algorithm>

namespace cenote::math::process {

void Operands::copy_design(std::size_t member, std::span<double> into) const {
  double* next = into.data();
  for (std::size_t i = 0; i < layout_.effects.blocks.size(); ++i) {
    const std::size_t width = layout_.effects.blocks[i].width;
    next = std::copy_n(arrays_[2 + i] + layout_.rows[member] * width, width, next);
  }
}

dense::ConstMatrix Operands::points(std::size_t process, const Layout::Block& block) const {
  const Layout::Process& own = layout_.processes[process];
  return {arrays_[layout_.operand_of_points(process)] + block.first_point, own.kernel.coordinates(),
          own.inputs};
}

Indices Operands::inputs_of(std::size_t process, std::span<const std::int32_t> members) const {
  Indices inputs(members.size());
  std::ranges::transform(members, inputs.begin(), [&](std::size_t member) {
    return layout_.processes[process].input_of_row[member];
  });
  return inputs;
}

dense::OwnedMatrix Operands::multipliers(std::size_t process, const Layout::Block& block,
                                         std::span<const std::int32_t> members) const {
  const double* const all = arrays_[layout_.operand_of_points(process) + 1];
  const std::size_t stride = layout_.processes[process].multiplier_stride;
  dense::OwnedMatrix some(block.components.size(), members.size());
  for (std::size_t k = 0; k < some.rows; ++k) {
    std::ranges::transform(members, some.row(k).begin(), [&](std::size_t member) {
      return all[block.components[k].first_multiplier + stride * layout_.rows[member]];
    });
  }
  return some;
}

void store_effects(const Layout& layout, dense::ConstMatrix drawn, double* const* results) {
  std::size_t first = 0;
  for (std::size_t i = 0; i < layout.effects.blocks.size(); ++i) {
    const std::size_t width = layout.effects.blocks[i].width;
    dense::copy(drawn.columns_from(first, width), {results[i], drawn.rows, width});
    first += width;
  }
}

void store_values(const Layout& layout, std::size_t process, const Layout::Block& block,
                  dense::ConstMatrix drawn, double* const* results) {
  const Layout::Process& own = layout.processes[process];
  const std::size_t components = block.components.size();
  for (std::size_t row = 0; row < drawn.rows; ++row) {
    double* const values = results[layout.effects.blocks.size() + process] +
                           row / components * own.values +
                           block.components[row % components].first_value;
    for (std::size_t i = 0; i < block.inputs.size(); ++i) {
      values[own.slot_of_input[block.inputs[i]]] = drawn(row, i);
    }
  }
}

}  // namespace cenote::math::process
