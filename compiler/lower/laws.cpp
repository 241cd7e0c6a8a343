#include "compiler/lower/laws.h"

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "compiler/ir/build.h"

namespace cenote::lowering {

namespace {

/// Each label of a response has code of its own.
constexpr std::size_t most_labels_of_a_response = 100;
constexpr std::size_t most_labels_of_a_parameter = 10'000;

}  // namespace

ir::Side Laws::lower(const ast::Statement& side, const std::vector<std::string>& scope,
                     ir::Expr holds) {
  if (side.value.is_law_of_labels()) {
    return lower_labels(side, scope, holds);
  }
  const Law law(side);
  const ir::Distribution& distribution = *law.distribution;
  ir::Exprs arguments;
  for (std::size_t i = 0; i < law.arguments.size(); ++i) {
    const ir::Expr argument = arguments.emplace_back(expressions_.lower(*law.arguments[i], scope));
    const SourceSpan& span = law.arguments[i]->name.span;
    require(span, contains(distribution.arguments[i].range, argument), argument,
            distribution.requirement(i), holds);
    if (i > 0 && distribution.arguments[i - 1].role == ir::Role::LowerBound &&
        distribution.arguments[i].role == ir::Role::UpperBound) {
      require(span,
              distribution.is_discrete() ? less_equal(arguments[i - 1], argument)
                                         : less(arguments[i - 1], argument),
              argument, distribution.describe_argument(i) + " must be above the lower", holds);
    }
  }
  return {&distribution, arguments, holds};
}

ir::Side Laws::lower_labels(const ast::Statement& side, std::vector<std::string> scope,
                            ir::Expr holds) {
  const ast::Expression& call = side.value;
  const ir::LabelsBy by = labels_by(call);
  const bool is_response = model_.is_factor(side.name.text);
  const std::string& bound = call.bound_dimension()->name.text;
  const std::vector<double> outcomes = expressions_.codes_of(is_response ? side.name.text : bound);
  const std::size_t most = is_response ? most_labels_of_a_response : most_labels_of_a_parameter;
  if (outcomes.empty() || outcomes.size() > most) {
    throw UserError(call.name.span, fmt::format("'{}' may have from 1 to {} labels, and has {}",
                                                side.name.text, most, outcomes.size()));
  }
  if (by == ir::LabelsBy::CutPoints) {
    const ir::Exprs arguments = lower_cuts(call, scope, holds);
    if (arguments.size() != outcomes.size()) {
      throw UserError(
          call.bound_dimension()->name.span,
          fmt::format("'{}' has {} labels, so {} needs {}, one for each cut between two; it has {}",
                      side.name.text, outcomes.size(), bound, outcomes.size() - 1,
                      arguments.size() - 1));
    }
    return {&of_labels(by, outcomes), arguments, holds};
  }
  scope.push_back(bound);
  const ir::Expr weights = expressions_.lower(call.operands[1], scope);
  ir::Side result{&of_labels(by, outcomes), {}, holds};
  if (is_response) {
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      result.arguments.push_back(at_from_leaves(weights, expressions_.axis_of(bound), i));
    }
  } else {
    const ir::IndexMap choice = expressions_.choice_among(bound);
    result = {&along_labels(by, outcomes, choice.source), {gather(weights, {choice})}, holds};
  }
  for (const ir::Expr weight : result.arguments) {
    require(call.operands[1].name.span, contains(result.distribution->arguments[0].range, weight),
            weight, result.distribution->requirement(0), holds);
  }
  return result;
}

/// The predictor, and then each cut point.
ir::Exprs Laws::lower_cuts(const ast::Expression& call, const std::vector<std::string>& scope,
                           ir::Expr holds) {
  const std::string& bound = call.bound_dimension()->name.text;
  std::vector<std::string> inner = scope;
  inner.push_back(bound);
  ir::Exprs arguments{expressions_.lower(call.operands[0], scope)};
  const ir::Expr cuts = expressions_.lower(call.operands[2], inner);
  const std::size_t count =
      std::min(expressions_.training_extent(bound), most_labels_of_a_response);
  for (std::size_t i = 0; i < count; ++i) {
    const ir::Expr cut = at_from_leaves(cuts, expressions_.axis_of(bound), i);
    if (i > 0) {
      require(call.operands[2].name.span, less(arguments.back(), cut), cut,
              "each cut point must be above the one before, as 'increasing' makes it", holds);
    }
    arguments.push_back(cut);
  }
  return arguments;
}

void Laws::require(const SourceSpan& span, ir::Expr condition, ir::Expr value, std::string message,
                   ir::Expr where) {
  if (has_term_) {
    where = where ? where * has_term_ : has_term_;
  }
  if (condition && !condition->is_literal(1)) {
    program_.requirements.push_back(
        {span, std::move(message), where ? select(where, condition, literal(where, 1)) : condition,
         value});
  }
}

}  // namespace cenote::lowering
