#include "analysis/effects/influences.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/effects/scenarios.h"
#include "math/sorter.h"
#include "runtime/diagnostics/diagnostics.h"
#include "support/options.h"
#include "support/parallel.h"
#include "support/text.h"
#include "workflow/misfit/misfit.h"

namespace cenote {
namespace {

/// By Tukey's upper fence: an influence that hardly varies is no outlier.
void mark_outliers(std::vector<OptionInfluences>& options, const Vector& widths, double reach) {
  Vector reordered = widths;
  const double lower = quantile(reordered, 0.25);
  const double upper = quantile(reordered, 0.75);
  for (std::size_t i = 0; i < options.size(); ++i) {
    options[i].is_outlier = widths[i] - upper > reach * (upper - lower);
  }
}

Influences influences_of(const Posterior& fit, const Effect& effect, const EffectOptions& options,
                         const InfluenceThresholds& thresholds) {
  const std::size_t threads = options.threads.value_or(available_threads());
  Influences result{effect.unit(), effect.settings(),
                    std::vector<OptionInfluences>(effect.options().size()), effect.notes()};
  // On the model's scale, where percentages would widen every large effect's interval.
  Vector widths(result.options.size());
  const auto summarise_option = [&](std::size_t option, InfluenceDraws draws) {
    OptionInfluences& own = result.options[option];
    own.option = effect.options()[option].column;
    own.baseline = effect.options()[option].baseline;
    std::optional<Sample> general;
    if (draws.general) {
      Vector& compared = draws.general->compared;
      general.emplace(compared, options.estimator);
      own.general = Influence::of(std::move(draws.general->in_units));
      const Influence linear = Influence::of(std::move(compared));
      widths[option] = std::abs(draws.scale) * (linear.high - linear.low);
    }
    for (auto& [in_units, compared] : draws.by_setting) {
      const double divergence =
          general ? Sample(compared, options.estimator).divergence_from(*general) : std::nan("");
      own.by_setting.push_back(
          {Influence::of(std::move(in_units)), divergence, divergence > thresholds.informative});
    }
  };
  const std::vector<std::string> notes =
      effect.for_each_option({options.seed.value_or(fit.record().seed), threads}, summarise_option);
  result.notes.insert(result.notes.end(), notes.begin(), notes.end());
  if (options.warns_of_misfit) {
    std::ranges::copy(find_misfit(fit).warnings, std::back_inserter(result.notes));
  }
  mark_outliers(result.options, widths, thresholds.outlier);
  return result;
}

}  // namespace

Effect effect_to_analyse(const Posterior& fit, const EffectOptions& options) {
  option::threads.require(options.threads);
  if (fit.all_draws() < Sample::fewest_draws) {
    throw UserError(fmt::format(
        "divergences need at least {} draws, and the fit has {}; fit again with more {}",
        Sample::fewest_draws, fit.all_draws(), option::draws.name()));
  }
  return {fit, options.effect};
}

Influence Influence::of(Vector draws) {
  draws = math::sorted(draws);
  const auto span = static_cast<std::size_t>(0.95 * draws.size());
  std::size_t best = 0;
  for (std::size_t i = 0; i + span < draws.size(); ++i) {
    if (draws[i + span] - draws[i] < draws[best + span] - draws[best]) {
      best = i;
    }
  }
  return {math::mean(draws), draws[best], draws[best + span]};
}

double OptionInfluences::informative_share() const {
  const auto count = std::ranges::count_if(by_setting, &Specific::is_informative);
  return count == 0 ? 0 : static_cast<double>(count) / by_setting.size();
}

double OptionInfluences::typical() const {
  Vector means(by_setting.size());
  std::ranges::transform(by_setting, means.begin(),
                         [](const Specific& specific) { return specific.influence.mean; });
  return means.empty() ? general.value().mean : quantile(means, 0.5);
}

double Influences::size_of(double change) const {
  return unit == "%" ? std::log1p(std::max(change / 100, -1 + 1e-9)) : change;
}

std::vector<std::size_t> Influences::standing_out(const OptionInfluences& option) const {
  const double usual = option.typical();
  const double noticeable =
      unit == "%" ? 0.03 + 0.01 * std::abs(size_of(usual)) : 0.05 * std::abs(usual);
  const auto distance = [&](std::size_t i) {
    return std::abs(size_of(option.by_setting[i].influence.mean) - size_of(usual));
  };
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < option.by_setting.size(); ++i) {
    const Influence& own = option.by_setting[i].influence;
    if ((own.low > usual || own.high < usual) && distance(i) > noticeable) {
      found.push_back(i);
    }
  }
  std::ranges::stable_sort(found, std::greater(), distance);
  return found;
}

std::vector<const OptionInfluences*> Influences::ranked() const {
  std::vector<std::pair<double, const OptionInfluences*>> sized;
  for (const OptionInfluences& option : options) {
    Vector sizes;
    for (const OptionInfluences::Specific& specific : option.by_setting) {
      sizes.push_back(size_of(specific.influence.mean));
    }
    if (option.turn || sizes.empty()) {
      sizes = {size_of(option.turn ? option.turn->change : option.typical())};
    }
    sized.emplace_back(-math::dot(sizes, sizes) / static_cast<double>(sizes.size()), &option);
  }
  std::ranges::sort(sized);
  std::vector<const OptionInfluences*> order(sized.size());
  std::ranges::transform(sized, order.begin(), [](const auto& entry) { return entry.second; });
  return order;
}

Influences influences(const Posterior& fit, const EffectOptions& options,
                      const InfluenceThresholds& thresholds) {
  option::informative.require(thresholds.informative);
  option::outlier.require(thresholds.outlier);
  const Effect effect = effect_to_analyse(fit, options);
  if (!effect.leaves_columns_out() || !options.effect.empty()) {
    return influences_of(fit, effect, options, thresholds);
  }
  try {
    return influences_of(fit, effect.with_all_columns(), options, thresholds);
  } catch (const UserError&) {
    // An exposure that starts at 0 has no percentage, and --keep may have left too little.
    return influences_of(fit, effect, options, thresholds);
  }
}

Effect effect_behind(const Posterior& fit, const Influences& influences,
                     const EffectOptions& options) {
  const Effect effect = effect_to_analyse(fit, options);
  if (!effect.is_of_expected_value()) {
    throw UserError(fmt::format(
        "interactions and curves are of the expected value, and these influences are in {}",
        quote(influences.unit)));
  }
  if (!effect.is_additive()) {
    Scenarios(fit, {1, ""}).require_predictions();
  }
  return influences.options.size() > effect.options().size() ? effect.with_all_columns() : effect;
}

std::vector<const OptionChange*> ranked_changes(const Effect& effect,
                                                const Influences& influences) {
  std::vector<const OptionChange*> changes;
  for (const OptionInfluences* option : influences.ranked()) {
    changes.push_back(&effect.options()[option - influences.options.data()]);
  }
  return changes;
}

}  // namespace cenote
