#include "compiler/check/functions.h"

#include <algorithm>
#include <map>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"

namespace cenote {
namespace {

/// Checking and lowering recurse over a statement, so its size bounds the stack.
constexpr std::size_t most_parts_written_out = 4000;

class FunctionWriter {
 public:
  void add(const ast::Statement& function) {
    const std::string& name = function.name.text;
    if (name == "sum" || name == "mean" || std::ranges::count(law_names(), name) > 0 ||
        std::ranges::count(ast::kernel_names(), name) > 0) {
      throw messages::function_name_taken(function.name);
    }
    require_distinct(function.arguments);
    functions_.emplace(name, function);
  }

  void write_out(ast::Statement& statement) {
    parts_ = 0;
    change_expressions(statement, [&](ast::Expression& root) { root = written(root, {}); });
  }

 private:
  using Actuals = std::map<std::string, ast::Expression>;

  ast::Expression written(const ast::Expression& part, const Actuals& actuals) {
    using Kind = ast::Expression::Kind;
    if (part.kind == Kind::Reference && part.subscripts.empty() &&
        actuals.contains(part.name.text)) {
      const ast::Expression& actual = actuals.at(part.name.text);
      ast::for_each_part(actual, [&](const ast::Expression&) { count_part(); });
      return actual;
    }
    count_part();
    ast::Expression result{part.kind, part.name, part.number, part.subscripts};
    if (part.kind == Kind::Reference || part.kind == Kind::IsLabel) {
      rename(result.name.text, actuals);
    }
    for (ast::Name& subscript : result.subscripts) {
      if (!subscript.is_label) {
        rename(subscript.text, actuals);
        rename(subscript.lag, actuals);
      }
    }
    for (const ast::Expression& operand : part.operands) {
      result.operands.push_back(written(operand, actuals));
    }
    return part.kind == Kind::Call && functions_.contains(part.name.text) ? body_of(result)
                                                                          : result;
  }

  /// An argument that has subscripts in the body, or is one, needs a bare name in the call.
  static void rename(std::string& name, const Actuals& actuals) {
    const auto actual = actuals.find(name);
    if (actual == actuals.end()) {
      return;
    }
    if (actual->second.kind != ast::Expression::Kind::Reference ||
        !actual->second.subscripts.empty()) {
      throw messages::argument_needs_name(actual->second.name, name);
    }
    name = actual->second.name.text;
  }

  ast::Expression body_of(const ast::Expression& call) {
    const ast::Statement& function = functions_.at(call.name.text);
    if (std::ranges::count(open_calls_, call.name.text, &ast::Name::text) > 0) {
      throw messages::function_calls_itself(call.name);
    }
    std::vector<std::string> names(function.arguments.size());
    std::ranges::transform(function.arguments, names.begin(), &ast::Name::text);
    if (call.operands.size() != names.size()) {
      throw messages::wrong_argument_count(call, names);
    }
    Actuals actuals;
    for (std::size_t i = 0; i < names.size(); ++i) {
      actuals.emplace(names[i], call.operands[i]);
    }
    open_calls_.push_back(call.name);
    ast::Expression body = written(function.value, actuals);
    open_calls_.pop_back();
    return body;
  }

  void count_part() {
    if (!open_calls_.empty() && ++parts_ > most_parts_written_out) {
      throw messages::too_large_written_out(open_calls_[0], most_parts_written_out);
    }
  }

  std::map<std::string, ast::Statement> functions_;
  std::vector<ast::Name> open_calls_;
  std::size_t parts_ = 0;
};

}  // namespace

void change_expressions(ast::Statement& statement,
                        const std::function<void(ast::Expression&)>& change) {
  change(statement.value);
  std::ranges::for_each(statement.bounds, change);
  for (auto* clause : {&statement.censored_below, &statement.censored_above, &statement.weight,
                       &statement.kernel}) {
    if (clause->has_value()) {
      change(**clause);
    }
  }
  for (ast::Statement& side : statement.otherwise) {
    change_expressions(side, change);
  }
}

std::vector<ast::Statement> write_out_functions(std::vector<ast::Statement> statements) {
  FunctionWriter writer;
  const auto is_function = [](const ast::Statement& statement) {
    return statement.kind == ast::Statement::Kind::Function;
  };
  for (const ast::Statement& statement : statements) {
    if (is_function(statement)) {
      writer.add(statement);
    }
  }
  if (std::erase_if(statements, is_function) == 0) {
    return statements;
  }
  for (ast::Statement& statement : statements) {
    if (statement.is_variable()) {
      writer.write_out(statement);
    }
  }
  return statements;
}

}  // namespace cenote
