#include "compiler/check/law.h"

#include <algorithm>
#include <cmath>

#include "compiler/check/messages.h"

namespace cenote {
namespace {

using ast::Expression;

const ir::Distribution& resolve(const Expression& call, std::vector<const Expression*>& arguments);

const ir::Distribution& resolve_mixture(const Expression& call,
                                        std::vector<const Expression*>& arguments) {
  if (call.operands.size() != 3) {
    throw messages::wrong_argument_count(call, {"weight", "distribution", "distribution"});
  }
  arguments.push_back(call.operands.data());
  const auto resolve_part = [&](const Expression& part) -> const ir::Distribution& {
    if (part.kind != Expression::Kind::Call) {
      throw messages::not_a_component(part.name);
    }
    const ir::Distribution& found = resolve(part, arguments);
    if (!found.is_proper() || found.is_joint()) {
      throw messages::not_a_component(part.name);
    }
    return found;
  };
  const ir::Distribution& first = resolve_part(call.operands[1]);
  const ir::Distribution& second = resolve_part(call.operands[2]);
  if (first.is_discrete() != second.is_discrete()) {
    throw messages::mixes_counts_and_reals(call.name);
  }
  return ir::mixture(first, second);
}

const ir::Distribution& resolve(const Expression& call, std::vector<const Expression*>& arguments) {
  if (call.name.text == "mixture") {
    return resolve_mixture(call, arguments);
  }
  const ir::Distribution* found = ir::find_distribution(call.name.text);
  if (found == nullptr) {
    throw messages::unknown_distribution(call.name, law_names());
  }
  if (call.operands.size() != found->arguments.size()) {
    throw messages::wrong_argument_count(call, found->argument_names());
  }
  for (const Expression& operand : call.operands) {
    arguments.push_back(&operand);
  }
  return *found;
}

}  // namespace

Law::Law(const ast::Statement& statement) {
  untruncated = &resolve(statement.value, arguments);
  for (std::size_t i = 0; i < statement.bounds.size(); ++i) {
    const double value = statement.bounds[i].as_number().value_or(0);
    if (!std::isinf(value)) {
      (i == 0 ? bounds.lower : bounds.upper) = true;
      arguments.push_back(&statement.bounds[i]);
    } else if ((value > 0) == (i == 0)) {
      throw messages::bounds_reversed(statement.bounds[i].name);
    }
  }
  distribution = &ir::truncated(*untruncated, bounds);
}

Law law_of_response(const ast::Statement& likelihood) {
  Law law(likelihood);
  if (likelihood.otherwise.empty()) {
    return law;
  }
  const ast::Statement& side = likelihood.otherwise[0];
  Law other(side);
  if (likelihood.ends_in_flat()) {
    other.distribution = &ir::point();
    other.arguments = {&side.value};
  }
  law.distribution = &ir::either(*law.distribution, *other.distribution);
  law.arguments.insert(law.arguments.end(), other.arguments.begin(), other.arguments.end());
  law.arguments.push_back(&side.value);
  return law;
}

ir::DrawShape draw_shape_of(const ast::Statement& statement) {
  const ir::Distribution* found = statement.kind == ast::Statement::Kind::Random
                                      ? ir::find_distribution(statement.value.name.text)
                                      : nullptr;
  return found != nullptr ? found->draw_shape : ir::DrawShape::Element;
}

std::vector<std::string> law_names() {
  std::vector<std::string> names = ir::distribution_names();
  names.emplace_back("mixture");
  return names;
}

}  // namespace cenote
