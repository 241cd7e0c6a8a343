// The distributions of labels.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <boost/container/small_vector.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/distributions/families.h"
#include "compiler/ir/labels.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

using Outcomes = std::vector<double>;

/// The one of `choices` whose outcome is `x`.
Expr chosen_by(Expr x, const Outcomes& outcomes, const Exprs& choices) {
  Expr chosen = choices[0];
  for (std::size_t i = 1; i < choices.size(); ++i) {
    chosen = choices[i] == chosen ? chosen
                                  : select(equal(x, literal(x, outcomes[i])), choices[i], chosen);
  }
  return chosen;
}

Expr added_up(const Exprs& terms) {
  const bool are_alike = std::ranges::count(terms, terms[0]) == std::ssize(terms);
  return are_alike ? static_cast<double>(terms.size()) * terms[0]
                   : std::accumulate(terms.begin() + 1, terms.end(), terms[0]);
}

Expr density_by_scores(Expr x, const Outcomes& outcomes, Exprs scores) {
  Expr shift = scores[0];
  for (const Expr score : scores) {
    shift = score == shift ? shift : elementwise(Op::Max, {shift, score});
  }
  shift = elementwise(Op::Floor, {shift});
  const Expr own = chosen_by(x, outcomes, scores) - shift;
  for (Expr& score : scores) {
    score = exp(score - shift);
  }
  return own - log(added_up(scores));
}

/// inv_logit(eta - below) - inv_logit(eta - above), as a product with no difference of the two.
Expr density_by_cuts(Expr x, const Outcomes& outcomes, const Exprs& a) {
  const Expr zero = literal(x, 0);
  if (a.size() == 1) {
    return zero;
  }
  // A cut point that an end lacks is masked below.
  Exprs below = a;
  below[0] = a[1];
  Exprs above = part_of(a, 1, a.size() - 1);
  above.push_back(a.back());
  Exprs gaps(a.size(), zero);
  for (std::size_t i = 1; i + 1 < a.size(); ++i) {
    gaps[i] = log_complement(a[i] - a[i + 1]);
  }
  const auto unless_at = [&](double end, Expr term) {
    return select(equal(x, literal(x, end)), zero, term);
  };
  return chosen_by(x, outcomes, gaps) -
         unless_at(outcomes.front(), softplus(chosen_by(x, outcomes, below) - a[0])) -
         unless_at(outcomes.back(), softplus(a[0] - chosen_by(x, outcomes, above)));
}

Expr density_of_label(LabelsBy by, const Outcomes& outcomes, Expr x, const Exprs& a) {
  if (by == LabelsBy::Weights) {
    return log(chosen_by(x, outcomes, a)) - log(added_up(a));
  }
  return by == LabelsBy::Scores ? density_by_scores(x, outcomes, a)
                                : density_by_cuts(x, outcomes, a);
}

/// They are NaN if no label is possible, or the cut points do not increase.
void find_probabilities(LabelsBy by, Draw a, std::span<double> into) {
  const std::size_t count = into.size();
  const double largest = *std::max_element(a, a + count);
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (by == LabelsBy::CutPoints) {
      const double below = i > 0 ? a[i] : -infinity;
      const double above = i + 1 < count ? a[i + 1] : infinity;
      into[i] = below > above ? none
                              : math::inv_logit(a[0] - below) * math::inv_logit(above - a[0]) *
                                    -std::expm1(below - above);
    } else {
      into[i] = by == LabelsBy::Weights ? a[i] : std::exp(a[i] - largest);
    }
    total += into[i];
  }
  for (double& probability : into) {
    probability /= total;
  }
}

using Probabilities = boost::container::small_vector<double, 16>;

Probabilities probabilities_of(LabelsBy by, Draw a, std::size_t count) {
  Probabilities found(count);
  find_probabilities(by, a, {found.data(), count});
  return found;
}

Distribution make_of_labels(LabelsBy by, const Outcomes& outcomes) {
  constexpr std::array names{"categorical", "categorical_logit", "ordered_logistic"};
  const std::array<Distribution::Argument, 3> each{
      {{"weight", Range::NonNegative},
       {"score", Range::Real, Role::Other, {.lower = true}},
       {"cut point", Range::Real}}};
  const auto kind = static_cast<std::size_t>(by);
  Distribution result{.name = names[kind],
                      .arguments = std::vector(outcomes.size(), each[kind]),
                      .support = Range::Real,
                      .outcomes = outcomes};
  if (by == LabelsBy::CutPoints) {
    result.arguments[0] = {"predictor", Range::Real, Role::Mean};
    result.link = Link::Logit;
  }
  result.log_density = [=](Expr x, const Exprs& a) { return density_of_label(by, outcomes, x, a); };
  result.probabilities = [by](Draw a, std::span<double> into) { find_probabilities(by, a, into); };
  result.draw = [=](Rng& rng, Draw a) {
    const Probabilities chances = probabilities_of(by, a, outcomes.size());
    return std::isnan(chances[0]) ? none
                                  : outcomes[rng.categorical({chances.data(), chances.size()})];
  };
  result.mean = [=](Draw a) {
    return std::inner_product(outcomes.begin(), outcomes.end(),
                              probabilities_of(by, a, outcomes.size()).begin(), 0.0);
  };
  return result;
}

std::string key_of(LabelsBy by, const Outcomes& outcomes) {
  return fmt::format("labels {} by {}", fmt::join(outcomes, " "), static_cast<int>(by));
}

}  // namespace

const Distribution& of_labels(LabelsBy by, const Outcomes& outcomes) {
  return remembered(key_of(by, outcomes), [&] { return make_of_labels(by, outcomes); });
}

const Distribution& along_labels(LabelsBy by, const Outcomes& outcomes, Axis axis) {
  const Distribution& by_label = of_labels(by, outcomes);
  return remembered(fmt::format("{} along {}", key_of(by, outcomes), axis.id), [&] {
    Distribution result{.name = by_label.name,
                        .arguments = {by_label.arguments[0]},
                        .support = Range::Real,
                        .outcomes = outcomes,
                        .by_label = &by_label,
                        .label_axis = axis};
    result.log_density = [=](Expr x, const Exprs& a) {
      const Expr own = pick(a[0], codes_along(*x->graph, axis, outcomes), x);
      return by == LabelsBy::Weights ? log(own) - log(sum({axis}, a[0]))
                                     : own - log_sum_exp(axis, a[0]);
    };
    return result;
  });
}

}  // namespace cenote::ir
