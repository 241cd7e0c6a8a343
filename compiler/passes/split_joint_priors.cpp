// The order of a graph's nodes decides the order of sums, and so their rounding, and a node's id
// seeds its random numbers. So the program is copied to a new graph node by node, and each joint
// prior is expanded where its value stood: the draws for a seed are then those of a program that
// was written in the split form.

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/ir/labels.h"
#include "compiler/passes/passes.h"

namespace cenote::passes {
namespace {

using ir::Expr;

class Splitter {
 public:
  explicit Splitter(const ir::Program& whole)
      : whole_(whole), graph_(whole.graph->with_same_axes()) {
    for (const ir::Random& prior : whole.priors) {
      if (prior.distribution->is_joint()) {
        joint_priors_.emplace(prior.value, &prior);
      }
    }
  }

  ir::Program run() {
    for (std::size_t id = 0; id < whole_.graph->size(); ++id) {
      copy(whole_.graph->node(id));
    }
    ir::Program program = copy_of_program();
    std::vector<ir::Random> priors;
    for (std::size_t i = 0; i < whole_.priors.size(); ++i) {
      const auto split = splits_.find(whole_.priors[i].value);
      if (split == splits_.end()) {
        priors.push_back(std::move(program.priors[i]));
      } else {
        std::ranges::move(split->second.priors, std::back_inserter(priors));
      }
    }
    program.priors = std::move(priors);
    return program;
  }

 private:
  ir::Program copy_of_program() const {
    ir::Program program = whole_;
    program.graph = graph_;
    std::vector<Expr*> places = expressions_in(program);
    for (auto& [name, constant] : program.constants) {
      places.push_back(&constant);
    }
    for (auto* statements : {&program.priors, &program.likelihoods}) {
      for (ir::Random& statement : *statements) {
        places.push_back(&statement.correction);
      }
    }
    for (auto& [name, cells] : program.cells) {
      places.push_back(&cells.array);
    }
    for (auto& [array, is_missing] : program.gaps) {
      places.insert(places.end(), {&array, &is_missing});
    }
    for (ir::Observed& likelihood : program.observed) {
      places.push_back(&likelihood.response);
    }
    for (ir::Centring& centring : program.centrings) {
      places.push_back(&centring.weight);
    }
    for (ir::StandIn& stand_in : program.stand_ins) {
      places.insert(places.end(), {&stand_in.response, &stand_in.sd, &stand_in.first_response});
    }
    for (Expr* place : places) {
      *place = *place ? copies_.at(*place) : Expr();
    }
    return program;
  }

  /// Its operands have been copied.
  void copy(Expr node) {
    if (copies_.contains(node)) {
      return;
    }
    if (const auto joint = joint_priors_.find(node); joint != joint_priors_.end()) {
      copies_.emplace(node, expand(*joint->second));
    } else {
      copies_.emplace(
          node, node->is_leaf() ? copy_of_leaf(node) : rebuild(node, copies_of(node->operands)));
    }
  }

  ir::Exprs copies_of(ir::Exprs nodes) const {
    for (Expr& node : nodes) {
      node = copies_.at(node);
    }
    return nodes;
  }

  Expr copy_of_leaf(Expr leaf) const {
    switch (leaf->op) {
      case ir::Op::Literal:
        return graph_->literal(leaf->literal);
      case ir::Op::Data:
        return graph_->data(leaf->name, leaf->axes, leaf->data);
      case ir::Op::Constant:
        return graph_->constant(leaf->name);
      default:
        return graph_->argument(leaf->name, leaf->axes, leaf->sign, leaf->stage);
    }
  }

  Expr expand(const ir::Random& joint) {
    // An earlier rewrite may have given it arguments that are newer than its value.
    for (const Expr node : ir::reachable(joint.arguments)) {
      copy(node);
    }
    ir::Random copied = joint;
    copied.value = {};
    copied.arguments = copies_of(joint.arguments);
    const ir::SplitPrior& split = splits_[joint.value] =
        joint.distribution->split(copied, whole_.has_stored_draws);
    require_few_operations(*graph_, joint.span);
    // A label that has a prior of its own stays an effect that a rewrite can integrate out.
    for (std::size_t i = 0; i < joint.labels.size(); ++i) {
      if (const Expr gathered = joint.labels[i].gathered) {
        copies_.emplace(gathered, split.at_label[i]);
      }
    }
    return split.value;
  }

  const ir::Program& whole_;
  std::shared_ptr<ir::Graph> graph_;
  // Each is keyed by nodes of the old graph.
  std::unordered_map<Expr, const ir::Random*> joint_priors_;
  std::unordered_map<Expr, ir::SplitPrior> splits_;
  ir::ExprMap copies_;
};

}  // namespace

ir::Program split_joint_priors(ir::Program program) {
  std::ranges::transform(program.priors, program.priors.begin(), ir::with_argument_for_each_label);
  const auto is_joint = [](const ir::Random& prior) { return prior.distribution->is_joint(); };
  return std::ranges::any_of(program.priors, is_joint) ? Splitter(program).run()
                                                       : std::move(program);
}

}  // namespace cenote::passes
