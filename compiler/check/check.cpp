#include "compiler/check/check.h"

#include <algorithm>

#include "compiler/check/functions.h"
#include "compiler/check/messages.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

/// Takes the statement out, if there is one.
Inference take_method(std::vector<ast::Statement>& statements) {
  const auto stated =
      std::ranges::find(statements, ast::Statement::Kind::Method, &ast::Statement::kind);
  if (stated == statements.end()) {
    return Inference::Nuts;
  }
  const ast::Name method = stated->labels[0];
  statements.erase(stated);
  const std::vector<std::string> known = split(option::inference.choices, '|');
  if (std::ranges::count(known, method.text) == 0) {
    throw UserError(method.span, "there is no method " + quote(method.text) + "; choose from " +
                                     quote_all(known));
  }
  return option::inference.read<Inference>(method.text);
}

}  // namespace

Model check(const std::vector<ast::Statement>& statements, const SourceSpan& start) {
  constexpr std::size_t most_statements = 5000;
  if (statements.size() > most_statements) {
    throw UserError(statements[most_statements].name.span,
                    "a model may have " + std::to_string(most_statements) +
                        " statements at most; subscripts say the same in few");
  }
  std::vector<ast::Statement> of_model = write_out_functions(statements);
  const Inference method = take_method(of_model);
  Model model = declare_symbols(of_model);
  model.method = method;
  mark_levels(model);
  check_expressions(model);
  check_random_statements(model);
  order_by_dependence(model);
  model.warnings = find_warnings(model);
  std::ranges::copy(find_label_switching(model), std::back_inserter(model.warnings));
  add_imputations(model);
  if (model.all(Symbol::Kind::Parameter).empty()) {
    throw messages::no_parameters(start);
  }
  for (const ast::Statement& statement : statements) {
    model.source += statement.text + "\n";
  }
  return model;
}

}  // namespace cenote
