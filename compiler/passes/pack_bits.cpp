#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/row_groups.h"
#include "math/bit_matrix.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// A table of sums must be looked up this often, in either direction, to repay its making.
constexpr std::size_t fewest_rows_or_columns = 32;

/// A block of binary columns, group by group.
struct PackedBlock {
  struct Group {
    std::vector<std::size_t> rows;
    math::BitMatrix bits{0, 0};
    math::BitMatrix transposed{0, 0};
  };

  PackedBlock(Expr block, const RowGroups& of_rows)
      : row(block->axes[0]),
        column(block->axes[1]),
        group(of_rows.axis()),
        scratch(block->graph->add_axis("memory", row.extent, ir::Axis::Rank::Inner)),
        groups(group.extent) {
    for (std::size_t i = 0; i < row.extent; ++i) {
      groups[of_rows.group_of_row.at(i)].rows.push_back(i);
    }
    for (Group& each : groups) {
      pack(each, *block->data);
    }
  }

  void pack(Group& each, const Numbers& cells) const {
    each.bits = {each.rows.size(), column.extent};
    each.transposed = {column.extent, each.rows.size()};
    for (std::size_t i = 0; i < each.rows.size(); ++i) {
      for (std::size_t j = 0; j < column.extent; ++j) {
        const bool is_on = cells[each.rows[i] * column.extent + j] != 0;
        each.bits.add(i, j, is_on);
        each.transposed.add(j, i, is_on);
      }
    }
  }

  ir::Axis row;
  ir::Axis column;
  ir::Axis group;
  ir::Axis scratch;
  std::vector<Group> groups;
};

/// From each group's coefficients to each row's sum, or the transpose of that. It is repeated along
/// any further axes, such as the draws of a prediction.
class BitProduct : public ir::Primitive {
 public:
  BitProduct(std::shared_ptr<const PackedBlock> block, ir::Axes repeats, bool is_transposed)
      : block_(std::move(block)), repeats_(std::move(repeats)), is_transposed_(is_transposed) {}

  std::string name() const override {
    return is_transposed_ ? "transposed_bit_product" : "bit_product";
  }
  std::vector<ir::Axes> result_axes() const override {
    return {(is_transposed_ ? ir::Axes{block_->group, block_->column} : ir::Axes{block_->row}) |
                repeats_,
            {block_->scratch},
            {block_->column}};
  }
  ir::Exprs reverse(const ir::CallNodes& call, const ir::Exprs& adjoints) const override {
    const auto transposed = std::make_shared<const BitProduct>(block_, repeats_, !is_transposed_);
    return {ir::call(transposed, {broadcast(adjoints[0], call.results[0]->axes)})[0]};
  }

  void run(const ir::CallFrame& frame) const override {
    for (std::size_t group = 0; group < block_->groups.size(); ++group) {
      for (std::size_t repeat = 0; repeat < size_of(repeats_); ++repeat) {
        multiply(frame, group, repeat);
      }
    }
  }

 private:
  void multiply(const ir::CallFrame& frame, std::size_t group, std::size_t repeat) const {
    const auto& [rows, bits, transposed] = block_->groups[group];
    const std::size_t columns = block_->column.extent;
    const std::size_t stride = size_of(repeats_);
    const double* operand = frame.operands[0] + repeat;
    double* result = frame.results[0] + repeat;
    double* by_row = frame.results[1];
    double* by_column = frame.results[2];
    const std::size_t first = group * columns;
    const std::size_t to_copy = stride > 1 ? columns : 0;  // else they are used where they are
    if (is_transposed_) {
      std::ranges::transform(rows, by_row, [&](std::size_t row) { return operand[row * stride]; });
      transposed.multiply(by_row, to_copy > 0 ? by_column : result + first);
      for (std::size_t j = 0; j < to_copy; ++j) {
        result[(first + j) * stride] = by_column[j];
      }
    } else {
      for (std::size_t j = 0; j < to_copy; ++j) {
        by_column[j] = operand[(first + j) * stride];
      }
      bits.multiply(to_copy > 0 ? by_column : operand + first, by_row);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        result[rows[i] * stride] = by_row[i];
      }
    }
  }

  std::shared_ptr<const PackedBlock> block_;
  ir::Axes repeats_;
  bool is_transposed_;
};

bool is_binary_block(Expr node, const ir::Axes& axes) {
  if (node->op != ir::Op::Data || node->axes != axes || !node->data->is_compact()) {
    return false;
  }
  for (std::size_t i = 0; i < node->data->size(); ++i) {
    if ((*node->data)[i] > 1) {
      return false;
    }
  }
  return true;
}

/// The same sum from bits, if it is one over a binary block and large enough; else nothing.
Expr packed(Expr sum, ir::Axis row) {
  if (sum->op != ir::Op::Reduce || !sum->varies() || !has(sum->axes, row) || !sum->maps.empty() ||
      sum->summed.size() != 1 || sum->summed[0].extent < fewest_rows_or_columns) {
    return {};
  }
  const ir::Axis column = sum->summed[0];
  const ir::Axes repeats = sum->axes - ir::Axes{row};
  if (!repeats.empty() && repeats[0] < column) {
    return {};
  }
  const auto [block, coefficient] = split_product(sum->operands[0]);
  const std::optional<RowKeys> keys = row_keys({coefficient}, row);
  if (!keys || !keys->columns.empty() || !is_binary_block(block, {row, column})) {
    return {};
  }
  const RowGroups groups = groups_before(*sum->graph, row, keys->factors, {column});
  if (row.extent < fewest_rows_or_columns * groups.axis().extent) {
    return {};
  }
  return ir::call(
      std::make_shared<const BitProduct>(std::make_shared<const PackedBlock>(block, groups),
                                         repeats, false),
      {broadcast(groups.per_group(coefficient), ir::Axes{groups.axis(), column} | repeats)})[0];
}

}  // namespace

ir::Exprs with_bits_packed(const ir::Exprs& roots, ir::Axis row) {
  return ir::rewrite(roots, [&](Expr node, const ir::Exprs& operands) {
    const Expr rebuilt = rebuild(node, operands);
    const Expr from_bits = packed(rebuilt, row);
    return from_bits ? from_bits : rebuilt;
  });
}

ir::Program pack_bits(ir::Program program) {
  for (ir::Random& likelihood : program.likelihoods) {
    const ir::Exprs written = likelihood.arguments;
    likelihood.arguments = with_bits_packed(written, likelihood.axes[0]);
    const bool fired = likelihood.arguments != written;
    program.notes.push_back({rewrite::pack, fired,
                             likelihood.name + (fired ? " has its binary columns summed as bits"
                                                      : " has no sum over many binary columns")});
  }
  return program;
}

}  // namespace cenote::passes
