#include "compiler/syntax/parse_formula.h"

#include <map>

#include <FormulaLexer.h>
#include <FormulaParser.h>
#include <fmt/format.h>

#include "compiler/syntax/tokens.h"
#include "support/text.h"
#include "support/unicode.h"

namespace cenote::syntax {
namespace {

using antlr4::tree::ParseTree;
using formula_grammar::FormulaLexer;
using formula_grammar::FormulaParser;
using FormulaTokens = std::vector<antlr4::Token*>;

std::string advice_on_character(const std::string& text) {
  static const std::map<std::string, std::string> advice = {
      {"`", "a name needs a back quote at each end"},
      {"\"", "a label needs a quote at each end, and can hold no backslash"},
      {"'", "a label needs a quote at each end, and can hold no backslash"},
      {"$", "write the column's name alone"},
      {"&", "for both of two conditions, multiply them"},
      {"−", "write a minus as '-'"},
  };
  return advice.contains(text) ? advice.at(text)
                               : "a name with such a character stands in back quotes, as in `a#1`";
}

/// Parsing and expanding recurse over a formula, so its size bounds the stack.
void check_formula_tokens(const FormulaTokens& tokens, const Source& source) {
  constexpr std::size_t most_tokens = 2000;
  constexpr std::size_t deepest = 50;
  if (tokens.size() > most_tokens) {
    throw UserError(span_of(source, *tokens[most_tokens - 1]),
                    fmt::format("a formula may have {} names and signs at most", most_tokens));
  }
  FormulaTokens open;
  for (antlr4::Token* token : tokens) {
    const SourceSpan span = span_of(source, *token);
    if (token->getType() == FormulaLexer::UNKNOWN) {
      throw UserError(span, fmt::format("{} cannot stand here; {}", quote(token->getText()),
                                        advice_on_character(token->getText())));
    }
    if (token->getType() == FormulaLexer::LPAREN) {
      open.push_back(token);
    } else if (token->getType() == FormulaLexer::RPAREN) {
      if (open.empty()) {
        throw UserError(span, "this ')' closes nothing");
      }
      open.pop_back();
    }
    if (open.size() > deepest) {
      throw UserError(span, fmt::format("brackets nest more than {} deep", deepest));
    }
  }
  if (!open.empty()) {
    throw UserError(span_of(source, *open[0]), "this '(' is never closed");
  }
}

UserError unexpected_in_formula(const FormulaTokens& tokens, std::size_t position,
                                const Source& source) {
  const antlr4::Token& bad = *tokens[position];
  const SourceSpan span = span_of(source, bad);
  if (position == 0) {
    return {span, "a formula starts with its response, as in y ~ x + (1 | group)"};
  }
  const antlr4::Token& before = *tokens[position - 1];
  const auto is_operand = [](const antlr4::Token& token) {
    const std::size_t type = token.getType();
    return type == FormulaLexer::NAME || type == FormulaLexer::QUOTED_NAME ||
           type == FormulaLexer::NUMBER || type == FormulaLexer::STRING;
  };
  if (!is_operand(before) && before.getType() != FormulaLexer::RPAREN) {
    return {span_of(source, before),
            fmt::format("a name or a number must follow this '{}'", before.getText())};
  }
  if (is_operand(bad) || bad.getType() == FormulaLexer::LPAREN) {
    return {span, fmt::format("an operator is missing before {}; a name that has spaces or starts "
                              "with a digit stands in back quotes, as in `time (ms)`",
                              quote(bad.getText()))};
  }
  if (bad.getType() == FormulaLexer::TILDE || position + 1 == tokens.size()) {
    return {span, "a formula has one '~', after its response, as in y ~ x + (1 | group)"};
  }
  return {span, quote(bad.getText()) + " cannot stand here"};
}

class FormulaBuilder {
 public:
  explicit FormulaBuilder(Source source) : source_(std::move(source)) {}

  ast::Expression formula(FormulaParser::FormulaContext& context) const {
    return operation(context.TILDE(), {context.bars(0), context.bars(1)});
  }

 private:
  using Kind = ast::Expression::Kind;

  ast::Name name(ParseTree* tree) const {
    antlr4::Token& token = *dynamic_cast<antlr4::tree::TerminalNode&>(*tree).getSymbol();
    return {token.getType() == FormulaLexer::CARET ? "^" : token.getText(),
            span_of(source_, token)};
  }

  /// A table's names and labels are composed too.
  ast::Name between_quotes(ParseTree* tree) const {
    const ast::Name quoted = name(tree);
    return {composed(quoted.text.substr(1, quoted.text.size() - 2)), quoted.span};
  }

  ast::Expression operation(ParseTree* sign, const std::vector<ParseTree*>& operands) const {
    ast::Expression result{Kind::Operator, name(sign)};
    for (ParseTree* operand : operands) {
      result.operands.push_back(expression(operand));
    }
    return result;
  }

  ast::Expression atom(FormulaParser::AtomContext& context) const {
    if (context.NUMBER() != nullptr) {
      const ast::Name text = name(context.NUMBER());
      const std::optional<double> value = parse_number(text.text);
      if (!value) {
        throw UserError(text.span, "this number is beyond the range of a double");
      }
      return {Kind::Number, text, *value};
    }
    if (context.STRING() != nullptr) {
      return {Kind::Label, between_quotes(context.STRING())};
    }
    if (context.QUOTED_NAME() != nullptr) {
      return {Kind::Reference, between_quotes(context.QUOTED_NAME())};
    }
    if (context.bars() != nullptr) {
      return operation(context.LPAREN(), {context.bars()});
    }
    if (context.arguments() == nullptr) {
      return {Kind::Reference, name(context.NAME())};
    }
    ast::Expression call{Kind::Call, name(context.NAME())};
    for (ParseTree* argument : context.arguments()->argument()) {
      call.operands.push_back(expression(argument));
    }
    return call;
  }

  ast::Expression expression(ParseTree* tree) const {
    if (auto* leaf = dynamic_cast<FormulaParser::AtomContext*>(tree)) {
      return atom(*leaf);
    }
    const std::vector<ParseTree*>& children = tree->children;
    if (dynamic_cast<antlr4::tree::TerminalNode*>(children[0]) != nullptr) {
      return operation(children[0], {children[1]});
    }
    ast::Expression result = expression(children[0]);
    for (std::size_t i = 1; i < children.size(); i += 2) {
      ast::Expression combined = operation(children[i], {children[i + 1]});
      combined.operands.insert(combined.operands.begin(), std::move(result));
      result = std::move(combined);
    }
    return result;
  }

  Source source_;
};

/// Stops at the first error, with the parser at the token that it cannot take.
class StopAtFirstError : public antlr4::BailErrorStrategy {
 public:
  void reportError(antlr4::Parser* /*parser*/,
                   const antlr4::RecognitionException& /*error*/) override {}
};

}  // namespace
}  // namespace cenote::syntax

namespace cenote {

ast::Expression parse_formula(SourceFile source) {
  const std::scoped_lock lock(syntax::one_parser_at_a_time);
  const auto file = std::make_shared<const SourceFile>(std::move(source));
  if (length_of_text(file->text) < file->text.size()) {
    throw UserError(printable(file->name) + " is not UTF-8 text");
  }
  antlr4::ANTLRInputStream characters(file->text);
  formula_grammar::FormulaLexer lexer(&characters);
  antlr4::CommonTokenStream tokens(&lexer);
  tokens.fill();
  syntax::check_formula_tokens(tokens.getTokens(), file);
  formula_grammar::FormulaParser parser(&tokens);
  parser.removeErrorListeners();
  parser.setErrorHandler(std::make_shared<syntax::StopAtFirstError>());
  try {
    return syntax::FormulaBuilder(file).formula(*parser.formula());
  } catch (const antlr4::ParseCancellationException&) {
    throw syntax::unexpected_in_formula(tokens.getTokens(),
                                        parser.getCurrentToken()->getTokenIndex(), file);
  }
}

}  // namespace cenote
