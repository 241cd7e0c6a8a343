#include "analysis/effects/curves.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "analysis/effects/prediction_changes.h"
#include "analysis/effects/scenarios.h"
#include "support/highest.h"

namespace cenote {
namespace {

/// Some of those that the table has, evenly spaced in rank.
Vector values_of(const ModelData& data, const std::string& option) {
  constexpr std::size_t most_values = 20;
  std::set<double> distinct;
  for (const auto& [name, columns] : data.columns) {
    if (const auto found = std::ranges::find(columns, option, &ColumnData::column);
        found != columns.end()) {
      const Vector values = found->values.to_vector();
      distinct.insert(values.begin(), values.end());
    }
  }
  const Vector sorted(distinct.begin(), distinct.end());
  Vector chosen;
  for (const std::size_t i : evenly_spaced(sorted.size(), most_values)) {
    chosen.push_back(sorted[i]);
  }
  return chosen;
}

std::vector<Curves::Curve> curves_along(const Posterior& fit, const Effect& effect,
                                        const std::vector<const OptionChange*>& numeric,
                                        const EffectOptions& options) {
  constexpr std::size_t enough_draws = 500;
  std::vector<Curves::Curve> curves;
  std::vector<Scenario> points;
  for (const OptionChange* option : numeric) {
    curves.push_back({option->column, values_of(fit.record().data, option->column)});
    std::ranges::transform(curves.back().values, std::back_inserter(points),
                           [&](double value) { return scenario_of(*option, value); });
  }
  if (points.empty()) {
    return curves;
  }
  const auto means =
      Scenarios(fit,
                {.scenarios = points.size(), .factor = effect.factor(), .most_predictions = 2e4})
          .run(points,
               {.seed = options.seed, .threads = options.threads, .enough_draws = enough_draws});
  std::size_t first = 0;
  for (std::size_t i = 0; i < curves.size(); first += curves[i++].values.size()) {
    for (std::size_t setting = 0; setting < means[0].size(); ++setting) {
      std::vector<Influence>& along = curves[i].by_setting.emplace_back();
      for (std::size_t k = 0; k < curves[i].values.size(); ++k) {
        InfluenceDraws::Draws change =
            change_between(means[first][setting], means[first + k][setting], effect.unit() == "%");
        drop_undefined(*numeric[i], change);
        along.push_back(Influence::of(change.in_units));
      }
    }
  }
  return curves;
}

/// Where the median setting is surely much farther from its start than it is at its end.
std::optional<OptionInfluences::Turn> turn_of(const Curves::Curve& curve,
                                              const Influences& influences) {
  constexpr double much_farther = 1.25;
  const auto median_at = [&](std::size_t i) {
    std::vector<Influence> all(curve.by_setting.size());
    std::ranges::transform(curve.by_setting, all.begin(),
                           [&](const std::vector<Influence>& along) { return along[i]; });
    std::ranges::sort(all, {}, &Influence::mean);
    return all[all.size() / 2];
  };
  const auto size = [&](const Influence& change) {
    return std::abs(influences.size_of(change.mean));
  };
  const Influence end = median_at(curve.values.size() - 1);
  std::optional<OptionInfluences::Turn> turn;
  double largest = much_farther * size(end);
  for (std::size_t i = 1; i + 1 < curve.values.size(); ++i) {
    const Influence own = median_at(i);
    const bool is_sure = own.low > std::max(0.0, end.high) || own.high < std::min(0.0, end.low);
    if (is_sure && size(own) > largest) {
      largest = size(own);
      turn = {curve.values[i], own.mean};
    }
  }
  return turn;
}

}  // namespace

std::vector<std::size_t> Curves::Curve::telling_settings() const {
  constexpr std::size_t most_settings = 6;
  std::vector<std::size_t> order(by_setting.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t setting) { return by_setting[setting].back().mean; });
  std::vector<std::size_t> chosen = evenly_spaced(order.size(), most_settings);
  std::ranges::transform(chosen, chosen.begin(), [&](std::size_t rank) { return order[rank]; });
  return chosen;
}

Curves curves_of_options(const Posterior& fit, Influences& influences, const EffectOptions& options,
                         std::size_t most) {
  constexpr std::size_t most_looked_at = 50;
  const Effect effect = effect_behind(fit, influences, options);
  Curves result{effect.unit(), effect.settings()};
  std::vector<const OptionChange*> numeric = ranked_changes(effect, influences);
  std::erase_if(numeric, [&](const OptionChange* option) {
    return values_of(fit.record().data, option->column).size() < 3;
  });
  if (numeric.size() > most) {
    result.notes.push_back(
        fmt::format("note: the curves are those of the {} most influential numeric options", most));
  }
  // A coefficient's line cannot turn, and so its rank is known already.
  numeric.resize(std::min(numeric.size(), effect.is_additive() ? most : most_looked_at));
  std::vector<Curves::Curve> curves = curves_along(fit, effect, numeric, options);
  for (std::size_t i = 0; i < curves.size(); ++i) {
    influences.options[numeric[i] - effect.options().data()].turn = turn_of(curves[i], influences);
  }
  for (const OptionInfluences* option : influences.ranked()) {
    const auto curve = std::ranges::find(curves, option->option, &Curves::Curve::option);
    if (curve != curves.end() && result.curves.size() < most) {
      result.curves.push_back(*curve);
    }
  }
  return result;
}

std::optional<Curves> curves_if_possible(const Posterior& fit, Influences& influences,
                                         const EffectOptions& options, std::size_t most) {
  try {
    return curves_of_options(fit, influences, options, most);
  } catch (const UserError&) {
    return std::nullopt;
  }
}

}  // namespace cenote
