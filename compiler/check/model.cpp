#include "compiler/check/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "compiler/check/law.h"
#include "support/text.h"

namespace cenote {

bool Symbol::is_per_row() const {
  return std::ranges::find(dimensions, row_dimension) != dimensions.end();
}

std::vector<std::string> Symbol::written_dimensions() const {
  if (statement.subscripts.empty() || kind == Kind::Block) {
    return dimensions;
  }
  std::vector<std::string> written(statement.subscripts.size());
  std::ranges::transform(statement.subscripts, written.begin(), &ast::Name::text);
  return written;
}

std::string Symbol::label_dimension() const {
  const ast::Expression& law = statement.value;
  return kind == Kind::Parameter && law.is_law_of_labels() && law.bound_dimension() != nullptr
             ? law.bound_dimension()->name.text
             : "";
}

std::vector<double> codes_of_labels(const std::vector<std::string>& labels) {
  std::vector<double> codes;
  for (const std::string& label : labels) {
    if (const std::optional<double> number = parse_number(label)) {
      codes.push_back(*number);
    }
  }
  if (std::set(codes.begin(), codes.end()).size() < labels.size()) {
    codes.resize(labels.size());
    std::iota(codes.begin(), codes.end(), 0);
  }
  return codes;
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

bool Model::has_process() const { return std::ranges::any_of(symbols, &Symbol::is_process); }

bool Model::has_discrete_parameter() const {
  return std::ranges::any_of(all(Symbol::Kind::Parameter), [](const Symbol* parameter) {
    return Law(parameter->statement).distribution->is_discrete();
  });
}

const Symbol* Model::imputation_of(const std::string& column) const {
  const auto found = std::ranges::find(symbols, column, &Symbol::imputed_column);
  return found == symbols.end() ? nullptr : &*found;
}

std::string Model::dimension_of_value(const ast::Expression& expression) const {
  if (expression.kind == ast::Expression::Kind::Level) {
    return base_of(expression.name.text);
  }
  const Symbol* symbol =
      expression.kind == ast::Expression::Kind::Reference ? find(expression.name.text) : nullptr;
  return symbol != nullptr ? base_of(symbol->label_dimension()) : "";
}

std::string Model::base_of(const std::string& dimension) const {
  constexpr std::string_view suffix = "_2";
  const auto is_stated = [&](const std::string& name) {
    return std::ranges::any_of(symbols, [&](const Symbol& symbol) {
      return symbol.kind == Symbol::Kind::Block ? symbol.dimensions[1] == name
                                                : symbol.is_dimension() && symbol.name() == name;
    });
  };
  if (!dimension.ends_with(suffix) || find(dimension) != nullptr || is_stated(dimension)) {
    return dimension;
  }
  const std::string base = dimension.substr(0, dimension.size() - suffix.size());
  return is_stated(base) ? base : dimension;
}

bool Model::is_ordered(const std::string& dimension) const {
  const Symbol* symbol = find(base_of(dimension));
  return symbol != nullptr && (symbol->kind == Symbol::Kind::Dimension ||
                               symbol->statement.order != ast::Statement::Order::None);
}

bool Model::is_sequential() const {
  return std::ranges::any_of(symbols,
                             [](const Symbol& symbol) {
                               return symbol.cycle || symbol.has_cells() ||
                                      symbol.statement.is_increasing;
                             }) ||
         std::ranges::any_of(likelihoods, &ast::Statement::ends_in_flat);
}

std::vector<std::size_t> Model::lags_of(const ast::Name& subscript) const {
  constexpr double longest = 1e9;
  const Symbol* dim = find(subscript.lag);
  const bool is_dim = dim != nullptr && dim->kind == Symbol::Kind::Dimension;
  std::vector<std::size_t> lags;
  for (const std::string& label : is_dim ? dim->labels() : std::vector{subscript.lag}) {
    const double lag = parse_number(label).value_or(-1);
    if (lag < 0 || lag > longest || lag != std::floor(lag)) {
      return {};
    }
    lags.push_back(static_cast<std::size_t>(lag));
  }
  return lags;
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
