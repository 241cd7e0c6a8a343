#include "compiler/check/model.h"

#include <algorithm>

#include "compiler/check/law.h"

namespace cenote {

bool Symbol::is_per_row() const {
  return std::ranges::find(dimensions, row_dimension) != dimensions.end();
}

std::vector<std::string> Symbol::written_dimensions() const {
  return is_correlation_matrix(statement) ? std::vector(2, dimensions[0]) : dimensions;
}

std::vector<std::string> Symbol::labels() const {
  std::vector<std::string> texts(statement.labels.size());
  std::ranges::transform(statement.labels, texts.begin(), &ast::Name::text);
  return texts;
}

const Symbol* Model::find(const std::string& name) const {
  return position_of_symbol.contains(name) ? &at(name) : nullptr;
}

std::vector<const Symbol*> Model::all(Symbol::Kind kind) const {
  std::vector<const Symbol*> found;
  for (const Symbol& symbol : symbols) {
    if (symbol.kind == kind) {
      found.push_back(&symbol);
    }
  }
  return found;
}

std::vector<std::string> Model::names(Symbol::Kind kind) const {
  std::vector<std::string> found;
  for (const Symbol* symbol : all(kind)) {
    found.push_back(symbol->name());
  }
  return found;
}

bool Model::reads_table() const {
  return std::ranges::any_of(symbols, [](const Symbol& symbol) {
    return symbol.is_column() || symbol.kind == Symbol::Kind::Factor;
  });
}

bool Model::is_factor(const std::string& name) const {
  const Symbol* symbol = find(name);
  return symbol != nullptr && symbol->kind == Symbol::Kind::Factor;
}

bool Model::is_response(const std::string& name) const {
  return std::ranges::any_of(
      likelihoods, [&](const ast::Statement& likelihood) { return likelihood.name.text == name; });
}

bool Model::reaches(const std::string& from, const std::string& to) const {
  if (from == to || (from == row_dimension && is_factor(to))) {
    return true;
  }
  return is_factor(from) && parent_towards(from, to) < at(from).statement.parents.size();
}

std::size_t Model::parent_towards(const std::string& from, const std::string& to) const {
  const std::vector<ast::Name>& parents = at(from).statement.parents;
  return std::ranges::find_if(parents,
                              [&](const ast::Name& parent) { return reaches(parent.text, to); }) -
         parents.begin();
}

std::optional<std::string> Model::resolve(const std::string& subscript,
                                          const std::vector<std::string>& scope) const {
  if (std::ranges::find(scope, subscript) != scope.end()) {
    return subscript;
  }
  for (std::size_t i = scope.size(); i-- > 0;) {
    if (reaches(scope[i], subscript)) {
      return scope[i];
    }
  }
  return std::nullopt;
}

}  // namespace cenote
