#include <algorithm>
#include <set>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"

namespace cenote {
namespace {

void require_imputable(const ast::Statement& likelihood) {
  for (const ast::Statement* side : likelihood.sides()) {
    const ir::Distribution& law = *Law(*side).distribution;
    if (side->weight || !law.atoms.empty() || (law.is_discrete() && law.outcomes.empty())) {
      throw messages::cannot_be_imputed(side->name);
    }
  }
}

Symbol imputation_for(const Model& model, const ast::Statement& likelihood) {
  const std::string& column = likelihood.name.text;
  Symbol parameter{.kind = Symbol::Kind::Parameter,
                   .statement = likelihood,
                   .dimensions = {column + "_row"},
                   .imputed_column = column};
  parameter.statement.name.text += "_missing";
  parameter.statement.subscripts = {{parameter.dimensions[0], likelihood.name.span}};
  for (const std::string& name : {parameter.name(), parameter.dimensions[0]}) {
    if (model.find(name) != nullptr || std::ranges::count(dimension_names(model), name) > 0) {
      throw messages::taken_by_imputation(likelihood.name, name);
    }
  }
  return parameter;
}

}  // namespace

void add_imputations(Model& model) {
  std::set<std::string> read;
  const auto add = [&](const ast::Expression& reference) { read.insert(reference.name.text); };
  for (const Symbol& symbol : model.symbols) {
    ast::for_each_reference(symbol.statement, add);
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    ast::for_each_reference(likelihood, add);
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    if (read.contains(likelihood.name.text) && model.at(likelihood.name.text).may_have_gaps()) {
      require_imputable(likelihood);
      Symbol parameter = imputation_for(model, likelihood);
      model.position_of_symbol.emplace(parameter.name(), model.symbols.size());
      model.symbols.push_back(std::move(parameter));
    }
  }
  // Analyses are of the first response, and a column that is only imputed is not meant.
  std::ranges::stable_partition(model.likelihoods, [&](const ast::Statement& likelihood) {
    return model.imputation_of(likelihood.name.text) == nullptr;
  });
}

}  // namespace cenote
