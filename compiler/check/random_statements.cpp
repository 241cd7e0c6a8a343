#include <algorithm>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"

namespace cenote {
namespace {

using ast::Expression;
using ast::Statement;

void check_literals(const Statement& statement, const Law& law) {
  for (std::size_t i = 0; i < law.arguments.size(); ++i) {
    const std::optional<double> value = law.arguments[i]->as_number();
    if (value && !ir::contains(law.distribution->arguments[i].range, *value)) {
      throw messages::invalid_argument(law.arguments[i]->name, law.distribution->requirement(i),
                                       *value);
    }
  }
  if (statement.bounds.empty()) {
    return;
  }
  const std::optional<double> lower = statement.bounds[0].as_number();
  const std::optional<double> upper = statement.bounds[1].as_number();
  if (lower && upper &&
      (*lower > *upper || (*lower == *upper && !law.distribution->is_discrete()))) {
    throw messages::bounds_reversed(statement.bounds[1].name);
  }
}

/// Whether it is a number, a const, or a column as the table has it.
bool is_plainly_known(const Model& model, const Expression& limit) {
  const Symbol* symbol =
      limit.kind == Expression::Kind::Reference ? model.find(limit.name.text) : nullptr;
  const bool is_known =
      symbol != nullptr && !symbol->may_have_gaps() &&
      (symbol->kind == Symbol::Kind::Constant ||
       (symbol->kind == Symbol::Kind::Data && symbol->statement.transforms.empty() &&
        !model.is_response(symbol->name())));
  return (is_known || limit.as_number()) && ast::first_lag({.value = limit}) == nullptr;
}

void check_correlation(const Model& model, const Symbol& effect) {
  const Statement& statement = effect.statement;
  const Symbol* matrix = model.find(statement.correlation.text);
  if (matrix == nullptr || !is_correlation_matrix(matrix->statement)) {
    throw messages::not_a_correlation(statement.correlation);
  }
  if (Law(statement).distribution->gaussian != ir::GaussianForm::OfValue ||
      !statement.bounds.empty()) {
    throw messages::only_normals_correlate(statement.value.name);
  }
  if (std::ranges::count(effect.dimensions, matrix->dimensions[0]) == 0) {
    throw messages::lacks_correlated_dimension(statement.correlation, effect,
                                               matrix->dimensions[0]);
  }
}

void check_joint(const Model& model, const Symbol& parameter) {
  const Statement& statement = parameter.statement;
  if (parameter.dimensions.empty() || parameter.dimensions.back() == row_dimension ||
      !statement.bounds.empty()) {
    throw messages::malformed_structure(statement.value.name, is_correlation_matrix(statement));
  }
  ast::for_each_reference(statement.value, [&](const Expression& use) {
    if (is_correlation_matrix(statement) &&
        model.at(use.name.text).kind != Symbol::Kind::Constant) {
      throw messages::lkj_shape_varies(use.name);
    }
  });
}

void check_weight(const Model& model, const Expression& weight) {
  const Symbol* column =
      weight.kind == Expression::Kind::Reference ? model.find(weight.name.text) : nullptr;
  if (column == nullptr || column->kind != Symbol::Kind::Data || column->has_cells() ||
      column->may_have_gaps() || model.is_response(column->name()) ||
      ast::first_lag({.value = weight}) != nullptr) {
    throw messages::unsound_weight(weight.name);
  }
}

void check_process(const Model& model, const Symbol& process) {
  const Statement& statement = process.statement;
  if (Law(statement).distribution != &ir::normal()) {
    throw messages::only_normals_correlate(statement.value.name);
  }
  if (process.dimensions.empty()) {
    throw messages::process_needs_subscript(statement.name);
  }
  const ast::Name& within = statement.within;
  if (!within.text.empty() &&
      (!model.is_factor(within.text) || !model.reaches(process.dimensions[0], within.text))) {
    throw messages::within_is_no_factor(within, process.dimensions[0]);
  }
}

std::string dimension_drawn_by(const Model& model, const Statement& side) {
  return side.value.is_law_of_labels() ? model.base_of(side.value.bound_dimension()->name.text)
                                       : "";
}

void check_discrete_prior(const Model& model, const Symbol& parameter, const Statement& side) {
  const ir::Distribution& law = *Law(side).distribution;
  const bool has_cuts =
      side.value.is_law_of_labels() && labels_by(side.value) == ir::LabelsBy::CutPoints;
  if (has_cuts || dimension_drawn_by(model, side) == row_dimension) {
    throw messages::labels_of_no_parameter(side.value.name, side.name);
  }
  if (law.is_discrete() && law.outcomes.empty()) {
    throw messages::discrete_parameter(side.value.name, side.name);
  }
  const Statement& first = parameter.statement;
  if (law.is_discrete() != Law(first).distribution->is_discrete() ||
      dimension_drawn_by(model, side) != dimension_drawn_by(model, first)) {
    throw messages::sides_have_other_values(side.value.name);
  }
  if (law.is_discrete() && side.is_increasing) {
    throw messages::nothing_to_increase_along(side.name);
  }
}

/// A factor has a distribution of its own labels, and only a factor has.
void check_labels_of_response(const Model& model, const Statement& side) {
  const std::string& name = side.name.text;
  if (!model.is_factor(name)) {
    if (side.value.is_law_of_labels()) {
      throw messages::response_is_no_factor(side.value.name, name);
    }
    return;
  }
  if (!side.value.is_law_of_labels()) {
    throw messages::sides_have_other_values(side.value.name);
  }
  if (labels_by(side.value) != ir::LabelsBy::CutPoints) {
    if (side.value.bound_dimension()->name.text != name) {
      throw messages::response_has_own_labels(side.value.bound_dimension()->name, name);
    }
  } else if (!model.is_ordered(name)) {
    throw messages::not_ordered(side.name, name);
  }
}

void check_hurdle(const Model& model, const Statement& side, const Law& law) {
  for (const std::size_t atom : law.distribution->atoms) {
    if (!is_plainly_known(model, *law.arguments[atom]) ||
        !model.at(side.name.text).statement.transforms.empty()) {
      throw messages::unsound_point(law.arguments[atom]->name);
    }
  }
}

void check_prior(const Model& model, const Symbol& parameter, const Statement& side) {
  const Law law(side);
  check_literals(side, law);
  check_discrete_prior(model, parameter, side);
  if (!law.distribution->atoms.empty()) {
    throw messages::misplaced_point(side.value.name);
  }
  if (side.is_censored()) {
    throw messages::parameter_censored(side.name);
  }
  if (side.weight) {
    throw messages::parameter_weighted(side.name);
  }
  if ((is_joint(side) || side.is_increasing || side.is_correlated()) &&
      !parameter.statement.otherwise.empty()) {
    throw messages::joint_with_lag(side.name);
  }
  if (side.is_increasing && (is_joint(side) || parameter.dimensions.empty() ||
                             !model.is_ordered(parameter.dimensions.back()))) {
    throw messages::nothing_to_increase_along(side.name);
  }
  if (is_joint(side)) {
    check_joint(model, parameter);
  }
  if (!side.correlation.text.empty()) {
    check_correlation(model, parameter);
  }
  if (side.kernel) {
    check_process(model, parameter);
  }
}

void check_likelihood(const Model& model, const Statement& side) {
  const Law law(side);
  check_literals(side, law);
  check_labels_of_response(model, side);
  check_hurdle(model, side, law);
  if (side.is_correlated() || is_joint(side)) {
    throw messages::rows_are_independent(side.name);
  }
  if (side.is_increasing) {
    throw messages::nothing_to_increase_along(side.name);
  }
  if (!law.untruncated->is_proper()) {
    throw messages::improper_likelihood(side.value.name);
  }
  for (const auto* limit : {&side.censored_below, &side.censored_above}) {
    if (limit->has_value() && !is_plainly_known(model, **limit)) {
      throw messages::unsound_limit((*limit)->name);
    }
  }
  if (side.weight) {
    check_weight(model, *side.weight);
  }
}

bool is_same_limit(const std::optional<Expression>& a, const std::optional<Expression>& b) {
  return a && b ? a->name.text == b->name.text && a->as_number() == b->as_number() : !a && !b;
}

void check_other_side(const Model& model, const Statement& likelihood) {
  const Statement& other = likelihood.otherwise[0];
  if (likelihood.ends_in_flat() && !model.is_factor(likelihood.name.text)) {
    if (Law(other).distribution != &ir::flat() || other.expressions().size() > 1 ||
        other.is_increasing || !other.correlation.text.empty()) {
      throw messages::clause_after_flat(other.value.name);
    }
    return;
  }
  check_likelihood(model, other);
  if (Law(likelihood).distribution->is_discrete() != Law(other).distribution->is_discrete()) {
    throw messages::sides_of_counts_and_reals(other.value.name);
  }
  if (!is_same_limit(likelihood.censored_below, other.censored_below) ||
      !is_same_limit(likelihood.censored_above, other.censored_above)) {
    throw messages::sides_censored_differently(other.value.name);
  }
}

}  // namespace

void check_random_statements(const Model& model) {
  for (const Symbol* parameter : model.all(Symbol::Kind::Parameter)) {
    for (const Statement* side : parameter->statement.sides()) {
      check_prior(model, *parameter, *side);
    }
  }
  for (const Statement& likelihood : model.likelihoods) {
    check_likelihood(model, likelihood);
    if (!likelihood.otherwise.empty()) {
      check_other_side(model, likelihood);
    }
  }
}

}  // namespace cenote
