// Each expression that reads an absent cell gets a shadow, which counts how many it reads.

#include "compiler/lower/absent_cells.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "compiler/ir/build.h"

namespace cenote::lowering {
namespace {

using ir::Expr;

class Shadows {
 public:
  /// `leaves` has the shadow of each array that lacks some cells.
  Shadows(ir::Program& program, ir::ExprMap leaves, std::string suffix)
      : program_(program),
        graph_(*program.graph),
        leaves_(std::move(leaves)),
        suffix_(std::move(suffix)) {}

  /// The shadow of a recurrence is another recurrence.
  void add_recurrences() {
    std::vector<ir::Random> shadows;
    std::ranges::copy_if(program_.priors, std::back_inserter(shadows), [](const ir::Random& prior) {
      return prior.distribution == &ir::point();
    });
    for (ir::Random& shadow : shadows) {
      shadow.name += suffix_;
      shadow.cycle->name += suffix_;
      const Expr original = std::exchange(shadow.value, graph_.argument(shadow.name, shadow.axes));
      leaves_[original] = shadow.value;
    }
    for (ir::Random& shadow : shadows) {
      shadow.arguments = {less(graph_.literal(0), of(shadow.arguments))};
      program_.priors.push_back(std::move(shadow));
    }
  }

  Expr of(const ir::Exprs& roots) const {
    return sum_of(
        ir::rewrite(roots, [&](Expr node, const ir::Exprs& shadows) { return of(node, shadows); }));
  }

 private:
  Expr sum_of(const ir::Exprs& shadows) const {
    Expr total = graph_.literal(0);
    for (const Expr shadow : shadows) {
      total = total + shadow;
    }
    return total;
  }

  Expr of(Expr node, const ir::Exprs& shadows) const {
    const Expr all = leaves_.contains(node) ? leaves_.at(node) : sum_of(shadows);
    if (node->is_leaf() || all->is_literal(0)) {
      return all;
    }
    if (node->op == ir::Op::Select && !node->operands[0]->varies()) {
      return shadows[0] + select(node->operands[0], shadows[1], shadows[2]);
    }
    return node->is_elementwise() ? all : rebuild(node, shadows);
  }

  ir::Program& program_;
  ir::Graph& graph_;
  ir::ExprMap leaves_;
  std::string suffix_;  // of the names of recurrences
};

ir::ExprMap marks_of_absent_cells(const ir::Program& program) {
  ir::ExprMap marks;
  for (const auto& [name, cells] : program.cells) {
    std::vector<double> is_absent(cells.first_row.size());
    std::ranges::transform(cells.first_row, is_absent.begin(),
                           [](std::int32_t row) { return row < 0 ? 1 : 0; });
    if (std::ranges::count(is_absent, 1) > 0) {
      marks[cells.array] = program.graph->data("is_absent", cells.array->axes, is_absent);
    }
  }
  return marks;
}

/// In the message, {} is the statement's name.
void guard(ir::Program& program, ir::ExprMap marks, const char* suffix, std::string_view message) {
  if (marks.empty()) {
    return;
  }
  Shadows shadows(program, std::move(marks), suffix);
  shadows.add_recurrences();
  for (const auto* statements : {&program.priors, &program.likelihoods}) {
    for (const ir::Random& statement : *statements) {
      const Expr count = shadows.of(statement.arguments);
      if (statement.distribution == &ir::point() || count->is_literal(0)) {
        continue;
      }
      const Expr of_terms = statement.weight ? zero_where_zero(statement.weight, count) : count;
      program.requirements.push_back({statement.span,
                                      fmt::format(fmt::runtime(message), statement.name),
                                      equal(of_terms, literal(count, 0)), count});
    }
  }
  for (ir::Quantity& quantity : program.saved) {
    quantity.value =
        select(shadows.of({quantity.value}), literal(quantity.value, NAN), quantity.value);
  }
}

}  // namespace

ir::Program guard_absent_cells(ir::Program program) {
  guard(program, marks_of_absent_cells(program), " absent",
        "a lag of '{}' reaches a cell that the table lacks. Each series needs every level from the "
        "first, so number its steps from its own start. The count of such cells must be 0");
  guard(
      program, {program.gaps.begin(), program.gaps.end()}, " missing",
      "a term of '{}' reads a missing cell of a column that has no distribution. Give that column "
      "one, as in x ~ normal(m, s), and its cells are imputed. The count of such cells must be 0");
  return program;
}

}  // namespace cenote::lowering
