#include "compiler/check/law.h"

#include <algorithm>
#include <cmath>

#include "compiler/check/messages.h"

namespace cenote {
namespace {

using ast::Expression;

const ir::Distribution& resolve(const Expression& call, std::vector<const Expression*>& arguments);

void take_arguments(const ir::Distribution& law, const Expression& call,
                    std::vector<const Expression*>& arguments) {
  if (call.operands.size() != law.arguments.size()) {
    throw messages::wrong_argument_count(call, law.argument_names());
  }
  for (const Expression& operand : call.operands) {
    arguments.push_back(&operand);
  }
}

const ir::Distribution& resolve_labels(const Expression& call, std::vector<double> outcomes,
                                       std::vector<const Expression*>& arguments) {
  const ir::LabelsBy by = labels_by(call);
  const bool has_cuts = by == ir::LabelsBy::CutPoints;
  if (call.operands.size() != (has_cuts ? 3 : 2) || !call.bound_dimension()->is_bare_name()) {
    throw messages::malformed_law_of_labels(call.name);
  }
  if (outcomes.empty()) {
    outcomes = has_cuts ? std::vector{0.0, 1.0} : std::vector{0.0};
  }
  arguments.assign(outcomes.size(), &call.operands.back());
  if (has_cuts) {
    arguments[0] = call.operands.data();
  }
  return ir::of_labels(by, outcomes);
}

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
    if (part.name.text == "point") {
      take_arguments(ir::atom(), part, arguments);
      return ir::atom();
    }
    if (part.is_law_of_labels()) {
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
  if (first.is_discrete() != second.is_discrete() && &first != &ir::atom() &&
      &second != &ir::atom()) {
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
    throw call.name.text == "point" ? messages::misplaced_point(call.name)
                                    : messages::unknown_distribution(call.name, law_names());
  }
  take_arguments(*found, call, arguments);
  return *found;
}

}  // namespace

ir::LabelsBy labels_by(const Expression& call) {
  if (call.name.text == "categorical") {
    return ir::LabelsBy::Weights;
  }
  return call.name.text == "categorical_logit" ? ir::LabelsBy::Scores : ir::LabelsBy::CutPoints;
}

Law::Law(const ast::Statement& statement, const std::vector<double>& outcomes) {
  untruncated = statement.value.is_law_of_labels()
                    ? &resolve_labels(statement.value, outcomes, arguments)
                    : &resolve(statement.value, arguments);
  const bool lacks_tails = untruncated->draw && !untruncated->log_tail;
  if ((!statement.bounds.empty() && (lacks_tails || !untruncated->atoms.empty())) ||
      (statement.is_censored() && lacks_tails)) {
    throw messages::takes_no_bounds(statement.value.name, lacks_tails);
  }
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

Law law_of_response(const ast::Statement& likelihood, const std::vector<double>& outcomes) {
  Law law(likelihood, outcomes);
  if (likelihood.otherwise.empty()) {
    return law;
  }
  const ast::Statement& side = likelihood.otherwise[0];
  Law other(side, outcomes);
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
  names.emplace_back("point");
  std::ranges::copy(ast::names_of_laws_of_labels(), std::back_inserter(names));
  return names;
}

}  // namespace cenote
