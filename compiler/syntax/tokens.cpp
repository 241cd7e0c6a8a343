#include "compiler/syntax/tokens.h"

#include <algorithm>
#include <map>
#include <optional>

#include <PoolParser.h>
#include <fmt/format.h>

#include "compiler/syntax/keywords.h"
#include "support/text.h"

namespace cenote::syntax {
namespace {

using antlr4::Token;
using Lexer = pool_grammar::PoolLexer;
using Word = pool_grammar::PoolParser;  // has the types of the contextual keywords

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
                           Lexer::WITH, Lexer::IN, Lexer::DIM, Lexer::CENSORED, Lexer::CORRELATED});
}

std::string unknown_character(const std::string& text) {
  static const std::map<std::string, std::string> advice = {
      {";", "a statement ends at the end of its line"},
      {"{", "Pool has no blocks or loops; write subscripts, as in theta[school]"},
      {"\"", "the closing quote is missing"},
      {"'", "a path stands in double quotes"},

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
      return "write factor setting, factor workload in family, or factor cell = version:machine";
    case Lexer::DIM:
      return "write dim k = intercept, slope, or dim k = 1 to 5";
    case Word::FUNCTION:
      return "write function amdahl(p, n) = 1 / (1 - p + p / n)";
    case Word::METHOD:
      return "write method variational, or method nuts";
    case Lexer::DATA:
      return "write data y, data y with log, data y with log optional, or data uranium[county]";
    case Lexer::COLUMNS:
      return "write columns x[option], or columns x[option] with minmax";
    case Lexer::CONST:
      return "write const scale = 0.5; for an expression, leave out 'const'";
    default:
      return "";
  }
}

/// How to write what may follow a distribution, if the line has the start of such a clause.
std::string_view clause_usage(const std::vector<const Token*>& line) {
  static const std::map<std::size_t, std::string_view> usages = {
      {Lexer::IN, "write y ~ normal(0, 1) in (0, inf), before any 'censored'"},
      {Lexer::CENSORED, "write y ~ lognormal(mu, sigma) censored above limit"},
      {Word::WEIGHTED, "write y ~ normal(mu, sigma) weighted by w, after bounds and censoring"},
      {Word::INCREASING, "write mu[k] ~ normal(0, 5) increasing, after any bounds"},
      {Lexer::CORRELATED,
       "write beta[group, k] ~ normal(mu[k], sd[k]) correlated by rho, "
       "or f[row] ~ normal(0, sd) correlated by rbf(x / length)"}};
  for (std::size_t i = line.size(); i-- > 1;) {
    if (usages.contains(line[i]->getType()) && line[i - 1]->getType() == Lexer::RPAREN) {
      return usages.at(line[i]->getType());
    }
  }
  return "";
}

/// For `log(s) ~ normal(0, 1)`, which would need a Jacobian. `first` is the statement's first
/// token.
std::optional<std::string> respell_transformed(antlr4::TokenStream& tokens, std::size_t first) {
  static const std::map<std::string, std::string> inverses = {
      {"log", "exp"}, {"exp", "log"}, {"logit", "inv_logit"}, {"log1p", "expm1"}};
  std::string name;
  std::string law;
  std::size_t i = first + 2;
  for (; !is_one_of(*tokens.get(i), {Lexer::RPAREN, Lexer::NEWLINE}); ++i) {
    name += tokens.get(i)->getText();
  }
  if (tokens.get(i)->getType() != Lexer::RPAREN || tokens.get(i + 1)->getType() != Lexer::TILDE) {
    return std::nullopt;
  }
  for (i += 2; tokens.get(i)->getType() != Lexer::NEWLINE; ++i) {
    law += tokens.get(i)->getText() + (tokens.get(i)->getType() == Lexer::COMMA ? " " : "");
  }
  const std::string function = tokens.get(first)->getText();
  if (function == "log" && law.starts_with("normal(")) {
    return fmt::format("write {} ~ log{}", name, law);
  }
  if (!inverses.contains(function)) {
    return "give the transformed value a name and a prior, and define the other from it";
  }
  return fmt::format("write {0}_{1} ~ {2}, and {1} = {3}({0}_{1})", function, name, law,
                     inverses.at(function));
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
  if (count(Lexer::LBRACKET) > count(Lexer::RBRACKET) && is_operator(bad)) {
    return "a subscript can only look back, by a whole number or a dim, as in x[t - 1]";
  }
  if (bad.getType() == Lexer::IN && count(Lexer::LPAREN) > count(Lexer::RPAREN)) {
    return "bounds apply to a whole distribution, and not to a part of a mixture";
  }
  if (bad.getType() == Lexer::PLUS && count(Lexer::CORRELATED) > 0) {
    return "kernels only multiply; for their sum, state two processes and add those";
  }
  if (const std::string_view usage = clause_usage(line); !usage.empty()) {
    return std::string(usage);
  }
  const Token& before = *line[line.size() - 2];
  if (count(Lexer::LBRACKET) > count(Lexer::RBRACKET)) {
    return R"(subscripts are names of dimensions or labels in quotes, as in beta["cctv", option])";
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
  return with_contextual_keywords(std::move(kept));
}

void report_unexpected(antlr4::TokenStream& tokens, std::size_t position, const Source& source) {
  std::vector<const Token*> line{tokens.get(position)};
  while (position > 0 && tokens.get(position - 1)->getType() != Lexer::NEWLINE) {
    line.push_back(tokens.get(--position));
  }
  std::ranges::reverse(line);

  const Token& bad = *line.back();
  const bool has_order = std::ranges::any_of(
      line, [](const Token* token) { return token->getType() == Word::ORDERED; });
  const std::string_view usage = has_order ? "write factor t ordered, factor commit ordered by "
                                             "date, or factor grade ordered as low, fair, high"
                                           : usage_of(*line[0]);
  if (!usage.empty() && line.size() == 2 &&
      (is_operator(bad) || bad.getType() == Lexer::LBRACKET)) {
    throw UserError(span_of(source, *line[0]),
                    fmt::format("'{}' is a keyword, and cannot be a name", line[0]->getText()));
  }
  if (line.size() == 2 && line[0]->getType() == Lexer::NAME && bad.getType() == Lexer::LPAREN) {
    if (const std::optional<std::string> spelling = respell_transformed(tokens, position)) {
      throw UserError(span_of(source, *line[0]),
                      "only a name can stand before '~'; " + printable(*spelling));
    }
  }
  const std::string problem = bad.getType() == Lexer::NEWLINE
                                  ? "the statement ends too soon"
                                  : quote(bad.getText()) + " cannot stand here";
  throw UserError(span_of(source, bad),
                  problem + "; " + (usage.empty() ? advice_for(line) : std::string(usage)));
}

}  // namespace cenote::syntax
