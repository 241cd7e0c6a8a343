#include <algorithm>
#include <set>
#include <utility>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"

namespace cenote {
namespace {

using ast::Expression;
using NameSet = std::set<std::string>;

NameSet names_that_touch_data(const Model& model) {
  NameSet touching;
  const auto add = [&](const Expression& reference) { touching.insert(reference.name.text); };
  for (const ast::Statement& likelihood : model.likelihoods) {
    ast::for_each_reference(likelihood, add);
  }
  // A cycle may need more than one round.
  for (std::size_t known = 0; std::exchange(known, touching.size()) < touching.size();) {
    for (std::size_t i = model.evaluation_order.size(); i-- > 0;) {
      const std::string& name = model.evaluation_order[i];
      if (touching.contains(name)) {
        ast::for_each_reference(model.at(name).statement, add);
      }
    }
  }
  return touching;
}

/// Whether the parameters alone can make it negative. Columns and constants get the benefit of
/// the doubt here; their values are checked once they are known.
bool can_be_negative(const Expression& expression, const NameSet& signed_names) {
  const std::string& name = expression.name.text;
  if (expression.kind == Expression::Kind::Reference) {
    return signed_names.contains(name);
  }
  const auto is_signed = [&](const Expression& operand) {
    return can_be_negative(operand, signed_names);
  };
  if (name == "max") {
    return std::ranges::all_of(expression.operands, is_signed);
  }
  if (name == "if") {
    return is_signed(expression.operands[1]) || is_signed(expression.operands[2]);
  }
  if (name == "-" && expression.operands.size() == 1) {
    return true;
  }
  static const NameSet keep_sign = {"+",   "-",    "*",     "/",     "sum", "mean",
                                    "min", "tanh", "expm1", "log1p", "sin", "erf"};
  return keep_sign.contains(name) && std::ranges::any_of(expression.operands, is_signed);
}

bool can_be_negative(const Law& law, const NameSet& signed_names) {
  const ir::Distribution& prior = *law.distribution;
  for (std::size_t i = 0; i < law.arguments.size(); ++i) {
    if (prior.arguments[i].role == ir::Role::LowerBound &&
        !can_be_negative(*law.arguments[i], signed_names)) {
      return false;
    }
  }
  return prior.support == ir::Range::Real && !prior.is_discrete();
}

NameSet names_that_can_be_negative(const Model& model) {
  NameSet signed_names;
  for (const std::string& name : model.evaluation_order) {
    const ast::Statement& statement = model.at(name).statement;
    if (statement.kind == ast::Statement::Kind::Definition
            ? can_be_negative(statement.value, signed_names)
            : can_be_negative(Law(statement), signed_names)) {
      signed_names.insert(name);
    }
  }
  return signed_names;
}

}  // namespace

std::vector<std::string> find_warnings(const Model& model) {
  std::vector<std::string> warnings;
  const NameSet signed_names = names_that_can_be_negative(model);
  const auto check_scales = [&](const ast::Statement* side) {
    const Law law(*side);
    for (std::size_t i = 0; i < law.untruncated->arguments.size(); ++i) {
      if (law.distribution->arguments[i].range != ir::Range::Real &&
          can_be_negative(*law.arguments[i], signed_names)) {
        warnings.push_back(messages::can_be_negative(law.arguments[i]->name,
                                                     law.distribution->describe_argument(i)));
      }
    }
  };
  const NameSet touching = names_that_touch_data(model);
  for (const Symbol* parameter : model.all(Symbol::Kind::Parameter)) {
    std::ranges::for_each(parameter->statement.sides(), check_scales);
    if (!model.likelihoods.empty() && !touching.contains(parameter->name())) {
      warnings.push_back(messages::touches_no_data(parameter->statement.name));
    }
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    std::ranges::for_each(likelihood.sides(), check_scales);
  }
  return warnings;
}

}  // namespace cenote
