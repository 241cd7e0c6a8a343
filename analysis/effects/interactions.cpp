#include "analysis/effects/interactions.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/effects/coefficient.h"
#include "analysis/effects/scenarios.h"
#include "support/moments.h"

namespace cenote {
namespace {

constexpr std::size_t most_options = 40;
constexpr std::size_t most_pairs = 12;

using OptionPair = std::pair<const OptionChange*, const OptionChange*>;

std::vector<OptionPair> pairs_among(const std::vector<const OptionChange*>& options) {
  std::vector<OptionPair> pairs;
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (std::size_t j = i + 1; j < options.size(); ++j) {
      if (!options[i]->siblings.contains(options[j]->column)) {
        pairs.emplace_back(options[i], options[j]);
      }
    }
  }
  return pairs;
}

class Search {
 public:
  Search(const Posterior& fit, const Effect& effect, const EffectOptions& options)
      : fit_(fit),
        options_(options),
        is_multiplicative_(effect.unit() == "%"),
        is_percent_(is_multiplicative_ ||
                    std::ranges::min(first_response(fit.record()).values.to_vector()) > 0) {}

  bool is_percent() const { return is_percent_; }

  /// From a few rows and draws each.
  std::vector<OptionPair> most_promising(std::vector<OptionPair> pairs) const {
    // Each draw of a process has a cost of its own, beside that of its rows.
    const std::size_t draws = fit_.record().model.has_process() ? 16 : 100;
    if (pairs.size() <= most_pairs) {
      return pairs;
    }
    const std::vector<Vector> changes = changes_of(pairs, draws, 5e4);
    std::map<OptionPair, double> promise;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      Moments moments;
      for (const double change : changes[i]) {
        moments.add(change);
      }
      promise[pairs[i]] = std::fmax(std::abs(moments.mean()) - std::sqrt(moments.variance()), -1e9);
    }
    std::ranges::stable_sort(pairs, std::greater(),
                             [&](const OptionPair& pair) { return promise.at(pair); });
    pairs.resize(most_pairs);
    return pairs;
  }

  /// For each pair and draw: a logarithm of a ratio, a share of the mean, or the response's units.
  std::vector<Vector> changes_of(const std::vector<OptionPair>& pairs, std::size_t draws,
                                 double predictions) const {
    std::vector<Scenario> corners;
    for (const auto& [first, second] : pairs) {
      for (const double one : {first->least, first->greatest}) {
        for (const double other : {second->least, second->greatest}) {
          corners.push_back(scenario_of(*first, one));
          corners.back().merge(scenario_of(*second, other));
        }
      }
    }
    const auto means =
        Scenarios(fit_, {.scenarios = corners.size(), .most_predictions = predictions})
            .run(corners,
                 {.seed = options_.seed, .threads = options_.threads, .enough_draws = draws});
    std::vector<Vector> changes;
    for (std::size_t first = 0; first < means.size(); first += 4) {
      changes.push_back(double_difference(std::span(means).subspan(first, 4)));
    }
    return changes;
  }

  double in_units(double change) const {
    return is_multiplicative_ ? 100 * std::expm1(change) : is_percent_ ? 100 * change : change;
  }

 private:
  /// One that is within rounding of nothing is 0.
  Vector double_difference(std::span<const std::vector<Scenarios::Means>> corners) const {
    constexpr double rounding = 1e-9;
    Vector changes(corners[0][0].of_values.size());
    for (std::size_t draw = 0; draw < changes.size(); ++draw) {
      const auto at = [&](std::size_t corner) {
        return (is_multiplicative_ ? corners[corner][0].of_logarithms
                                   : corners[corner][0].of_values)[draw];
      };
      const double level = is_multiplicative_ ? 1 : std::abs(at(0) + at(1) + at(2) + at(3)) / 4;
      const double change = (at(3) - at(2)) - (at(1) - at(0));
      changes[draw] = std::abs(change) < rounding * level ? 0 : change / (is_percent_ ? level : 1);
    }
    return changes;
  }

  const Posterior& fit_;
  const EffectOptions& options_;
  bool is_multiplicative_;
  bool is_percent_;
};

}  // namespace

Interactions strongest_interactions(const Posterior& fit, const Influences& influences,
                                    const EffectOptions& options) {
  constexpr std::size_t enough_draws = 500;
  const Effect effect = effect_behind(fit, influences, options);
  const Search search(fit, effect, options);
  Interactions result{search.is_percent() ? "%" : effect.unit()};
  std::vector<const OptionChange*> among = ranked_changes(effect, influences);
  if (effect.is_additive() || among.size() < 2) {
    return result;
  }
  if (among.size() > most_options) {
    among.resize(most_options);
    result.notes.push_back(fmt::format(
        "note: interactions were looked for among the {} most influential options", most_options));
  }
  const std::vector<OptionPair> pairs = search.most_promising(pairs_among(among));
  std::vector<Vector> changes =
      pairs.empty() ? std::vector<Vector>() : search.changes_of(pairs, enough_draws, 1e4);
  std::multimap<double, Interactions::Pair, std::greater<>> by_size;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const double size = std::abs(math::mean(changes[i]));
    std::ranges::transform(changes[i], changes[i].begin(),
                           [&](double change) { return search.in_units(change); });
    if (size > 0) {
      by_size.emplace(size, Interactions::Pair{pairs[i].first->column, pairs[i].second->column,
                                               Influence::of(changes[i])});
    }
  }
  for (const auto& [size, pair] : by_size) {
    result.pairs.push_back(pair);
  }
  return result;
}

}  // namespace cenote
