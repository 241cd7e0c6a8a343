#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"

namespace cenote {
namespace {

using ast::Statement;

Symbol symbol_of(const Statement& statement, bool is_response) {
  std::vector<std::string> dimensions;
  dimensions.reserve(statement.subscripts.size() + 1);
  for (const ast::Name& subscript : statement.subscripts) {
    const bool is_second = std::ranges::count(dimensions, subscript.text) > 0;
    dimensions.push_back(subscript.text + (is_second ? "_2" : ""));
  }
  switch (statement.kind) {
    case Statement::Kind::Factor:
      if (is_response) {
        dimensions = {row_dimension};
      }
      return {Symbol::Kind::Factor, statement, dimensions};
    case Statement::Kind::Dim:
      return {Symbol::Kind::Dimension, statement};
    case Statement::Kind::Const:
      return {Symbol::Kind::Constant, statement};
    case Statement::Kind::Random:
      if (is_correlation_matrix(statement) &&
          (dimensions.size() != 2 || statement.subscripts[1].text != dimensions[0] ||
           dimensions[0] == row_dimension)) {
        throw messages::malformed_structure(statement.value.name, true);
      }
      return {Symbol::Kind::Parameter, statement, dimensions};
    case Statement::Kind::Definition:
      return {Symbol::Kind::Definition, statement, dimensions};
    case Statement::Kind::Data:
      if (dimensions.size() != 1 || is_response) {
        dimensions = {row_dimension};
      }
      return {Symbol::Kind::Data, statement, dimensions};
    case Statement::Kind::Columns:
      dimensions.insert(dimensions.begin(), row_dimension);
      return {Symbol::Kind::Block, statement, dimensions};
    case Statement::Kind::Use:
    case Statement::Kind::Function:
    case Statement::Kind::Method:
      break;
  }
  throw InternalError("imports, functions and the method are taken out before checking");
}

/// Variables and dimensions share one namespace.
void check_names(const Model& model) {
  const std::set<std::string> reserved = {row_dimension, "chain",   "draw",
                                          "sample",      "summary", "variable"};
  std::map<std::string, const ast::Name*> taken;
  const auto take = [&](const ast::Name& name) {
    if (reserved.contains(name.text)) {
      throw messages::reserved_name(name);
    }
    constexpr std::size_t longest = 200;  // netCDF's limit, less room for a suffix
    if (name.text.size() > longest) {
      throw messages::name_too_long(name, longest);
    }
    constexpr std::string_view suffix = "_index";
    if (name.text.ends_with(suffix)) {
      const std::string factor = name.text.substr(0, name.text.size() - suffix.size());
      if (model.is_factor(factor)) {
        throw messages::taken_by_factor_column(name, factor);
      }
    }
    const auto [first, is_new] = taken.emplace(name.text, &name);
    if (!is_new) {
      throw messages::stated_twice(name, *first->second);
    }
  };
  for (const Symbol& symbol : model.symbols) {
    take(symbol.statement.name);
    if (symbol.kind == Symbol::Kind::Block) {
      take(symbol.statement.subscripts[0]);
    }
  }
  for (const Symbol& symbol : model.symbols) {
    for (std::size_t i = 0; symbol.statement.is_variable() && i < symbol.dimensions.size(); ++i) {
      const std::string& dimension = symbol.dimensions[i];
      if (dimension != symbol.statement.subscripts[i].text && taken.contains(dimension)) {
        throw messages::taken_by_matrix(*taken.at(dimension), symbol.name());
      }
    }
  }
}

void require_factor(const Model& model, const ast::Name& name) {
  if (!model.is_factor(name.text)) {
    throw messages::not_a_factor(name, model.names(Symbol::Kind::Factor));
  }
}

void check_parents(const Model& model, const Symbol& factor) {
  require_distinct(factor.statement.parents);
  if (factor.statement.is_combination() &&
      (factor.statement.is_optional || factor.statement.order != Statement::Order::None)) {
    throw messages::combination_has_no_column(factor.statement.name);
  }
  for (const ast::Name& parent : factor.statement.parents) {
    require_factor(model, parent);
    if (model.at(parent.text).statement.is_combination()) {
      throw messages::combination_as_parent(parent);
    }
    if (model.is_response(parent.text) || model.is_response(factor.name())) {
      throw messages::response_has_parent(parent);
    }
  }
  std::set<std::string> seen{factor.name()};
  for (const Statement* child = &factor.statement; child->is_nested();
       child = &model.at(child->parents[0].text).statement) {
    require_factor(model, child->parents[0]);
    if (!seen.insert(child->parents[0].text).second) {
      throw messages::nested_in_itself(child->parents[0]);
    }
  }
}

void check_transform(const Model& model, const Symbol& column, const ast::Transform& transform) {
  const std::vector<std::string> known = {"log",    "center", "standardize",
                                          "minmax", "maxabs", "drop_redundant"};
  const std::string& name = transform.name.text;
  if (std::ranges::find(known, name) == known.end()) {
    throw messages::unknown_transform(transform.name, known);
  }
  if (name == "drop_redundant" && column.kind != Symbol::Kind::Block) {
    throw messages::transform_needs_block(transform.name);
  }
  if (transform.factor.text.empty()) {
    return;
  }
  if (name == "log" || name == "drop_redundant") {
    throw messages::transform_takes_no_factor(transform);
  }
  require_factor(model, transform.factor);
  if (!model.reaches(column.dimensions[0], transform.factor.text)) {
    throw messages::transform_factor_too_fine(transform.factor, column);
  }
}

/// After the block stand a degree, or terms in quotes.
bool has_degree_or_terms(const ast::Expression& call) {
  if (call.operands.size() < 2) {
    return false;
  }
  const ast::Expression& last = call.operands.back();
  if (call.operands.size() == 2 && last.kind == ast::Expression::Kind::Number) {
    return last.number >= 1 && last.number == std::floor(last.number);
  }
  return std::all_of(
      call.operands.begin() + 1, call.operands.end(),
      [](const ast::Expression& term) { return term.kind == ast::Expression::Kind::Label; });
}

void check_basis(const Model& model, const ast::Expression& call) {
  constexpr double most_columns = 100;
  const bool is_spline = call.name.text == "spline";
  const double least = is_spline ? 2 : 0;
  const double count = call.operands.size() == 2 ? call.operands[1].as_number().value_or(-1) : -1;
  if (count < least || count > most_columns || count != std::floor(count)) {
    throw messages::malformed_basis(call.name, least, most_columns);
  }
  const ast::Expression& argument = call.operands[0];
  const Symbol* source = argument.is_bare_name() ? model.find(argument.name.text) : nullptr;
  if (is_spline &&
      (source == nullptr || source->kind != Symbol::Kind::Data || !source->is_per_row() ||
       source->may_have_gaps() || model.is_response(source->name()))) {
    throw messages::spline_needs_column(argument.name);
  }
}

void check_derivation(const Model& model, const ast::Expression& call) {
  if (call.name.text == "spline") {
    check_basis(model, call);
    return;
  }
  if (call.name.text == "steps") {
    check_basis(model, call);
  } else if (call.name.text == "parities") {
    if (!has_degree_or_terms(call)) {
      throw messages::malformed_parities(call.name);
    }
  } else if (call.name.text != "pairs") {
    throw messages::unknown_derivation(call.name);
  } else if (call.operands.size() != 1) {
    throw messages::wrong_argument_count(call, {"block"});
  }
  const ast::Expression& argument = call.operands[0];
  const Symbol* source = argument.is_bare_name() ? model.find(argument.name.text) : nullptr;
  if (source == nullptr || source->kind != Symbol::Kind::Block || source->is_derived()) {
    throw messages::derivation_needs_block(argument.name);
  }
}

void check_column(const Model& model, const Symbol& column) {
  const Statement& statement = column.statement;
  if (column.kind == Symbol::Kind::Block && statement.subscripts.size() > 1) {
    throw messages::one_subscript_only(statement.subscripts[1], statement);
  }
  if (column.is_derived()) {
    check_derivation(model, statement.value);
  }
  if (column.kind == Symbol::Kind::Data) {
    require_distinct(statement.subscripts);
    for (const ast::Name& subscript : statement.subscripts) {
      require_factor(model, subscript);
    }
    if (column.may_have_gaps() && !column.is_per_row()) {
      throw messages::optional_by_level(statement.name);
    }
  }
  for (const ast::Transform& transform : statement.transforms) {
    check_transform(model, column, transform);
  }
}

void check_left_side(const Model& model, const Statement& statement) {
  std::map<std::string, int> seen;
  for (const ast::Name& subscript : statement.subscripts) {
    require_dimension(model, subscript);
    if (++seen[subscript.text] > (subscript.text == row_dimension ? 1 : 2)) {
      throw messages::repeated_dimension(subscript);
    }
  }
}

void check_response(const Model& model, const Statement& likelihood) {
  const Symbol& column = model.at(likelihood.name.text);
  if (likelihood.kind == Statement::Kind::Definition) {
    throw messages::column_defined(likelihood.name);
  }
  if (column.kind == Symbol::Kind::Block || !column.is_per_row()) {
    throw messages::response_not_per_row(likelihood.name);
  }
  const std::vector<ast::Name>& written = likelihood.subscripts;
  if (!written.empty() &&
      !std::ranges::equal(written, column.written_dimensions(), {}, &ast::Name::text)) {
    throw messages::response_subscripted(written[0], column);
  }
}

void require_plain_name(const ast::Name& subscript) {
  if (subscript.is_label) {
    throw messages::label_on_the_left(subscript);
  }
  if (subscript.is_variable) {
    throw messages::variable_on_the_left(subscript);
  }
  if (!subscript.lag.empty()) {
    throw messages::lag_on_the_left(subscript);
  }
}

/// `data y[row]` is `data y`.
Statement without_plain_row(Statement statement) {
  if (statement.kind == Statement::Kind::Data && statement.subscripts.size() == 1 &&
      statement.subscripts[0].text == row_dimension) {
    statement.subscripts.clear();
  }
  return statement;
}

}  // namespace

void require_distinct(const std::vector<ast::Name>& names) {
  std::map<std::string, const ast::Name*> seen;
  for (const ast::Name& name : names) {
    if (const auto [first, is_new] = seen.emplace(name.text, &name); !is_new) {
      throw messages::stated_twice(name, *first->second);
    }
  }
}

std::vector<std::string> dimension_names(const Model& model) {
  std::vector<std::string> names = model.names(Symbol::Kind::Factor);
  std::ranges::copy(model.names(Symbol::Kind::Dimension), std::back_inserter(names));
  for (const Symbol* block : model.all(Symbol::Kind::Block)) {
    names.push_back(block->dimensions[1]);
  }
  names.emplace_back(row_dimension);
  return names;
}

void require_dimension(const Model& model, const ast::Name& name) {
  if (model.is_factor(name.text)) {
    return;
  }
  if (name.text == row_dimension && !model.reads_table()) {
    throw messages::no_rows(name);
  }
  const std::vector<std::string> known = dimension_names(model);
  if (std::ranges::find(known, name.text) == known.end()) {
    throw messages::unknown_dimension(name, known);
  }
}

Model declare_symbols(const std::vector<Statement>& statements) {
  std::set<std::string> columns;
  std::set<std::string> variables;
  std::set<std::string> with_labels;
  for (const Statement& statement : statements) {
    require_distinct(statement.labels);
    std::ranges::for_each(statement.subscripts, require_plain_name);
    if (statement.is_variable()) {
      variables.insert(statement.name.text);
    }
    if (statement.kind == Statement::Kind::Random && statement.value.is_law_of_labels()) {
      with_labels.insert(statement.name.text);
    }
    if (statement.is_column()) {
      columns.insert(statement.name.text);
    }
  }
  for (const Statement& statement : statements) {
    if (statement.kind == Statement::Kind::Factor && with_labels.contains(statement.name.text)) {
      columns.insert(statement.name.text);
    }
  }
  Model model;
  for (const Statement& statement : statements) {
    if (statement.is_variable() && columns.contains(statement.name.text)) {
      model.likelihoods.push_back(statement);
    } else {
      model.position_of_symbol.emplace(statement.name.text, model.symbols.size());
      model.symbols.push_back(
          symbol_of(without_plain_row(statement), variables.contains(statement.name.text)));
    }
  }
  check_names(model);
  for (const Symbol* factor : model.all(Symbol::Kind::Factor)) {
    check_parents(model, *factor);
  }
  for (const Symbol& symbol : model.symbols) {
    if (symbol.is_column()) {
      check_column(model, symbol);
    }
    if (symbol.statement.is_variable()) {
      check_left_side(model, symbol.statement);
    }
  }
  for (const Statement& likelihood : model.likelihoods) {
    check_response(model, likelihood);
  }
  return model;
}

}  // namespace cenote
