#include "cenote/compiler/syntax/tokens.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cenote/support/text.h"

namespace cenote::syntax {
namespace {

using antlr4::Token;
using Lexer = pool_grammar::PoolLexer;

// Parsing, checking and lowering recurse over a statement, so its size bounds the stack.
constexpr std::size_t deepest_brackets = 100;
constexpr std::size_t most_operators = 2000;

bool is_one_of(const Token& token, std::initializer_list<std::size_t> types) {
  return std::ranges::find(types, token.getType()) != types.end();
}

bool is_operator(const Token& token) {
  return is_one_of(token, {Lexer::PLUS, Lexer::MINUS, Lexer::STAR, Lexer::SLASH, Lexer::CARET,
                           Lexer::COMPARISON, Lexer::TILDE, Lexer::ASSIGN});
}

bool is_keyword(const Token& token) {
  return is_one_of(token, {Lexer::USE, Lexer::FACTOR, Lexer::DATA, Lexer::COLUMNS, Lexer::CONST,
                           Lexer::WITH, Lexer::IN});
}

std::string unknown_character(const std::string& text) {
  static const std::map<std::string, std::string> advice = {
      {";", "a statement ends at the end of its line"},
      {"{", "Pool has no blocks or loops; write subscripts, as in theta[school]"},
      {"\"", "the closing quote is missing"},
      {"'", "a path stands in double quotes"},
      {":", "combined factors, as in a:b, are not supported yet"},
      {"|", "write a distribution as y ~ normal(mu, sigma)"},
      {".", "names have letters, digits and '_' only"},
      {"−", "write a minus as '-'"},
      {"×", "write a product with '*'"},
  };
  const auto found = advice.find(text);
  return fmt::format("{} cannot stand here{}", quote(text),
                     found == advice.end() ? "" : "; " + found->second);
}

class Brackets {
 public:
  explicit Brackets(Source source) : source_(std::move(source)) {}

  bool any_open() const { return !open_.empty(); }

  void take(const Token& token) {
    if (is_one_of(token, {Lexer::LPAREN, Lexer::LBRACKET})) {
      open_.push_back(&token);
      if (open_.size() > deepest_brackets) {
        fail(token, fmt::format("brackets nest more than {} deep", deepest_brackets));
      }
    } else if (is_one_of(token, {Lexer::RPAREN, Lexer::RBRACKET})) {
      if (open_.empty()) {
        fail(token, fmt::format("this '{}' closes nothing", token.getText()));
      }
      if ((open_.back()->getType() == Lexer::LPAREN) != (token.getType() == Lexer::RPAREN)) {
        fail(*open_.back(), fmt::format("this '{}' is closed by '{}' on line {}",
                                        open_.back()->getText(), token.getText(), token.getLine()));
      }
      open_.pop_back();
    }
  }

  void finish() const {
    if (any_open()) {
      fail(*open_[0], fmt::format("this '{}' is never closed", open_[0]->getText()));
    }
  }

 private:
  [[noreturn]] void fail(const Token& token, std::string_view message) const {
    throw UserError(span_of(source_, token), message);
  }

  Source source_;
  std::vector<const Token*> open_;
};

std::string_view usage_of(const Token& first) {
  switch (first.getType()) {
    case Lexer::USE:
      return "write use partial_pooling, or use \"path.pool\"";
    case Lexer::FACTOR:
      return "write factor setting, or factor workload in family";
    case Lexer::DATA:
      return "write data y, data y with log, or data uranium[county]";
    case Lexer::COLUMNS:
      return "write columns x[option], or columns x[option] with minmax";
    case Lexer::CONST:
      return "write const scale = 0.5; for an expression, leave out 'const'";
    default:
      return "";
  }
}

/// What the language is to have, and a user may therefore try.
std::string unsupported_feature(const std::vector<const Token*>& line) {
  static const std::map<std::string, std::string> features = {
      {"in", "truncation is"},
      {"censored", "censoring is"},
      {"correlated", "correlated effects are"}};
  if (line[0]->getText() == "dim") {
    return "'dim' is";
  }
  if (line.back()->getType() == Lexer::STRING) {
    return "labels in quotes are";
  }
  const auto found = features.find(line.back()->getText());
  return found != features.end() && line[line.size() - 2]->getType() == Lexer::RPAREN
             ? found->second
             : "";
}

/// The likeliest mistake in a `~` or `=` statement whose tokens, up to the bad one, are these.
std::string advice_for(const std::vector<const Token*>& line) {
  const Token& bad = *line.back();
  const auto count = [&](std::size_t type) {
    return std::count_if(line.begin(), line.end() - 1,
                         [&](const Token* token) { return token->getType() == type; });
  };
  if (line.size() == 1) {
    return is_operator(bad) ? "to go on with a statement, end the line before with the operator"
                            : "a statement starts with a name";
  }
  if (const std::string feature = unsupported_feature(line); !feature.empty()) {
    return feature + " not supported yet";
  }
  const Token& before = *line[line.size() - 2];
  if (count(Lexer::LBRACKET) > count(Lexer::RBRACKET)) {
    return "subscripts are names of dimensions, as in beta[setting, option]";
  }
  if (count(Lexer::TILDE) + count(Lexer::ASSIGN) == 0) {
    return "write name ~ distribution(...), or name = expression" +
           did_you_mean(line[0]->getText(), {"data", "factor", "columns", "const", "use"});
  }
  if (bad.getType() == Lexer::TILDE || bad.getType() == Lexer::ASSIGN) {
    return "a statement has one '~' or '='; is the line before unfinished?";
  }
  if (count(Lexer::TILDE) > 0 && count(Lexer::LPAREN) == count(Lexer::RPAREN)) {
    return "after '~' stands one distribution, as in normal(0, 1) or flat(), and nothing more";
  }
  if (is_keyword(bad)) {
    return "it is a keyword, and cannot be a name";
  }
  if (before.getType() == Lexer::STAR && bad.getType() == Lexer::STAR) {
    return "write a power with '^'";
  }
  if (is_operator(before) || is_one_of(before, {Lexer::COMMA, Lexer::LPAREN})) {
    return fmt::format("a number or a name must follow '{}'", before.getText());
  }
  if (bad.getType() == Lexer::COMPARISON) {
    return "comparisons do not chain; multiply them instead";
  }
  return "is an operator or a comma missing before it?";
}

}  // namespace

SourceSpan span_of(const Source& source, const Token& token) {
  return {source, token.getLine(), token.getCharPositionInLine() + 1,
          token.getStopIndex() + 1 - token.getStartIndex()};
}

std::vector<std::unique_ptr<Token>> statement_tokens(Lexer& lexer, const Source& source) {
  std::vector<std::unique_ptr<Token>> kept;
  Brackets brackets(source);
  std::size_t operators = 0;
  for (std::unique_ptr<Token>& token : lexer.getAllTokens()) {
    if (token->getType() == Lexer::UNKNOWN) {
      throw UserError(span_of(source, *token), unknown_character(token->getText()));
    }
    if (is_operator(*token) && ++operators > most_operators) {
      throw UserError(span_of(source, *token),
                      fmt::format("a statement may have {} operators at most; split it, or use a "
                                  "block of columns",
                                  most_operators));
    }
    brackets.take(*token);
    if (token->getType() == Lexer::NEWLINE && !kept.empty()) {
      if (brackets.any_open() || is_operator(*kept.back()) ||
          kept.back()->getType() == Lexer::COMMA) {
        continue;
      }
      operators = 0;
    }
    kept.push_back(std::move(token));
  }
  brackets.finish();
  if (kept.back()->getType() != Lexer::NEWLINE) {
    throw UserError(span_of(source, *kept.back()),
                    fmt::format("something must follow this '{}'", kept.back()->getText()));
  }
  return kept;
}

void report_unexpected(antlr4::TokenStream& tokens, std::size_t position, const Source& source) {
  std::vector<const Token*> line{tokens.get(position)};
  while (position > 0 && tokens.get(position - 1)->getType() != Lexer::NEWLINE) {
    line.push_back(tokens.get(--position));
  }
  std::ranges::reverse(line);

  const Token& bad = *line.back();
  const std::string_view usage = usage_of(*line[0]);
  if (!usage.empty() && line.size() == 2 &&
      (is_operator(bad) || bad.getType() == Lexer::LBRACKET)) {
    throw UserError(span_of(source, *line[0]),
                    fmt::format("'{}' is a keyword, and cannot be a name", line[0]->getText()));
  }
  const std::string problem = bad.getType() == Lexer::NEWLINE
                                  ? "the statement ends too soon"
                                  : quote(bad.getText()) + " cannot stand here";
  throw UserError(span_of(source, bad),
                  problem + "; " + (usage.empty() ? advice_for(line) : std::string(usage)));
}

}  // namespace cenote::syntax
