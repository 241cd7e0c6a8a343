#include "compiler/check/check.h"

#include <algorithm>

#include "compiler/check/functions.h"
#include "compiler/check/messages.h"

namespace cenote {

Model check(const std::vector<ast::Statement>& statements, const SourceSpan& start) {
  constexpr std::size_t most_statements = 5000;
  if (statements.size() > most_statements) {
    throw UserError(statements[most_statements].name.span,
                    "a model may have " + std::to_string(most_statements) +
                        " statements at most; subscripts say the same in few");
  }
  Model model = declare_symbols(write_out_functions(statements));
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
