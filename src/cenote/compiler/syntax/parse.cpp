#include "cenote/compiler/syntax/parse.h"

#include <mutex>

#include <PoolParser.h>

#include "cenote/compiler/syntax/tokens.h"
#include "cenote/support/text.h"

namespace cenote {
namespace {

using antlr4::tree::TerminalNode;
using ast::Expression;
using ast::Statement;
using Parser = pool_grammar::PoolParser;

/// Stops at the first error, where ANTLR would guess and go on.
class FirstErrorStrategy : public antlr4::DefaultErrorStrategy {
 public:
  explicit FirstErrorStrategy(syntax::Source source) : source_(std::move(source)) {}

  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& error) override {
    fail(*parser, *error.getOffendingToken());
  }
  antlr4::Token* recoverInline(antlr4::Parser* parser) override {
    fail(*parser, *parser->getCurrentToken());
  }
  void sync(antlr4::Parser* /*parser*/) override {}

 private:
  [[noreturn]] void fail(antlr4::Parser& parser, const antlr4::Token& token) const {
    syntax::report_unexpected(*parser.getTokenStream(), token.getTokenIndex(), source_);
  }

  syntax::Source source_;
};

/// Walks the contexts by hand, since the visitor's return type differs between ANTLR's versions.
class AstBuilder {
 public:
  explicit AstBuilder(syntax::Source source) : source_(std::move(source)) {}

  Statement statement(Parser::StatementContext* context) const {
    using Kind = Statement::Kind;
    if (auto* use = dynamic_cast<Parser::UseStatementContext*>(context)) {
      return {Kind::Use, name(use->NAME() != nullptr ? use->NAME() : use->STRING())};
    }
    if (auto* factor = dynamic_cast<Parser::FactorStatementContext*>(context)) {
      return {.kind = Kind::Factor, .name = name(factor->NAME(0)), .parent = name(factor->NAME(1))};
    }
    if (auto* data = dynamic_cast<Parser::DataStatementContext*>(context)) {
      return {Kind::Data, name(data->NAME()), names(data->subscripts()), steps(data->transforms())};
    }
    if (auto* block = dynamic_cast<Parser::ColumnsStatementContext*>(context)) {
      return columns(*block);
    }
    if (auto* constant = dynamic_cast<Parser::ConstStatementContext*>(context)) {
      Expression value = number(constant->NUMBER());
      value.number *= constant->MINUS() != nullptr ? -1 : 1;
      return {.kind = Kind::Const, .name = name(constant->NAME()), .value = value};
    }
    auto& variable = dynamic_cast<Parser::VariableStatementContext&>(*context);
    Parser::CallContext* random = variable.rightSide()->call();
    return {.kind = random != nullptr ? Kind::Random : Kind::Definition,
            .name = name(variable.NAME()),
            .subscripts = names(variable.subscripts()),
            .value = random != nullptr ? call(random->NAME(), random->arguments())
                                       : expression(variable.rightSide()->expression())};
  }

 private:
  Statement columns(Parser::ColumnsStatementContext& context) const {
    Statement block{Statement::Kind::Columns, name(context.NAME()), names(context.subscripts())};
    Parser::OriginContext* origin = context.origin();
    if (origin != nullptr && origin->call() != nullptr) {
      block.value = call(origin->call()->NAME(), origin->call()->arguments());
    } else if (origin != nullptr) {
      block.transforms = steps(origin->transforms());
    }
    return block;
  }

  ast::Name name(antlr4::tree::ParseTree* tree) const {
    auto* terminal = dynamic_cast<TerminalNode*>(tree);
    if (terminal == nullptr) {
      return {};
    }
    return {terminal->getText(), syntax::span_of(source_, *terminal->getSymbol())};
  }

  std::vector<ast::Name> names(Parser::SubscriptsContext* context) const {
    std::vector<ast::Name> all;
    if (context != nullptr) {
      for (TerminalNode* subscript : context->NAME()) {
        all.push_back(name(subscript));
      }
    }
    return all;
  }

  std::vector<ast::Transform> steps(Parser::TransformsContext* context) const {
    std::vector<ast::Transform> all;
    if (context != nullptr) {
      for (Parser::TransformContext* step : context->transform()) {
        all.push_back({name(step->NAME(0)), name(step->NAME(1))});
      }
    }
    return all;
  }

  Expression number(TerminalNode* terminal) const {
    const ast::Name text = name(terminal);
    const std::optional<double> value = parse_number(text.text);
    if (!value) {
      throw UserError(text.span, "this number is beyond the range of a double");
    }
    return {Expression::Kind::Number, text, *value};
  }

  Expression call(TerminalNode* callee, Parser::ArgumentsContext* arguments) const {
    Expression result{Expression::Kind::Call, name(callee)};
    for (Parser::ExpressionContext* argument : arguments->expression()) {
      result.operands.push_back(expression(argument));
    }
    return result;
  }

  /// The children are operands with left-associative operators between them.
  Expression chain(const std::vector<antlr4::tree::ParseTree*>& children) const {
    Expression result = expression(children[0]);
    for (std::size_t i = 1; i < children.size(); i += 2) {
      Expression combined{Expression::Kind::Operator, name(children[i])};
      combined.operands.push_back(std::move(result));
      combined.operands.push_back(expression(children[i + 1]));
      result = std::move(combined);
    }
    return result;
  }

  Expression atom(Parser::AtomContext& context) const {
    if (context.NUMBER() != nullptr) {
      return number(context.NUMBER());
    }
    if (context.STRING() != nullptr) {
      const ast::Name quoted = name(context.STRING());
      return {Expression::Kind::Label,
              {quoted.text.substr(1, quoted.text.size() - 2), quoted.span}};
    }
    if (context.expression() != nullptr) {
      return expression(context.expression());
    }
    if (context.arguments() != nullptr) {
      return call(context.NAME(), context.arguments());
    }
    return {Expression::Kind::Reference, name(context.NAME()), 0, names(context.subscripts())};
  }

  Expression expression(antlr4::tree::ParseTree* tree) const {
    if (auto* leaf = dynamic_cast<Parser::AtomContext*>(tree)) {
      return atom(*leaf);
    }
    if (dynamic_cast<TerminalNode*>(tree->children[0]) == nullptr) {
      return chain(tree->children);
    }
    Expression sign{Expression::Kind::Operator, name(tree->children[0])};
    sign.operands.push_back(expression(tree->children[1]));
    return sign;
  }

  syntax::Source source_;
};

}  // namespace

std::vector<Statement> parse(SourceFile source) {
  // ANTLR's prediction caches are shared by all parsers, and 4.9 does not guard them fully.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);

  const auto file = std::make_shared<const SourceFile>(std::move(source));
  if (first_line_not_text(file->text)) {
    throw UserError(printable(file->name) + " is not UTF-8 text");
  }
  antlr4::ANTLRInputStream characters(file->text + "\n");
  pool_grammar::PoolLexer lexer(&characters);
  antlr4::ListTokenSource kept(syntax::statement_tokens(lexer, file));
  antlr4::CommonTokenStream tokens(&kept);
  Parser parser(&tokens);
  parser.removeErrorListeners();
  parser.setErrorHandler(std::make_shared<FirstErrorStrategy>(file));

  std::vector<Statement> statements;
  for (Parser::StatementContext* context : parser.program()->statement()) {
    statements.push_back(AstBuilder(file).statement(context));
    statements.back().text = characters.getText(antlr4::misc::Interval(
        context->getStart()->getStartIndex(), context->getStop()->getStopIndex()));
  }
  return statements;
}

}  // namespace cenote
