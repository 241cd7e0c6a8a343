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

bool follows_training_rows(const Symbol& symbol) {
  return symbol.has_cells() || !symbol.imputed_column.empty();
}

bool is_process_over_rows(const Symbol& symbol) {
  return symbol.is_process() && symbol.is_per_row();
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
  reads_all_training_rows_ =
      reduces_over_rows_ || std::ranges::any_of(model_.symbols, follows_training_rows);
  reduces_over_rows_ =
      reads_all_training_rows_ || std::ranges::any_of(model_.symbols, is_process_over_rows);
  for (const Symbol* factor : model_.all(Symbol::Kind::Factor)) {
    if (!factor->statement.is_combination() || !needed_.contains(factor->name())) {
      continue;
    }
    for (const ast::Name& part : factor->statement.parents) {
      needed_.insert(part.text);
    }
  }
}

std::vector<std::string> Needs::response_factors() const {
  std::vector<std::string> names = model_.names(Symbol::Kind::Factor);
  std::erase_if(names, [&](const std::string& name) { return !model_.is_response(name); });
  return names;
}

/// A cycle may need more than one round.
void Needs::add_needs_of_variables() {
  std::size_t known = 0;
  do {
    known = needed_.size();
    for (std::size_t i = model_.evaluation_order.size(); i-- > 0;) {
      const Symbol& symbol = model_.at(model_.evaluation_order[i]);
      if (needed_.contains(symbol.name())) {
        // A response's label is needed only where it is looked up from the row.
        among_labels_ = response_factors();
        std::erase_if(among_labels_, [&](const std::string& factor) {
          return symbol.is_per_row() && std::ranges::count(symbol.dimensions, factor) == 0;
        });
        add_needs(symbol.statement);
        among_labels_.clear();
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
  if (statement.kernel) {
    add_needs(*statement.kernel);
    needed_.insert(statement.within.text);
  }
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
      const std::size_t unsaid = written.size() - expression.subscripts.size();
      const bool is_by_variable = i >= unsaid && expression.subscripts[i - unsaid].is_variable;
      if (expression.label_for(i, written.size()) == nullptr && !is_by_variable) {
        add_dimension(written[i]);
      }
    }
  }
  if ((expression.kind == ast::Expression::Kind::IsLabel && expression.operands.empty()) ||
      expression.kind == ast::Expression::Kind::Level) {
    add_dimension(expression.name.text);
  }
  const ast::Expression* bound = expression.bound_dimension();
  if (expression.is_reduction() && bound->name.text == row_dimension) {
    return;
  }
  for (const ast::Expression& operand : expression.operands) {
    const bool is_among_labels =
        bound != nullptr &&
        (expression.is_law_of_labels() || model_.is_response(bound->name.text)) &&
        &operand == &expression.operands.back();
    if (is_among_labels) {
      among_labels_.push_back(bound->name.text);
    }
    if (&operand != bound) {
      add_needs(operand);
    }
    among_labels_.resize(among_labels_.size() - (is_among_labels ? 1 : 0));
  }
}

void Needs::add_dimension(const std::string& name) {
  if (std::ranges::count(among_labels_, name) == 0) {
    needed_.insert(name);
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
