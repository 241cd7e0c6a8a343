#include "analysis/effects/counterfactual.h"

#include <algorithm>

#include "analysis/effects/coefficient.h"
#include "compiler/ir/build.h"
#include "workflow/binding/derived_blocks.h"

namespace cenote {
namespace {

using ir::Expr;

/// New values for a plain column, or for some columns of a block.
struct Replacement {
  Expr leaf;
  Expr whole;  // the leaf with the new values in it
  // Of a block:
  ir::IndexMap columns;  // from the axis of the changed columns to the block's
  Expr values;           // over the rows and the changed columns
  Expr is_changed;       // over the block's axis
};

Replacement replacement_of(Expr leaf, const std::map<std::size_t, Vector>& columns) {
  ir::Graph& graph = *leaf->graph;
  const ir::Axis row = leaf->axes[0];
  if (leaf->axes.size() == 1) {
    return {leaf, graph.data("changed", {row}, columns.at(0))};
  }
  const ir::Axis block = leaf->axes[1];
  const ir::Axis slot = graph.add_axis("changed", columns.size(), ir::Axis::Rank::Block);
  Indices column_of_slot;
  Indices slot_of_column(block.extent);
  Vector mask(block.extent);
  Vector values(row.extent * slot.extent);
  for (const auto& [column, by_row] : columns) {
    for (std::size_t i = 0; i < row.extent; ++i) {
      values[i * slot.extent + column_of_slot.size()] = by_row[i];
    }
    mask[column] = 1;
    slot_of_column[column] = static_cast<std::int32_t>(column_of_slot.size());
    column_of_slot.push_back(static_cast<std::int32_t>(column));
  }
  const Expr changed = graph.data("changed", {row, slot}, values);
  const Expr is_changed = graph.data("is_changed", {block}, mask);
  const Expr whole =
      select(is_changed, gather(changed, {graph.index_map(slot, block, slot_of_column)}), leaf);
  return {leaf, whole, graph.index_map(block, slot, column_of_slot), changed, is_changed};
}

/// One pass of some replacements over expressions.
class Replacing {
 public:
  Replacing(const std::vector<Replacement>& replacements, ir::Axis row)
      : replacements_(replacements), row_(row) {}

  ir::Exprs run(const ir::Exprs& roots) {
    return ir::rewrite(roots, [&](Expr node, const ir::Exprs& operands) {
      const Expr result = has(node->axes, row_) ? step(node, operands) : node;
      if (result != node) {
        changed_.insert(node);
      }
      return result;
    });
  }

 private:
  Expr step(Expr node, const ir::Exprs& operands) const {
    for (const Replacement& each : replacements_) {
      if (node == each.leaf) {
        return each.whole;
      }
      if (each.values && takes_other_labels(node, each)) {
        return node;
      }
      if (each.values && is_sum_by_column(node, each)) {
        return node + correction(node->operands[0], each);
      }
    }
    return rebuild(node, operands);
  }

  static bool takes_other_labels(Expr node, const Replacement& block) {
    return node->op == ir::Op::Gather && node->operands[0] == block.leaf &&
           node->maps[0].source.extent == 1 && (*block.is_changed->data)[node->maps[0].at(0)] == 0;
  }

  /// Whether the node sums over the block, and each term changes with its own column alone.
  bool is_sum_by_column(Expr node, const Replacement& block) const {
    const ir::Axis axis = block.columns.target;
    if (node->op != ir::Op::Reduce || node->summed != ir::Axes{axis} ||
        !changed_.contains(node->operands[0])) {
      return false;
    }
    const auto is_by_column = [&](Expr part) {
      return part->is_elementwise() && has(part->axes, axis);
    };
    return std::ranges::all_of(ir::reachable(node->operands, is_by_column), [&](Expr part) {
      return is_by_column(part) || part == block.leaf || !changed_.contains(part);
    });
  }

  Expr correction(Expr term, const Replacement& block) const {
    const ir::Axes slot{block.columns.source};
    const Expr old_values = gather(block.leaf, {block.columns});
    for (std::size_t i = 0; term->op == ir::Op::Multiply && i < 2; ++i) {
      if (term->operands[i] == block.leaf && !changed_.contains(term->operands[1 - i])) {
        return sum(slot,
                   (block.values - old_values) * reindex(term->operands[1 - i], block.columns));
      }
    }
    const Expr before = reindex(term, block.columns);
    return sum(slot, substitute_by_row({before}, row_, {{old_values, block.values}})[0] - before);
  }

  const std::vector<Replacement>& replacements_;
  ir::Axis row_;
  ir::ExprSet changed_;
};

}  // namespace

Counterfactuals::Counterfactuals(const RowModel& rows) : rows_(rows) {
  const Model& model = rows.model();
  for (const auto& [name, columns] : rows.data().columns) {
    for (std::size_t j = 0; model.at(name).is_per_row() && j < columns.size(); ++j) {
      places_.emplace(columns[j].column, std::pair(name, j));
    }
  }
  for (const Expr node : nodes_by_row(arguments_behind_first(model, rows.program()), rows.row())) {
    const Symbol* symbol = node->op == ir::Op::Data ? model.find(node->name) : nullptr;
    if (symbol == nullptr || !symbol->is_column()) {
      continue;
    }
    leaves_.emplace(node->name, node);
    if (symbol->is_derived()) {
      sources_[symbol->source()] =
          transformed_values(model, rows.data(), model.at(symbol->source()));
    }
  }
}

Vector Counterfactuals::transformed(const ColumnData& column, double value) const {
  Vector values(rows_.data().rows, value);
  for (const Transform& step : column.transforms) {
    const Indices levels = levels_along(rows_.model(), rows_.data(), row_dimension, step.factor);
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row] = step.apply(values[row], levels[row]);
    }
  }
  return values;
}

Counterfactuals::NewColumns Counterfactuals::derive(const Symbol& block,
                                                    const NewColumns& of_source) const {
  const std::size_t rows = rows_.data().rows;
  Numbers source = sources_.at(block.source());
  for (const auto& [column, values] : of_source) {
    for (std::size_t row = 0; row < rows; ++row) {
      source.set(row * (source.size() / rows) + column, values[row]);
    }
  }
  const Numbers& before = *leaves_.at(block.name())->data;
  const Numbers after = derived_values(block, rows_.data(), source);
  const std::size_t width = after.size() / rows;
  std::vector<char> differs(width);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      differs[column] |= after[row * width + column] != before[row * width + column] ? 1 : 0;
    }
  }
  NewColumns changed;
  for (std::size_t column = 0; column < width; ++column) {
    if (differs[column] != 0) {
      Vector& values = changed[column] = Vector(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        values[row] = after[row * width + column];
      }
    }
  }
  return changed;
}

FirstResponse::Change Counterfactuals::where(const std::map<std::string, double>& cells) const {
  std::map<std::string, NewColumns> by_symbol;
  for (const auto& [column, value] : cells) {
    for (auto [place, end] = places_.equal_range(column); place != end; ++place) {
      const auto& [name, j] = place->second;
      by_symbol[name][j] = transformed(rows_.data().columns.at(name)[j], value);
    }
  }
  std::vector<Replacement> replacements;
  for (const auto& [name, leaf] : leaves_) {
    const Symbol& symbol = rows_.model().at(name);
    const NewColumns columns =
        symbol.is_derived() ? derive(symbol, by_symbol[symbol.source()]) : by_symbol[name];
    if (!columns.empty()) {
      replacements.push_back(replacement_of(leaf, columns));
    }
  }
  return [replacements, row = rows_.row()](const ir::Exprs& roots) {
    return Replacing(replacements, row).run(roots);
  };
}

}  // namespace cenote
