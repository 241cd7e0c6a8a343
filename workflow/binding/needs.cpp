#include "workflow/binding/needs.h"

#include <algorithm>

namespace cenote {
namespace {

bool has_row_reduction(const ast::Expression& expression) {
  return (expression.is_reduction() && expression.operands[0].name.text == row_dimension) ||
         std::ranges::any_of(expression.operands, has_row_reduction);
}

bool statement_reduces_over_rows(const ast::Statement& statement) {
  return has_row_reduction(statement.value) ||
         std::ranges::any_of(statement.bounds, has_row_reduction);
}

}  // namespace

Needs::Needs(const Model& model, std::span<const ast::Statement> likelihoods) : model_(model) {
  for (const ast::Statement& likelihood : likelihoods) {
    add_needs(likelihood);
    for (const ast::Transform& step : model_.at(likelihood.name.text).statement.transforms) {
      needed_.insert(step.factor.text);
    }
    reduces_over_rows_ = reduces_over_rows_ || statement_reduces_over_rows(likelihood);
  }
  for (std::size_t i = model_.evaluation_order.size(); i-- > 0;) {
    const Symbol& symbol = model_.at(model_.evaluation_order[i]);
    if (needed_.contains(symbol.name())) {
      add_needs(symbol.statement);
    }
    reduces_over_rows_ = reduces_over_rows_ || statement_reduces_over_rows(symbol.statement);
  }
  for (const Symbol* factor : model_.all(Symbol::Kind::Factor)) {
    if (!factor->statement.is_combination() || !needed_.contains(factor->name())) {
      continue;
    }
    for (const ast::Name& part : factor->statement.parents) {
      needed_.insert(part.text);
    }
  }
}

void Needs::add_limits(const ast::Statement& likelihood) {
  for (const auto* limit : {&likelihood.censored_below, &likelihood.censored_above}) {
    if (limit->has_value()) {
      add_needs(**limit);
    }
  }
}

/// Predictions are uncensored, and so need no limit.
void Needs::add_needs(const ast::Statement& statement) {
  add_needs(statement.value);
  for (const ast::Expression& bound : statement.bounds) {
    add_needs(bound);
  }
}

/// What a reduction over `row` reads comes from the training table.
void Needs::add_needs(const ast::Expression& expression) {
  if (expression.kind == ast::Expression::Kind::Reference) {
    const Symbol& symbol = model_.at(expression.name.text);
    add_need(symbol);
    for (std::size_t i = 0; i < symbol.dimensions.size(); ++i) {
      if (expression.label_for(i, symbol.dimensions.size()) == nullptr) {
        needed_.insert(symbol.dimensions[i]);
      }
    }
  }
  if (expression.kind == ast::Expression::Kind::IsLabel) {
    needed_.insert(expression.name.text);
  }
  if (!expression.is_reduction()) {
    for (const ast::Expression& operand : expression.operands) {
      add_needs(operand);
    }
  } else if (expression.operands[0].name.text != row_dimension) {
    add_needs(expression.operands[1]);
  }
}

void Needs::add_need(const Symbol& symbol) {
  if (symbol.is_derived()) {
    add_need(model_.at(symbol.source()));
  }
  needed_.insert(symbol.name());

  for (const ast::Transform& step : symbol.statement.transforms) {
    needed_.insert(step.factor.text);
  }
}

}  // namespace cenote
