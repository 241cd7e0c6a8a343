#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/ir/labels.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/sides.h"
#include "compiler/passes/discrete/discrete.h"
#include "compiler/passes/discrete/primitives.h"
#include "compiler/passes/discrete/thresholds.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/sequences/sequences.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;

constexpr std::size_t most_states_of_a_chain = 100;
constexpr double most_terms_of_a_sum = 1e8;

bool is_discrete_prior(const ir::Random& prior) { return prior.distribution->is_discrete(); }

/// Without the Jacobian of a response's transforms, as the sampler takes it.
Expr log_density_with_weight(const ir::Random& statement) {
  ir::Random plain = statement;
  plain.correction = {};
  return plain.written_log_density();
}

/// All terms of a program that read one discrete parameter.
class Sum {
 public:
  /// The terms of one likelihood, for each label.
  struct Rows {
    std::size_t position;
    Expr terms;
    ir::IndexMaps element;
  };

  /// No term counts for less than `floor`, if that is given.
  Sum(const ir::Program& program, const ir::Random& prior, Expr floor = {})
      : program_(program),
        own_(prior),
        floor_(floor),
        local_(literal(prior.value, 0)),
        broken_(local_) {
    add_own_prior();
    for (const ir::Random& other : program.priors) {
      if (other.value != prior.value) {
        add_prior(other);
      }
    }
    for (std::size_t i = 0; i < program.likelihoods.size(); ++i) {
      add_likelihood(i);
    }
    for (const ir::Requirement& requirement : program.requirements) {
      add_requirement(requirement);
    }
  }

  const Discrete& parameter() const { return own_; }
  const std::vector<Rows>& likelihoods() const { return likelihoods_; }
  PathWeights weights() const {
    return {&own_, floor_ ? local_ : select(broken_, literal(local_, -HUGE_VAL), local_), moves_};
  }

  ir::RewriteNote note() const {
    const std::string& name = own_.prior.name;
    const std::string how = moves_
                                ? fmt::format(" by the forward algorithm, over {} in {}",
                                              counted(own_.label.extent, "state"),
                                              counted(own_.prior.cycle.value().time.extent, "step"))
                                : fmt::format(", over {}{}", counted(own_.label.extent, "value"),
                                              own_.prior.axes.empty() ? "" : " for each element");
    return {rewrite::sum_out, true,
            fmt::format("{} is summed out of {}{}{}, and drawn back exactly", name,
                        join(readers_, ", "), how, has_thresholds_ ? ", by running sums" : "")};
  }

 private:
  void require_alone(const ir::Exprs& roots, const SourceSpan& place) const {
    const ir::Exprs read = ir::reachable(roots);
    for (const ir::Random& other : program_.priors) {
      if (is_discrete_prior(other) && other.value != own_.prior.value &&
          std::ranges::count(read, other.value) > 0) {
        throw UserError(place,
                        fmt::format("one term here has two discrete parameters, '{}' and '{}', so "
                                    "they cannot be summed out; make one dim of their combinations",
                                    own_.prior.name, other.name));
      }
    }
  }

  void add_own_prior() {
    const ir::Random& prior = own_.prior;
    require_alone(prior.arguments, prior.span);
    for (const ir::Side& side : sides_of(prior)) {
      const std::optional<ir::IndexMaps> read = own_.element_read_by(side.arguments, prior.span);
      if (read) {
        add_moves(side, *read);
      } else {
        local_ = local_ + zero_where_zero(side.holds, side.distribution->log_density(
                                                          own_.codes, side.arguments));
      }
    }
  }

  void add_moves(const ir::Side& side, const ir::IndexMaps& read) {
    const ir::Random& prior = own_.prior;
    if (!prior.cycle || prior.is_imputed || !is_step_before(read)) {
      throw UserError(prior.span, fmt::format("'{}' is no chain, in which each element reads just "
                                              "the one before it, so it cannot be summed out",
                                              prior.name));
    }
    if (own_.label.extent > most_states_of_a_chain) {
      throw UserError(prior.span,
                      fmt::format("'{}' has {} states, and the limit of a chain is {}", prior.name,
                                  own_.label.extent, most_states_of_a_chain));
    }
    const Expr earlier = codes_along(*program_.graph, own_.earlier, prior.distribution->outcomes);
    moves_ = side.distribution->log_density(own_.codes, own_.at_each(side.arguments, earlier));
    // The first step has no move anyway, so one matrix may serve all the others.
    const std::optional<std::vector<double>> holds = known_values(side.holds);
    if (!holds || std::ranges::count(*holds, 0) > 1) {
      moves_ = zero_where_zero(side.holds, moves_);
    }
    require_few_terms(moves_->axes | ir::Axes{own_.earlier, own_.label}, prior.span);
  }

  bool is_step_before(const ir::IndexMaps& read) const {
    const ir::Random& prior = own_.prior;
    const Expr before = lagged(prior.value, prior.cycle.value().time, 1);
    return elements_read(prior.axes, read, prior.axes) ==
           elements_read(prior.axes, before->maps, prior.axes);
  }

  void require_few_terms(const ir::Axes& axes, const SourceSpan& place) const {
    if (static_cast<double>(size_of(axes)) > most_terms_of_a_sum) {
      throw UserError(
          place,
          fmt::format("summing '{}' out of this takes {:.3g} terms, and the limit is {:g}",
                      own_.prior.name, static_cast<double>(size_of(axes)), most_terms_of_a_sum));
    }
  }

  /// The terms of each element, for each label.
  Expr added_up(Expr terms, const ir::Axes& axes, const ir::IndexMaps& element,
                const SourceSpan& place) {
    if (const Expr quick =
            axes.size() == 1 ? sum_by_thresholds(own_, terms, axes[0], element) : Expr()) {
      has_thresholds_ = true;
      return quick;
    }
    const ir::Axes label{own_.label};
    require_few_terms(axes | label, place);
    return scatter_onto(own_.prior.axes | label, terms, axes | label, element);
  }

  Expr add_terms(const ir::Random& statement, const ir::IndexMaps& element) {
    require_alone(statement.arguments, statement.span);
    readers_.push_back(statement.name);
    ir::Random each = statement;
    each.arguments = own_.at_each(statement.arguments, own_.codes);
    Expr terms = log_density_with_weight(each);
    // A NaN, as from an argument that this label puts out of range, goes to the floor too.
    terms = floor_ ? select(less(floor_, terms), terms, floor_) : terms;
    local_ = local_ + added_up(terms, statement.axes, element, statement.span);
    return terms;
  }

  void add_prior(const ir::Random& other) {
    const std::optional<ir::IndexMaps> element = own_.element_read_by(other.arguments, other.span);
    if (!element) {
      return;
    }
    const auto [lower, upper] = other.distribution->interval(*program_.graph, other.arguments);
    const auto reads_it = [&](Expr end) { return end && own_.element_read_by({end}, other.span); };
    if (is_discrete_prior(other)) {
      require_alone({other.value}, other.span);
    }
    if (other.distribution == &ir::point() || other.distribution->is_joint() ||
        other.increases_along || reads_it(lower) || reads_it(upper)) {
      throw UserError(
          other.span,
          fmt::format(
              "'{}' cannot be summed out of a recurrence, a bound, or a prior whose elements "
              "depend on one another; give '{}' a value for each label, and choose among those",
              own_.prior.name, other.name));
    }
    add_terms(other, *element);
  }

  void add_likelihood(std::size_t position) {
    const ir::Random& likelihood = program_.likelihoods[position];
    const std::optional<ir::IndexMaps> element =
        own_.element_read_by(likelihood.arguments, likelihood.span);
    if (!element) {
      return;
    }
    if (const Expr weight = likelihood.weight;
        weight && !is_known_within(weight * (1 - weight), 0, 0)) {
      throw UserError(
          likelihood.span,
          fmt::format("a weight could count inside the sum over '{}' or outside it, so a "
                      "likelihood that reads a discrete parameter takes none; repeat the rows",
                      own_.prior.name));
    }
    likelihoods_.push_back({position, add_terms(likelihood, *element), *element});
  }

  /// It rules out only the labels that break it.
  void add_requirement(const ir::Requirement& requirement) {
    const std::optional<ir::IndexMaps> element =
        own_.element_read_by({requirement.holds}, requirement.span);
    if (!element) {
      return;
    }
    const Expr holds = own_.at_each({requirement.holds}, own_.codes)[0];
    if (!is_certain(holds)) {
      broken_ = broken_ + added_up(equal(holds, literal(holds, 0)), requirement.holds->axes,
                                   *element, requirement.span);
    }
  }

  /// A scale that a label picks is seen to be positive only now.
  static bool is_certain(Expr holds) {
    if (holds->op == ir::Op::Select) {
      return is_certain(holds->operands[1]) && is_certain(holds->operands[2]);
    }
    const bool is_sign = holds->op == ir::Op::Less || holds->op == ir::Op::LessEqual;
    return holds->is_literal(1) || (is_sign && holds->operands[0]->is_literal(0) &&
                                    holds->operands[1]->sign == ir::Sign::Positive);
  }

  const ir::Program& program_;
  Discrete own_;
  Expr floor_;
  Expr local_;
  Expr broken_;  // how many requirements each label of each element breaks
  Expr moves_;
  std::vector<Rows> likelihoods_;
  std::vector<std::string> readers_{"its prior"};
  bool has_thresholds_ = false;
};

bool reads(const ir::Exprs& roots, Expr leaf) { return !ir::dependents(roots, {leaf}).empty(); }

/// Takes out the statements that the sum has.
void remove_readers(ir::Program& program, Expr value) {
  std::erase_if(program.priors, [&](const ir::Random& prior) { return prior.value == value; });
  for (ir::Random& prior : program.priors) {
    if (reads(prior.arguments, value)) {
      prior = flat_between(prior, prior.distribution->interval(*program.graph, prior.arguments));
      program.terms.push_back(total(prior.axes, -prior.log_density()));
    }
  }
  std::erase_if(program.likelihoods, [&](const ir::Random& likelihood) {
    const bool is_read = reads(likelihood.arguments, value);
    // The search for modes still starts from its responses.
    if (is_read) {
      program.observed.push_back({likelihood.name, likelihood.span, likelihood.axes[0],
                                  likelihood.value, likelihood.distribution->link});
    }
    return is_read;
  });
  std::erase_if(program.requirements,
                [&](const ir::Requirement& it) { return reads({it.holds}, value); });
  for (ir::Requirement& requirement : program.requirements) {
    requirement.value = reads({requirement.value}, value) ? requirement.holds : requirement.value;
  }
}

}  // namespace

ir::Program sum_out_discrete(ir::Program program) {
  for (auto next = std::ranges::find_if(program.priors, is_discrete_prior);
       next != program.priors.end();
       next = std::ranges::find_if(program.priors, is_discrete_prior)) {
    const Sum sum(program, *next);
    const ir::Random& prior = sum.parameter().prior;
    remove_readers(program, prior.value);
    program.terms.push_back(log_sum_over_paths(sum.weights()));
    program.sums.push_back({prior.name, prior.span, program.terms.size() - 1});
    program.notes.push_back(sum.note());
    program = substitute(std::move(program), {{prior.value, drawn_path(sum.weights())}});
  }
  return program;
}

/// A row's own terms are taken out of its element's log probabilities, and put back one at a time.
ir::Exprs log_likelihoods_given_others(const ir::Program& program) {
  ir::Exprs all(program.likelihoods.size());
  std::ranges::transform(program.likelihoods, all.begin(), &ir::Random::written_log_density);
  // An impossible term could not be taken out again. This one leaves eight digits.
  const Expr floor = program.graph->literal(-1e7);
  for (const ir::Random& prior : program.priors) {
    if (!is_discrete_prior(prior)) {
      continue;
    }
    const Sum sum(program, prior, floor);
    const Expr probabilities = log_probabilities(sum.weights());
    const ir::Axis label = sum.parameter().label;
    for (const Sum::Rows& rows : sum.likelihoods()) {
      Expr others = gather(probabilities, rows.element);
      for (const Sum::Rows& later : sum.likelihoods()) {
        others = later.position >= rows.position && later.element == rows.element
                     ? others - later.terms
                     : others;
      }
      const ir::Random& likelihood = program.likelihoods[rows.position];
      const Expr own = log_sum_exp(label, others + rows.terms) - log_sum_exp(label, others) +
                       likelihood.correction;
      all[rows.position] = likelihood.weight ? zero_where_zero(likelihood.weight, own) : own;
    }
  }
  return all;
}

}  // namespace cenote::passes
