#include "compiler/syntax/keywords.h"

#include <map>
#include <set>

#include <PoolParser.h>

namespace cenote::syntax {
namespace {

using Tokens = std::vector<std::unique_ptr<antlr4::Token>>;
using Type = pool_grammar::PoolParser;

/// Of a token, counted back from the last. Before the first there is a line end.
std::size_t type_before(const Tokens& kept, std::size_t back) {
  return kept.size() < back ? std::size_t{Type::NEWLINE} : kept[kept.size() - back]->getType();
}

/// Whether no name can follow. One can follow the `above` of `censored above`.
bool ends_in_operand(const Tokens& kept) {
  static const std::set<std::size_t> ends = {Type::NAME,     Type::NUMBER,    Type::STRING,
                                             Type::RPAREN,   Type::RBRACKET,  Type::ORDERED,
                                             Type::WEIGHTED, Type::INCREASING};
  return ends.contains(type_before(kept, 1)) && type_before(kept, 2) != Type::CENSORED &&
         type_before(kept, 2) != Type::CORRELATED;
}

std::size_t type_of_word(const std::string& word, const Tokens& kept, std::size_t next) {
  static const std::map<std::string, std::size_t> after_an_operand = {
      {"as", Type::AS},
      {"by", Type::BY},
      {"else", Type::ELSE},
      {"increasing", Type::INCREASING},
      {"optional", Type::OPTIONAL},
      {"ordered", Type::ORDERED},
      {"to", Type::TO},
      {"weighted", Type::WEIGHTED},
      {"within", Type::WITHIN}};
  if (ends_in_operand(kept) && after_an_operand.contains(word)) {
    return after_an_operand.at(word);
  }
  const bool is_first = type_before(kept, 1) == Type::NEWLINE;
  if (is_first && word == "function" && next == Type::NAME) {
    return Type::FUNCTION;
  }
  if (is_first && word == "method" && next == Type::NAME) {
    return Type::METHOD;
  }
  const bool is_stated = next == Type::TILDE || next == Type::ASSIGN || next == Type::LBRACKET;
  return is_first && word == "else" && !is_stated ? Type::ELSE : Type::NAME;
}

}  // namespace

Tokens with_contextual_keywords(Tokens tokens) {
  Tokens kept;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool is_last = i + 1 == tokens.size();
    std::size_t type = tokens[i]->getType();
    if (type == Type::NAME && !is_last) {
      type = type_of_word(tokens[i]->getText(), kept, tokens[i + 1]->getType());
      dynamic_cast<antlr4::WritableToken&>(*tokens[i]).setType(type);
    }
    while (type == Type::ELSE && !kept.empty() && kept.back()->getType() == Type::NEWLINE) {
      kept.pop_back();
    }
    if (type != Type::NEWLINE || type_before(kept, 1) != Type::ELSE || is_last) {
      kept.push_back(std::move(tokens[i]));
    }
  }
  return kept;
}

}  // namespace cenote::syntax
