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
         std::ranges::any_of(statement.bounds, has_row_reduction) ||
         std::ranges::any_of(statement.otherwise, statement_reduces_over_rows);
}

}  // namespace

Needs::Needs(const Model& model, std::span<const ast::Statement> likelihoods) : model_(model) {
  for (const ast::Statement& likelihood : likelihoods) {
    add_needs(likelihood);
    const Symbol& response = model_.at(likelihood.name.text);
    for (const ast::Transform& step : response.statement.transforms) {
      needed_.insert(step.factor.text);
    }
    if (response.has_cells()) {
      add_limits(likelihood);  // later terms read it as it is recorded
      std::ranges::copy(response.written_dimensions(), std::inserter(needed_, needed_.end()));
    }
    reduces_over_rows_ = reduces_over_rows_ || statement_reduces_over_rows(likelihood);
  }
  add_needs_of_variables();
  reduces_over_rows_ =
      reduces_over_rows_ || std::ranges::any_of(model_.symbols, &Symbol::has_cells);
  for (const Symbol* factor : model_.all(Symbol::Kind::Factor)) {
    if (!factor->statement.is_combination() || !needed_.contains(factor->name())) {
      continue;
    }
    for (const ast::Name& part : factor->statement.parents) {
      needed_.insert(part.text);
    }
  }
}

/// A cycle may need more than one round.
void Needs::add_needs_of_variables() {
  std::size_t known = 0;
  do {
    known = needed_.size();
    for (std::size_t i = model_.evaluation_order.size(); i-- > 0;) {
      const Symbol& symbol = model_.at(model_.evaluation_order[i]);
      if (needed_.contains(symbol.name())) {
        add_needs(symbol.statement);
      }
      reduces_over_rows_ = reduces_over_rows_ || statement_reduces_over_rows(symbol.statement);
    }
  } while (known < needed_.size());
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
  for (const ast::Statement& side : statement.otherwise) {
    add_needs(side);
  }
}

/// What a reduction over `row` reads comes from the training table.
void Needs::add_needs(const ast::Expression& expression) {
  if (expression.kind == ast::Expression::Kind::Reference) {
    const Symbol& symbol = model_.at(expression.name.text);
    add_need(symbol);
    const std::vector<std::string> written = symbol.written_dimensions();
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (expression.label_for(i, written.size()) == nullptr) {
        needed_.insert(written[i]);
      }
    }
  }
  if (expression.kind == ast::Expression::Kind::IsLabel ||
      expression.kind == ast::Expression::Kind::Level) {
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
  // A response with subscripts is drawn wherever the fit lacks it.
  if (!symbol.has_cells() || !model_.is_response(symbol.name())) {
    needed_.insert(symbol.name());
  }
  for (const ast::Transform& step : symbol.statement.transforms) {
    needed_.insert(step.factor.text);
  }
}

}  // namespace cenote
