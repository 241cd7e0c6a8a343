#include <algorithm>
#include <set>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"

namespace cenote {
namespace {

/// Finds whether a model would change if two labels of a `dim` changed places.
class Asymmetry {
 public:
  Asymmetry(const Model& model, std::string dimension)
      : model_(model), dimension_(std::move(dimension)) {}

  bool is_in(const ast::Statement& statement) const {
    if (statement.is_increasing && statement.subscripts.back().text == dimension_) {
      return true;
    }
    return std::ranges::any_of(statement.sides(), [&](const ast::Statement* side) {
      return std::ranges::any_of(side->expressions(),
                                 [&](const auto* root) { return is_in(*root); });
    });
  }

 private:
  bool is_in(const ast::Expression& part) const {
    using Kind = ast::Expression::Kind;
    if (compares_levels(model_, part) && (part.name.text == "==" || part.name.text == "!=")) {
      return false;
    }
    if (part.kind == Kind::Reference) {
      return model_.dimension_of_value(part) == dimension_ || names_a_label(part);
    }
    if (part.kind == Kind::IsLabel) {
      return (part.operands.empty() ? model_.base_of(part.name.text)
                                    : model_.dimension_of_value(part.operands[0])) == dimension_;
    }
    return model_.dimension_of_value(part) == dimension_ ||
           std::ranges::any_of(part.operands, [&](const auto& it) { return is_in(it); });
  }

  bool names_a_label(const ast::Expression& reference) const {
    const Symbol* symbol = model_.find(reference.name.text);
    if (symbol == nullptr || symbol->is_dimension()) {
      return false;
    }
    const std::vector<std::string> written = symbol->written_dimensions();
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (written[i] == dimension_ && reference.label_for(i, written.size()) != nullptr) {
        return true;
      }
    }
    return false;
  }

  const Model& model_;
  std::string dimension_;
};

/// A definition that nothing reads is only saved, and tells no labels apart.
std::vector<const ast::Statement*> statements_of_density(const Model& model) {
  std::vector<const ast::Statement*> found;
  found.reserve(model.likelihoods.size());
  for (const ast::Statement& likelihood : model.likelihoods) {
    found.push_back(&likelihood);
  }
  for (const Symbol* parameter : model.all(Symbol::Kind::Parameter)) {
    found.push_back(&parameter->statement);
  }
  std::set<std::string> seen;
  for (std::size_t next = 0; next < found.size(); ++next) {
    ast::for_each_reference(*found[next], [&](const ast::Expression& use) {
      const Symbol& used = model.at(use.name.text);
      if (used.kind == Symbol::Kind::Definition && seen.insert(used.name()).second) {
        found.push_back(&used.statement);
      }
    });
  }
  return found;
}

/// The parameter over the dimension that is best made to increase, as it is written.
std::string anchor_for(const Model& model, const std::string& dimension) {
  for (const Symbol* parameter : model.all(Symbol::Kind::Parameter)) {
    if (parameter->dimensions == std::vector{dimension} && !is_joint(parameter->statement)) {
      return parameter->statement.text;
    }
  }
  return "mu[" + dimension + "] ~ normal(0, 5)";
}

}  // namespace

std::vector<std::string> find_label_switching(const Model& model) {
  std::vector<std::string> warnings;
  std::set<std::string> judged;
  for (const Symbol* parameter : model.all(Symbol::Kind::Parameter)) {
    const Symbol* dim = model.find(model.base_of(parameter->label_dimension()));
    if (dim == nullptr || dim->kind != Symbol::Kind::Dimension ||
        dim->statement.labels.size() < 2 || model.likelihoods.empty() ||
        !judged.insert(dim->name()).second) {
      continue;
    }
    const Asymmetry asymmetry(model, dim->name());
    if (std::ranges::none_of(statements_of_density(model),
                             [&](const auto* it) { return asymmetry.is_in(*it); })) {
      warnings.push_back(messages::labels_can_switch(parameter->statement.name, dim->name(),
                                                     anchor_for(model, dim->name())));
    }
  }
  return warnings;
}

}  // namespace cenote
