#include "compiler/ir/labels.h"

#include "compiler/ir/build.h"
#include "compiler/ir/sides.h"

namespace cenote::ir {
namespace {

constexpr const char* name_of_codes = "label code";

bool are_codes(Expr node) { return node->op == Op::Data && node->name == name_of_codes; }

/// Whether it is `select(equal(value, codes), ...)`, and those codes are along these axes.
bool chooses_by_code(Expr node, const Axes& axes) {
  if (node->op != Op::Select || node->operands[0]->op != Op::Equal) {
    return false;
  }
  const Expr codes = node->operands[0]->operands[1];
  return are_codes(codes) && codes->axes == axes;
}

Side with_argument_for_each_label(const Side& side) {
  const Distribution& whole = *side.distribution;
  Side flat{whole.by_label, {}, side.holds};
  for (std::size_t i = 0; i < whole.outcomes.size(); ++i) {
    flat.arguments.push_back(at(side.arguments[0], whole.label_axis, i));
  }
  return flat;
}

}  // namespace

Expr codes_along(Graph& graph, Axis axis, const std::vector<double>& codes) {
  return graph.data(name_of_codes, {axis}, codes);
}

Expr pick(Expr array, Expr codes, Expr value) {
  if (are_codes(value) && value->data->to_vector() == codes->data->to_vector()) {
    return gather(array, {{codes->axes[0], value->axes[0]}});
  }
  return sum(codes->axes, zero_where_zero(equal(value, codes), array));
}

Expr rebuild_picks(Expr node, const Exprs& operands) {
  if (node->op != Op::Reduce || !node->maps.empty() ||
      !chooses_by_code(operands[0], node->summed)) {
    return rebuild(node, operands);
  }
  const Exprs& compared = operands[0]->operands[0]->operands;
  return pick(operands[0]->operands[1], compared[1], compared[0]);
}

Random with_argument_for_each_label(Random statement) {
  const Distribution& whole = *statement.distribution;
  if (whole.by_label != nullptr) {
    const Side flat = with_argument_for_each_label(sides_of(statement)[0]);
    statement.distribution = flat.distribution;
    statement.arguments = flat.arguments;
  } else if (!whole.sides.empty() && whole.sides[0]->by_label != nullptr) {
    const std::vector<Side> sides = sides_of(statement);
    set_sides(statement, with_argument_for_each_label(sides[0]),
              with_argument_for_each_label(sides[1]));
  }
  return statement;
}

}  // namespace cenote::ir
