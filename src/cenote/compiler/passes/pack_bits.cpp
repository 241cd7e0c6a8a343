#include <algorithm>

#include "cenote/compiler/ir/build.h"
#include "cenote/compiler/ir/primitive.h"
#include "cenote/compiler/passes/passes.h"
#include "cenote/compiler/passes/pieces.h"
#include "cenote/compiler/passes/row_groups.h"
#include "cenote/math/bit_matrix.h"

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
        if (cells[each.rows[i] * column.extent + j] != 0) {
          each.bits.set(i, j);
          each.transposed.set(j, i);
        }
      }
    }
  }

  ir::Axis row;
  ir::Axis column;
  ir::Axis group;
  ir::Axis scratch;
  std::vector<Group> groups;
};

/// From each group's coefficients to each row's sum, or the transpose of that.
class BitProduct : public ir::Primitive {
 public:
  BitProduct(std::shared_ptr<const PackedBlock> block, bool is_transposed)
      : block_(std::move(block)), is_transposed_(is_transposed) {}

  std::string name() const override {
    return is_transposed_ ? "transposed_bit_product" : "bit_product";
  }
  std::vector<ir::Axes> result_axes() const override {
    return {is_transposed_ ? ir::Axes{block_->group, block_->column} : ir::Axes{block_->row},
            {block_->scratch}};
  }
  std::shared_ptr<const ir::Primitive> transpose() const override {
    return std::make_shared<const BitProduct>(block_, !is_transposed_);
  }

  void run(const ir::CallFrame& frame) const override {
    double* of_group = frame.results[1];
    std::size_t first = 0;
    for (const auto& [rows, bits, transposed] : block_->groups) {
      if (is_transposed_) {
        std::ranges::transform(rows, of_group, [&](std::size_t i) { return frame.operands[0][i]; });
        transposed.multiply(of_group, frame.results[0] + first);
      } else {
        bits.multiply(frame.operands[0] + first, of_group);
        for (std::size_t i = 0; i < rows.size(); ++i) {
          frame.results[0][rows[i]] = of_group[i];
        }
      }
      first += block_->column.extent;
    }
  }

 private:
  std::shared_ptr<const PackedBlock> block_;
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
  if (sum->op != ir::Op::Reduce || !sum->varies || sum->axes != ir::Axes{row} ||
      !sum->bindings.empty() || sum->summed.size() != 1 ||
      sum->summed[0].extent < fewest_rows_or_columns) {
    return {};
  }
  const ir::Axis column = sum->summed[0];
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
      std::make_shared<const BitProduct>(std::make_shared<const PackedBlock>(block, groups), false),
      {spread(groups.per_group(coefficient), {groups.axis(), column})})[0];
}

}  // namespace

ir::Program pack_bits(ir::Program program) {
  for (ir::Random& likelihood : program.likelihoods) {
    bool fired = false;
    likelihood.arguments =
        ir::rewrite(likelihood.arguments, [&](Expr node, const ir::Exprs& operands) {
          const Expr rebuilt = rebuild(node, operands);
          const Expr from_bits = packed(rebuilt, likelihood.axes[0]);
          fired = fired || from_bits;
          return from_bits ? from_bits : rebuilt;
        });
    program.notes.push_back({rewrite::pack, fired,
                             likelihood.name + (fired ? " has its binary columns summed as bits" : " has no sum over many binary columns")});
  }
  return program;
}

}  // namespace cenote::passes
