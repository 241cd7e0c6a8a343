#include "compiler/check/check.h"

#include <algorithm>

#include "compiler/check/messages.h"

namespace cenote {
namespace {

/// A depth-first search with a stack of its own, since definitions may chain to any length.
class DependenceSorter {
 public:
  explicit DependenceSorter(const Model& model) : model_(model) {}

  std::vector<std::string> sort() {
    for (const Symbol& symbol : model_.symbols) {
      visit(symbol.statement.name);
      while (!path_.empty()) {
        advance();
      }
    }
    return order_;
  }

 private:
  struct Step {
    std::string name;
    std::vector<ast::Name> unvisited_uses;
  };

  void visit(const ast::Name& use) {
    const ast::Statement& statement = model_.at(use.text).statement;
    if (!statement.is_variable()) {
      return;
    }
    const auto [state, is_new] = is_finished_.emplace(use.text, false);
    if (!is_new && !state->second) {
      throw messages::cycle(use, cycle_through(use.text));
    }
    if (!is_new) {
      return;
    }
    Step& step = path_.emplace_back(Step{use.text});
    ast::for_each_reference(statement, [&](const ast::Expression& reference) {
      step.unvisited_uses.push_back(reference.name);
    });
  }

  void advance() {
    Step& step = path_.back();
    if (step.unvisited_uses.empty()) {
      is_finished_[step.name] = true;
      order_.push_back(step.name);
      path_.pop_back();
      return;
    }
    const ast::Name use = step.unvisited_uses.back();
    step.unvisited_uses.pop_back();
    visit(use);
  }

  std::vector<std::string> cycle_through(const std::string& name) const {
    std::vector<std::string> names;
    for (auto step = std::ranges::find(path_, name, &Step::name); step != path_.end(); ++step) {
      names.push_back(step->name);
    }
    names.push_back(name);
    return names;
  }

  const Model& model_;
  std::map<std::string, bool> is_finished_;
  std::vector<Step> path_;
  std::vector<std::string> order_;
};

}  // namespace

std::vector<std::string> order_by_dependence(const Model& model) {
  return DependenceSorter(model).sort();
}

Model check(const std::vector<ast::Statement>& statements, const SourceSpan& start) {
  constexpr std::size_t most_statements = 5000;
  if (statements.size() > most_statements) {
    throw UserError(statements[most_statements].name.span,
                    "a model may have " + std::to_string(most_statements) +
                        " statements at most; subscripts say the same in few");
  }
  Model model = declare_symbols(statements);
  check_expressions(model);
  check_random_statements(model);
  model.evaluation_order = order_by_dependence(model);
  if (model.all(Symbol::Kind::Parameter).empty()) {
    throw messages::no_parameters(start);
  }
  model.warnings = find_warnings(model);
  for (const ast::Statement& statement : statements) {
    model.source += statement.text + "\n";
  }
  return model;
}

}  // namespace cenote
