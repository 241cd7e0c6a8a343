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

void check_limit(const Model& model, const Expression& limit) {
  const Symbol* symbol =
      limit.kind == Expression::Kind::Reference ? model.find(limit.name.text) : nullptr;
  const bool is_known = symbol != nullptr && (symbol->kind == Symbol::Kind::Constant ||
                                              (symbol->kind == Symbol::Kind::Data &&
                                               symbol->statement.transforms.empty() &&
                                               !model.is_response(symbol->name())));
  if (!is_known && !limit.as_number()) {
    throw messages::unsound_limit(limit.name);
  }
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

}  // namespace

void check_random_statements(const Model& model) {
  for (const Symbol* parameter : model.all(Symbol::Kind::Parameter)) {
    const Statement& statement = parameter->statement;
    const Law law(statement);
    check_literals(statement, law);
    if (law.distribution->is_discrete()) {
      throw messages::discrete_parameter(statement.value.name, statement.name);
    }
    if (statement.is_censored()) {
      throw messages::parameter_censored(statement.name);
    }
    if (is_joint(statement)) {
      check_joint(model, *parameter);
    }
    if (!statement.correlation.text.empty()) {
      check_correlation(model, *parameter);
    }
  }
  for (const Statement& likelihood : model.likelihoods) {
    const Law law(likelihood);
    check_literals(likelihood, law);
    if (!likelihood.correlation.text.empty() || is_joint(likelihood)) {
      throw messages::rows_are_independent(likelihood.name);
    }
    if (!law.untruncated->is_proper()) {
      throw messages::improper_likelihood(likelihood.value.name);
    }
    for (const auto* limit : {&likelihood.censored_below, &likelihood.censored_above}) {
      if (limit->has_value()) {
        check_limit(model, **limit);
      }
    }
  }
}

}  // namespace cenote
