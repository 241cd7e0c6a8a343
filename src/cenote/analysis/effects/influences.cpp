#include "cenote/analysis/effects/influences.h"

#include <algorithm>

#include <fmt/format.h>

#include "cenote/runtime/diagnostics/diagnostics.h"
#include "cenote/support/parallel.h"
#include "cenote/workflow/predict/replay.h"

namespace cenote {
namespace {

Influence converted(std::span<const double> draws, const Effect::Conversion& conversion) {
  Vector values(draws.size());
  std::ranges::transform(draws, values.begin(), conversion);
  return Influence::of(std::move(values));
}

/// Empty, with a note, if there is no population of settings.
Vector general_draws(const Effect& effect, std::uint64_t seed, std::size_t threads,
                     std::vector<std::string>& notes) {
  try {
    return effect.settings().empty() ? Vector() : effect.in_unseen_setting(seed, threads);
  } catch (const NoPopulation&) {
    notes.push_back(fmt::format(
        "note: the model does not pool '{}', so there is no general influence to compare with",
        effect.name()));
    return {};
  }
}

/// By Tukey's upper fence: an influence that hardly varies is no outlier.
void mark_outliers(std::vector<OptionInfluences>& options, const Vector& widths, double reach) {
  Vector reordered = widths;
  const double lower = quantile(reordered, 0.25);
  const double upper = quantile(reordered, 0.75);
  for (std::size_t i = 0; i < options.size(); ++i) {
    options[i].is_outlier = widths[i] - upper > reach * (upper - lower);
  }
}

}  // namespace

Effect effect_to_analyse(const Posterior& fit, const EffectOptions& options) {
  if (fit.all_draws() < Sample::fewest_draws) {
    throw UserError(fmt::format(
        "divergences need at least {} draws, and the fit has {}; fit again with more --draws",
        Sample::fewest_draws, fit.all_draws()));
  }
  return {fit, options.effect};
}

Influence Influence::of(Vector draws) {
  std::ranges::sort(draws);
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

Influences influences(const Posterior& fit, const EffectOptions& options,
                      const InfluenceThresholds& thresholds) {
  const Effect effect = effect_to_analyse(fit, options);
  const std::size_t threads = options.threads.value_or(available_threads());
  Influences result{effect.unit(), effect.settings(),
                    std::vector<OptionInfluences>(effect.options().size()), effect.notes()};
  const Vector unseen =
      general_draws(effect, options.seed.value_or(fit.record().seed), threads, result.notes);
  // On the model's scale, where percentages would widen every large effect's interval.
  Vector widths(result.options.size());
  effect.for_each_option(threads, [&](std::size_t option, const std::vector<Vector>& draws) {
    OptionInfluences& own = result.options[option];
    own.option = effect.options()[option];
    std::optional<Sample> general;
    if (effect.settings().empty() || !unseen.empty()) {
      const std::size_t count = fit.all_draws();
      const std::span<const double> values =
          unseen.empty() ? std::span(draws[0]) : std::span(unseen).subspan(option * count, count);
      const Effect::Conversion conversion = effect.conversion(option, std::nullopt);
      own.general = converted(values, conversion);
      const Influence linear = converted(values, {conversion.factor, false});
      widths[option] = linear.high - linear.low;
      general.emplace(values, options.estimator);
    }
    for (std::size_t setting = 0; setting < effect.settings().size(); ++setting) {
      const double divergence =
          general ? Sample(draws[setting], options.estimator).divergence_from(*general)
                  : std::nan("");
      own.by_setting.push_back({converted(draws[setting], effect.conversion(option, setting)),
                                divergence, divergence > thresholds.informative});
    }
  });
  mark_outliers(result.options, widths, thresholds.outlier);
  return result;
}

}  // namespace cenote
