#include "analysis/effects/curves.h"

#include <algorithm>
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

Curves curves_of_options(const Posterior& fit, const Influences& influences,
                         const EffectOptions& options, std::size_t most) {
  constexpr std::size_t enough_draws = 500;
  const Effect effect = effect_behind(fit, influences, options);
  Curves result{effect.unit(), effect.settings()};
  std::vector<const OptionChange*> numeric;
  std::vector<Scenario> points;
  for (const OptionChange* option : ranked_changes(effect, influences)) {
    const Vector values = values_of(fit.record().data, option->column);
    if (values.size() > 2 && numeric.size() == most) {
      result.notes.push_back(fmt::format(
          "note: the curves are those of the {} most influential numeric options", most));
      break;
    }
    if (values.size() > 2) {
      numeric.push_back(option);
      result.curves.push_back({option->column, values});
      std::ranges::transform(values, std::back_inserter(points),
                             [&](double value) { return scenario_of(*option, value); });
    }
  }
  if (points.empty()) {
    return result;
  }
  const auto means =
      Scenarios(fit,
                {.scenarios = points.size(), .factor = effect.factor(), .most_predictions = 2e4})
          .run(points,
               {.seed = options.seed, .threads = options.threads, .enough_draws = enough_draws});
  std::size_t first = 0;
  for (std::size_t i = 0; i < numeric.size(); first += result.curves[i++].values.size()) {
    for (std::size_t setting = 0; setting < means[0].size(); ++setting) {
      std::vector<Influence>& along = result.curves[i].by_setting.emplace_back();
      for (std::size_t k = 0; k < result.curves[i].values.size(); ++k) {
        InfluenceDraws::Draws change =
            change_between(means[first][setting], means[first + k][setting], result.unit == "%");
        drop_undefined(*numeric[i], change);
        along.push_back(Influence::of(change.in_units));
      }
    }
  }
  return result;
}

}  // namespace cenote
