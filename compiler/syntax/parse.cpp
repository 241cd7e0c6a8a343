#include "compiler/syntax/parse.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <PoolParser.h>
#include <fmt/format.h>

#include "compiler/syntax/tokens.h"
#include "support/text.h"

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

/// Between quotes, two quotes stand for one.
std::string unquoted(const std::string& token) {
  std::string text;
  for (std::size_t i = 1; i + 1 < token.size(); i += token[i] == '"' ? 2 : 1) {
    text += token[i];
  }
  return text;
}

/// Walks the contexts by hand, since the visitor's return type differs between ANTLR's versions.
class AstBuilder {
 public:
  explicit AstBuilder(syntax::Source source) : source_(std::move(source)) {}

  Statement statement(Parser::StatementContext* context) const {
    using Kind = Statement::Kind;
    if (auto* use = dynamic_cast<Parser::UseStatementContext*>(context)) {
      return {Kind::Use, name(use->NAME() != nullptr ? use->NAME() : use->STRING())};
    }
    if (auto* method = dynamic_cast<Parser::MethodStatementContext*>(context)) {
      return {
          .kind = Kind::Method, .name = name(method->METHOD()), .labels = {name(method->NAME())}};
    }
    if (auto* factor = dynamic_cast<Parser::FactorStatementContext*>(context)) {
      return factor_statement(*factor);
    }
    if (auto* dim = dynamic_cast<Parser::DimStatementContext*>(context)) {
      return {.kind = Kind::Dim, .name = name(dim->NAME()), .labels = labels(*dim)};
    }
    if (auto* function = dynamic_cast<Parser::FunctionStatementContext*>(context)) {
      const std::vector<ast::Name> all = names(function->NAME());
      return {.kind = Kind::Function,
              .name = all[0],
              .value = expression(function->expression()),
              .arguments = {all.begin() + 1, all.end()}};
    }
    if (auto* data = dynamic_cast<Parser::DataStatementContext*>(context)) {
      return {.kind = Kind::Data,
              .name = name(data->NAME()),
              .subscripts = names(data->subscripts()),
              .transforms = steps(data->transforms()),
              .column = column(data->STRING()),
              .is_optional = data->OPTIONAL() != nullptr};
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
    Statement result = side(variable, 0);
    if (variable.rightSide()->ELSE() != nullptr) {
      result.otherwise.push_back(side(variable, 1));
    }
    return result;
  }

 private:
  Statement side(Parser::VariableStatementContext& context, std::size_t which) const {
    Statement result{Statement::Kind::Definition, name(context.NAME()),
                     names(context.subscripts())};
    if (context.rightSide()->TILDE() != nullptr) {
      add_distribution(result, *context.rightSide()->law(which));
    } else {
      result.value = expression(context.rightSide()->expression(which));
    }
    return result;
  }

  std::vector<ast::Name> labels(Parser::DimStatementContext& context) const {
    constexpr double largest_label = 100'000;
    std::vector<ast::Name> all = names(context.label());
    if (context.TO() == nullptr) {
      return all;
    }
    const SourceSpan span = all[0].span;
    const double first = parse_number(all[0].text).value_or(-1);
    const double last = number(context.NUMBER()).number;
    if (first < 0 || last < first || last > largest_label || first != std::floor(first) ||
        last != std::floor(last)) {
      throw UserError(
          span,
          fmt::format("a range runs up through whole numbers from 0 to {}, as in dim k = 1 to 5",
                      largest_label));
    }
    all.clear();
    for (int label = static_cast<int>(first); label <= last; ++label) {
      all.push_back({std::to_string(label), span});
    }
    return all;
  }

  Statement factor_statement(Parser::FactorStatementContext& context) const {
    Statement factor{.kind = Statement::Kind::Factor,
                     .name = name(context.NAME()),
                     .is_optional = context.OPTIONAL() != nullptr};
    if (context.levels() != nullptr) {
      add_levels(factor, *context.levels());
    }
    if (context.order() != nullptr) {
      add_order(factor, *context.order());
    }
    return factor;
  }

  void add_levels(Statement& factor, Parser::LevelsContext& context) const {
    factor.column = column(context.STRING());
    if (context.combination() != nullptr) {
      factor.parents = names(context.combination()->NAME());
    } else if (context.within() != nullptr && context.within()->NAME() != nullptr) {
      factor.parents = {name(context.within()->NAME())};
    } else if (context.within() != nullptr) {
      factor.labels = names(context.within()->label());
    }
  }

  void add_order(Statement& factor, Parser::OrderContext& context) const {
    using Order = Statement::Order;
    const std::vector<ast::Name> given = names(context.label());
    factor.order = Order::ByLabel;
    if (context.BY() != nullptr) {
      factor.order = given[0].text == "row" && !given[0].is_label ? Order::ByRow : Order::ByColumn;
      factor.order_column = given[0];
    } else if (context.AS() != nullptr && !factor.labels.empty()) {
      throw UserError(given[0].span, "'ordered as' lists all the labels, so leave out 'in (...)'");
    } else if (context.AS() != nullptr) {
      factor.order = Order::AsListed;
      factor.labels = given;
    }
  }

  ast::Name column(TerminalNode* quoted) const {
    if (quoted == nullptr) {
      return {};
    }
    ast::Name found = name_or_label(quoted);
    if (found.text.empty()) {
      throw UserError(found.span, "a column's name cannot be empty");
    }
    return found;
  }

  void add_distribution(Statement& statement, Parser::LawContext& context) const {
    statement.kind = Statement::Kind::Random;
    statement.is_increasing = context.INCREASING() != nullptr;
    if (context.WEIGHTED() != nullptr) {
      statement.weight = expression(context.expression());
    }
    statement.value = call(context.call()->NAME(), context.call()->arguments());
    if (context.bounds() != nullptr) {
      for (Parser::ExpressionContext* bound : context.bounds()->expression()) {
        statement.bounds.push_back(with_infinity(expression(bound)));
      }
    }
    for (Parser::CensoringContext* censoring : context.censoring()) {
      const ast::Name side = name(censoring->NAME());
      auto& limit = side.text == "above" ? statement.censored_above : statement.censored_below;
      if (limit || (side.text != "above" && side.text != "below")) {
        throw UserError(
            side.span, "write 'censored above LIMIT' or 'censored below LIMIT', each once at most");
      }
      limit = expression(censoring->expression());
    }
    if (context.correlation() != nullptr) {
      add_correlation(statement, *context.correlation());
    }
  }

  void add_correlation(Statement& statement, Parser::CorrelationContext& context) const {
    if (const ast::Name by = name(context.NAME(0)); by.text != "by") {
      throw UserError(by.span, "write 'correlated by rho'");
    }
    Expression given = expression(context.product());
    statement.within = name(context.NAME(1));
    if (given.is_bare_name() && statement.within.text.empty()) {
      statement.correlation = given.name;
    } else {
      statement.kernel = std::move(given);
    }
  }

  /// Only as a bound is `inf` a number; elsewhere it is a name like any other.
  static Expression with_infinity(Expression bound) {
    const bool is_signed = bound.kind == Expression::Kind::Operator && bound.operands.size() == 1;
    Expression& size = is_signed ? bound.operands[0] : bound;
    if (size.kind == Expression::Kind::Reference && size.name.text == "inf" &&
        size.subscripts.empty()) {
      size = {Expression::Kind::Number, size.name, std::numeric_limits<double>::infinity()};
    }
    return bound;
  }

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

  /// Of a token, or of a rule that is one token. One in quotes is a label.
  ast::Name name_or_label(antlr4::tree::ParseTree* tree) const {
    const ast::Name found = name(tree->children.empty() ? tree : tree->children[0]);
    return found.text.starts_with('"') ? ast::Name{unquoted(found.text), found.span, true} : found;
  }

  template <typename Tree>
  std::vector<ast::Name> names(const std::vector<Tree*>& trees) const {
    std::vector<ast::Name> all(trees.size());
    std::ranges::transform(trees, all.begin(), [&](Tree* tree) { return name_or_label(tree); });
    return all;
  }

  std::vector<ast::Name> names(Parser::SubscriptsContext* context) const {
    std::vector<ast::Name> all;
    for (std::size_t i = 0; context != nullptr && i < context->subscript().size(); ++i) {
      Parser::SubscriptContext* subscript = context->subscript(i);
      ast::Name& found = all.emplace_back(name_or_label(subscript));
      found.is_label = subscript->NAME() == nullptr;
      found.is_variable = subscript->subscripts() != nullptr;
      found.lag = subscript->lag() != nullptr ? subscript->lag()->getText() : "";
    }
    return all;
  }

  Expression reference(TerminalNode* variable, Parser::SubscriptsContext* context) const {
    Expression result{Expression::Kind::Reference, name(variable), 0, names(context)};
    for (std::size_t i = 0; i < result.subscripts.size(); ++i) {
      if (result.subscripts[i].is_variable) {
        result.operands.push_back(
            reference(context->subscript(i)->NAME(), context->subscript(i)->subscripts()));
      }
    }
    return result;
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

  /// `workload == "cctv"` compares no numbers, and is a node of its own.
  static Expression with_label_compared(Expression binary) {
    const std::size_t side = binary.operands[0].kind == Expression::Kind::Label ? 0 : 1;
    const Expression& label = binary.operands[side];
    const Expression& other = binary.operands[1 - side];
    if ((binary.name.text != "==" && binary.name.text != "!=") ||
        label.kind != Expression::Kind::Label || other.kind != Expression::Kind::Reference) {
      return binary;
    }
    Expression is_label{Expression::Kind::IsLabel, other.name, 0, {label.name}};
    if (!other.subscripts.empty()) {
      is_label.operands.push_back(other);
    }
    const Expression one{Expression::Kind::Number, {"1", binary.name.span}, 1};
    return binary.name.text == "=="
               ? is_label
               : Expression{
                     Expression::Kind::Operator, {"-", binary.name.span}, 0, {}, {one, is_label}};
  }

  /// The children are operands with left-associative operators between them.
  Expression chain(const std::vector<antlr4::tree::ParseTree*>& children) const {
    Expression result = expression(children[0]);
    for (std::size_t i = 1; i < children.size(); i += 2) {
      Expression combined{Expression::Kind::Operator, name(children[i])};
      combined.operands.push_back(std::move(result));
      combined.operands.push_back(expression(children[i + 1]));
      result = with_label_compared(std::move(combined));
    }
    return result;
  }

  Expression atom(Parser::AtomContext& context) const {
    if (context.NUMBER() != nullptr) {
      return number(context.NUMBER());
    }
    if (context.STRING() != nullptr) {
      return {Expression::Kind::Label, name_or_label(context.STRING())};
    }
    if (context.expression() != nullptr) {
      return expression(context.expression());
    }
    if (context.arguments() != nullptr) {
      return call(context.NAME(), context.arguments());
    }
    return reference(context.NAME(), context.subscripts());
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
  const std::scoped_lock lock(syntax::one_parser_at_a_time);

  const auto file = std::make_shared<const SourceFile>(std::move(source));
  if (file->text.size() > longest_source) {
    throw UserError(fmt::format("{} is longer than a model may be, which is {}",
                                printable(file->name), as_size(longest_source)));
  }
  if (length_of_text(file->text) < file->text.size()) {
    throw UserError(printable(file->name) + " is not UTF-8 text");
  }
  antlr4::ANTLRInputStream characters(file->text + "\n");
  pool_grammar::PoolLexer lexer(&characters);
  antlr4::ListTokenSource kept(syntax::statement_tokens(lexer, file));
  antlr4::CommonTokenStream tokens(&kept);
  tokens.fill();  // an error's advice may look ahead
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
