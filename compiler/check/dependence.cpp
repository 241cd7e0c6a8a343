#include <algorithm>
#include <set>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"

namespace cenote {
namespace {

/// One variable's use of another.
struct Use {
  ast::Name name;
  std::string lagged_along;  // a dimension along which it surely looks back, if there is one
};
using Uses = std::map<std::string, std::vector<Use>>;
using Members = std::set<std::string>;

Uses uses_in(const Model& model) {
  Uses uses;
  for (const Symbol& symbol : model.symbols) {
    if (!symbol.statement.is_variable()) {
      continue;
    }
    std::vector<Use>& own = uses[symbol.name()];
    ast::for_each_reference(symbol.statement, [&](const ast::Expression& reference) {
      if (!model.at(reference.name.text).statement.is_variable()) {
        return;
      }
      Use& use = own.emplace_back(Use{reference.name});
      for (const ast::Name& subscript : reference.subscripts) {
        if (!subscript.lag.empty() && std::ranges::min(model.lags_of(subscript)) > 0) {
          use.lagged_along = subscript.text;
        }
      }
    });
  }
  return uses;
}

template <typename IsDropped>
Uses without_uses(Uses uses, const IsDropped& is_dropped) {
  for (auto& [user, own] : uses) {
    std::erase_if(own, is_dropped);
  }
  return uses;
}

/// A depth-first search with a stack of its own, since definitions may chain to any length.
class DependenceSorter {
 public:
  explicit DependenceSorter(Uses uses) : uses_(std::move(uses)) {}

  std::vector<std::string> sort(const Model& model) {
    for (const Symbol& symbol : model.symbols) {
      if (symbol.statement.is_variable()) {
        visit(symbol.statement.name);
      }
      while (!path_.empty()) {
        advance();
      }
    }
    return order_;
  }

 private:
  void visit(const ast::Name& use) {
    const auto [state, is_new] = is_finished_.emplace(use.text, false);
    if (is_new) {
      path_.push_back(use.text);
    } else if (!state->second) {
      std::vector<std::string> names(std::ranges::find(path_, use.text), path_.end());
      names.push_back(use.text);
      throw messages::cycle(use, names);
    }
  }

  void advance() {
    std::vector<Use>& unvisited = uses_.at(path_.back());
    if (unvisited.empty()) {
      is_finished_[path_.back()] = true;
      order_.push_back(path_.back());
      path_.pop_back();
      return;
    }
    const ast::Name use = unvisited.back().name;
    unvisited.pop_back();
    visit(use);
  }

  Uses uses_;
  std::map<std::string, bool> is_finished_;
  std::vector<std::string> path_;
  std::vector<std::string> order_;
};

/// All that a variable uses, directly or through others.
Members used_by(const std::string& user, const Uses& uses) {
  Members found;
  for (std::vector<std::string> open{user}; !open.empty();) {
    const std::vector<Use>& own = uses.at(open.back());
    open.pop_back();
    for (const Use& use : own) {
      if (found.insert(use.name.text).second) {
        open.push_back(use.name.text);
      }
    }
  }
  return found;
}

/// The variables that it uses, and that use it. There are none unless it is one of them.
Members cycle_through(const std::string& variable, const Uses& uses) {
  Uses users;
  for (const auto& [user, own] : uses) {
    users.try_emplace(user);
    for (const Use& use : own) {
      users[use.name.text].push_back({{user}});
    }
  }
  Members members;
  std::ranges::set_intersection(used_by(variable, uses), used_by(variable, users),
                                std::inserter(members, members.end()));
  return members;
}

/// Within a cycle every use is at the same step or an earlier one, so the steps can be taken in
/// order.
void check_steps(const ast::Expression& part, const Members& members, const std::string& along,
                 bool is_in_sum) {
  if (part.kind == ast::Expression::Kind::Reference && members.contains(part.name.text)) {
    const auto is_step = [&](const ast::Name& it) {
      return it.text == along && !it.is_label && !it.is_variable;
    };
    const auto lags_another = [&](const ast::Name& it) { return !it.lag.empty() && !is_step(it); };
    if (is_in_sum || std::ranges::count_if(part.subscripts, is_step) != 1 ||
        std::ranges::any_of(part.subscripts, lags_another)) {
      throw messages::cycle_leaves_its_steps(part.name, along);
    }
  }
  is_in_sum = is_in_sum ||
              (part.bound_dimension() != nullptr && part.bound_dimension()->name.text == along);
  for (const ast::Expression& operand : part.operands) {
    check_steps(operand, members, along, is_in_sum);
  }
}

void check_bounds_in_cycle(const ast::Statement& side, const Members& members) {
  const Law law(side);
  for (std::size_t i = 0; i < law.arguments.size(); ++i) {
    const ir::Role role = law.distribution->arguments[i].role;
    ast::for_each_reference(*law.arguments[i], [&](const ast::Expression& use) {
      if ((role == ir::Role::LowerBound || role == ir::Role::UpperBound) &&
          members.contains(use.name.text)) {
        throw messages::bound_in_cycle(use.name);
      }
    });
  }
}

void check_member(const Symbol& member, const Members& members, const std::string& along) {
  const ast::Statement& statement = member.statement;
  if (std::ranges::count(member.written_dimensions(), along) != 1 || member.is_per_row()) {
    throw messages::cycle_leaves_its_steps(statement.name, along);
  }
  if (is_joint(statement) || statement.is_increasing || statement.is_correlated()) {
    throw messages::joint_with_lag(statement.name);
  }
  for (const ast::Statement* side : statement.sides()) {
    check_steps(side->value, members, along, false);
    if (member.kind == Symbol::Kind::Parameter) {
      check_bounds_in_cycle(*side, members);
    }
  }
}

/// Each cycle has a use that looks back, and the variable that is used so is a member.
void mark_cycles(Model& model, const Uses& uses) {
  const auto symbol_named = [&](const std::string& name) -> Symbol& {
    return model.symbols[model.position_of_symbol.at(name)];
  };
  const Uses of_definitions = without_uses(uses, [&](const Use& use) {
    return model.at(use.name.text).kind != Symbol::Kind::Definition;
  });
  for (const auto& [user, own] : uses) {
    for (const Use& use : own) {
      const std::string& used = use.name.text;
      const Members members = use.lagged_along.empty() ? Members() : cycle_through(used, uses);
      if (!members.contains(user)) {
        continue;
      }
      for (const std::string& name : model.at(used).cycle ? Members() : members) {
        check_member(model.at(name), members, use.lagged_along);
        symbol_named(name).cycle = {used, use.lagged_along};
      }
      symbol_named(used).cycle->is_recurrence |= cycle_through(used, of_definitions).contains(user);
    }
  }
}

/// A member of a cycle waits only for those members that are not read ahead. Any other variable
/// that uses one waits for them all.
Uses without_cycles(const Model& model, const Uses& uses) {
  const auto cycle_of = [&](const std::string& name) {
    return model.at(name).cycle ? model.at(name).cycle->name : "";
  };
  std::map<std::string, std::vector<Use>> members;
  for (const auto& [name, own] : uses) {
    members[cycle_of(name)].push_back({model.at(name).statement.name});
  }
  Uses acyclic;
  for (const auto& [user, own] : uses) {
    std::vector<Use>& kept = acyclic[user];
    for (const Use& use : own) {
      const std::string cycle = cycle_of(use.name.text);
      if (!cycle.empty() && cycle != cycle_of(user)) {
        std::ranges::copy(members[cycle], std::back_inserter(kept));
      } else if (!model.at(use.name.text).is_read_ahead()) {
        kept.push_back(use);
      }
    }
  }
  return acyclic;
}

}  // namespace

void order_by_dependence(Model& model) {
  const Uses uses = uses_in(model);
  // It throws at a cycle that has no lag.
  DependenceSorter(without_uses(uses, [](const Use& use) {
    return !use.lagged_along.empty();
  })).sort(model);
  mark_cycles(model, uses);
  model.evaluation_order = DependenceSorter(without_cycles(model, uses)).sort(model);
}

}  // namespace cenote
