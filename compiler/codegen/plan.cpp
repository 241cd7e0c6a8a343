#include "compiler/codegen/plan.h"

#include <algorithm>

#include "compiler/ir/build.h"

namespace cenote::codegen {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::Op;
using ir::Stage;

/// The node whose value a use of `operand` needs: a gather is only a way of reading its array,
/// and a result is computed by its call.
Expr source_of(Expr operand) {
  return operand->op == Op::Gather || operand->op == Op::Result ? source_of(operand->operands[0])
                                                                : operand;
}

/// Whether `user` can take the operand from a register, in the same loop.
bool can_fuse(Expr user, Expr operand) {
  return user->op != Op::Call && operand->is_elementwise() && operand->axes == user->domain();
}

/// Fuses greedily: a loop is opened as late as it can be, and takes along all that is ready by
/// then and runs over the same axes.
class Scheduler {
 public:
  /// Schedules the nodes of one stage that the function's results need.
  Scheduler(const Function& function, Stage stage) : procedure_{function.name, function.is_hot} {
    const Exprs& roots = function.results;
    const auto is_ours = [&](Expr node) { return node->stage == stage; };
    for (const Expr node : ir::reachable(roots, is_ours)) {
      if (is_ours(node) && !node->is_leaf() && source_of(node) == node) {
        waiting_.push_back(node);
      }
    }
    pending_ = {waiting_.begin(), waiting_.end()};
    procedure_.stored = {roots.begin(), roots.end()};
  }

  Procedure run() {
    for (const Expr node : stored_nodes_by_urgency()) {
      if (!pending_.contains(node)) {
        continue;
      }
      Kernel kernel{node->domain(),
                    node->op == Op::Call ? Exprs{node} : ready_nodes(node->domain())};
      for (const Expr member : kernel.nodes) {
        pending_.erase(member);
      }
      std::erase_if(waiting_, [&](Expr other) { return !pending_.contains(other); });
      add_in_parts(kernel);
    }
    return std::move(procedure_);
  }

 private:
  /// LLVM's time grows with the square of a loop's body. Parts hand their values on through
  /// memory, so a long loop stays whole.
  void add_in_parts(const Kernel& whole) {
    constexpr std::size_t most_cells_stored = 1U << 24U;
    const bool may_split = ir::size_of(whole.domain) <= most_cells_stored / whole.nodes.size();
    for (std::span rest = whole.nodes; !rest.empty();) {
      const std::span part =
          rest.first(may_split ? std::min(rest.size(), nodes_compiled_together) : rest.size());
      store_earlier_operands(
          procedure_.kernels.emplace_back(Kernel{whole.domain, {part.begin(), part.end()}}));
      rest = rest.subspan(part.size());
    }
  }

  /// First those that the longest chain of further loops waits for.
  Exprs stored_nodes_by_urgency() {
    std::unordered_map<Expr, std::size_t> loops_after;
    for (std::size_t i = waiting_.size(); i-- > 0;) {
      const Expr user = waiting_[i];
      for (const Expr operand : user->operands) {
        const bool fuses = can_fuse(user, operand);
        if (!fuses) {
          procedure_.stored.insert(source_of(operand));
        }
        const std::size_t through_user = loops_after[user] + (fuses ? 0 : 1);
        std::size_t& count = loops_after[source_of(operand)];
        count = std::max(count, through_user);
      }
    }
    Exprs nodes = waiting_;
    std::erase_if(nodes, [&](Expr node) {
      return node->op != Op::Call && !procedure_.stored.contains(node);
    });
    std::ranges::stable_sort(nodes, std::greater<>(), [&](Expr node) { return loops_after[node]; });
    return nodes;
  }

  Exprs ready_nodes(const ir::Axes& domain) const {
    ir::ExprSet ready;
    Exprs stored;
    for (const Expr node : waiting_) {
      const auto is_available = [&](Expr operand) {
        return !pending_.contains(source_of(operand)) ||
               (ready.contains(operand) && can_fuse(node, operand));
      };
      if (node->op == Op::Call || !std::ranges::all_of(node->operands, is_available) ||
          node->domain() != domain) {
        continue;
      }
      ready.insert(node);
      if (procedure_.stored.contains(node)) {
        stored.push_back(node);
      }
    }
    Exprs needed = ir::reachable(stored, [&](Expr node) { return ready.contains(node); });
    std::erase_if(needed, [&](Expr node) { return !ready.contains(node); });
    return needed;
  }

  void store_earlier_operands(const Kernel& kernel) {
    const ir::ExprSet members(kernel.nodes.begin(), kernel.nodes.end());
    for (const Expr node : kernel.nodes) {
      for (const Expr operand : node->operands) {
        if (!members.contains(operand)) {
          procedure_.stored.insert(source_of(operand));
        }
      }
    }
  }

  Exprs waiting_;
  ir::ExprSet pending_;
  Procedure procedure_;
};

/// What a stage must leave in memory: the results of that stage, and its arrays that later stages
/// read.
Exprs outputs_of(Stage stage, const Exprs& results) {
  Exprs outputs;
  for (const Expr node : ir::reachable(results, [&](Expr user) { return user->stage > stage; })) {
    if (node->stage == stage) {
      outputs.push_back(node->op == Op::Gather ? node->operands[0] : node);
    }
  }
  return outputs;
}

void give_place(Plan& plan, Expr node) {
  if (node->op == Op::Literal || node->op == Op::Data || plan.offsets.contains(node)) {
    return;
  }
  if (node->op == Op::Call) {
    for (const Expr result : ir::call(node->primitive, node->operands)) {
      give_place(plan, result);
    }
    return;
  }
  // Vector code runs past the end of an array; a cache line's alignment keeps its loads whole.
  constexpr std::size_t line = 8;
  std::size_t& used = node->varies() ? plan.own_size : plan.prepared_size;
  plan.offsets[node] = used;
  used +=
      node->axes.empty() ? line : (ir::size_of(node->axes) + vector_slack + line - 1) / line * line;
}

void add_procedure(Plan& plan, Procedure procedure) {
  for (const Kernel& kernel : procedure.kernels) {
    for (const Expr node : kernel.nodes) {
      if (node->op == Op::Call || procedure.stored.contains(node)) {
        give_place(plan, node);
      }
    }
  }
  plan.procedures.push_back(std::move(procedure));
}

}  // namespace

Plan make_plan(const std::vector<Function>& functions, const Exprs& inputs) {
  Plan plan;
  for (const Expr input : inputs) {
    give_place(plan, input);
  }
  Exprs results;
  for (const Function& function : functions) {
    results.insert(results.end(), function.results.begin(), function.results.end());
  }
  const Function prepare{prepare_name, outputs_of(Stage::Prepare, results)};
  add_procedure(plan, Scheduler(prepare, Stage::Prepare).run());
  for (const Function& function : functions) {
    const Function sweep{sweep_name(function.name), outputs_of(Stage::Sweep, function.results),
                         function.is_hot};
    if (Procedure procedure = Scheduler(sweep, Stage::Sweep).run(); !procedure.kernels.empty()) {
      add_procedure(plan, std::move(procedure));
    }
    add_procedure(plan, Scheduler(function, Stage::Gradient).run());
  }
  return plan;
}

}  // namespace cenote::codegen
