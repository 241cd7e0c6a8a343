#include "report/findings.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/highest.h"
#include "support/text.h"

namespace cenote::findings {
namespace {

constexpr std::size_t most_sentences = 5;

/// With its sign, and two digits unless it has more before the point. A large percentage is a
/// factor.
std::string amount(double change, const std::string& unit) {
  constexpr double tripling = 200;
  if (unit == "%" && change >= tripling) {
    return fmt::format("{:.{}f} times", 1 + change / 100, change < 900 ? 1 : 0);
  }
  constexpr double tenth = -90;
  if (unit == "%" && change <= tenth && change > -100) {
    return fmt::format("{:.2g} times", 1 + change / 100);
  }
  const bool is_whole = std::abs(change) >= 10 && std::abs(change) < 1e6;
  return (is_whole ? fmt::format("{:+.0f}", change) : fmt::format("{:+.2g}", change)) +
         (unit == "%" ? unit : " " + unit);
}

bool is_certain(const Influence& influence) { return influence.low > 0 || influence.high < 0; }

bool has_certain_influence(const OptionInfluences* option) {
  return option->turn || (option->general && is_certain(*option->general)) ||
         std::ranges::any_of(option->by_setting, is_certain,
                             &OptionInfluences::Specific::influence);
}

std::string describe_option(const OptionInfluences& option, const Influences& influences) {
  const std::string& unit = influences.unit;
  if (option.turn) {
    return fmt::format("{}: {} at {:.6g}, and then back to {} at its greatest value.",
                       option.option, amount(option.turn->change, unit), option.turn->value,
                       amount(option.typical(), unit));
  }
  const std::string start = fmt::format(
      "{}{}: {}", option.option, option.baseline.empty() ? "" : ", against " + option.baseline,
      amount(option.typical(), unit));
  if (option.by_setting.size() < 2) {
    const Influence& only = option.general ? *option.general : option.by_setting[0].influence;
    return fmt::format("{} (95% interval from {} to {}).", start, amount(only.low, unit),
                       amount(only.high, unit));
  }
  const auto [least, most] = std::ranges::minmax_element(
      option.by_setting, {},
      [](const OptionInfluences::Specific& it) { return it.influence.mean; });
  return fmt::format(
      "{} in the median setting, from {} in {} to {} in {}.", start,
      amount(least->influence.mean, unit), influences.settings[least - option.by_setting.begin()],
      amount(most->influence.mean, unit), influences.settings[most - option.by_setting.begin()]);
}

}  // namespace

Sentences options_that_matter(const Influences& influences) {
  std::vector<const OptionInfluences*> certain = influences.ranked();
  const std::size_t doubtful = std::erase_if(certain, std::not_fn(has_certain_influence));
  Sentences lines;
  for (std::size_t i = 0; i < std::min(certain.size(), most_sentences); ++i) {
    lines.push_back(describe_option(*certain[i], influences));
  }
  if (doubtful > 0) {
    lines.push_back(fmt::format("For {} of {}, every 95% interval holds 0.", doubtful,
                                counted(influences.options.size(), "option")));
  }
  return lines;
}

Sentences options_that_interact(const Interactions& interactions) {
  Sentences lines;
  for (const Interactions::Pair& pair : interactions.pairs) {
    if (pair.is_certain() && lines.size() < most_sentences) {
      const auto of = [&](double change) { return amount(change, interactions.unit); };
      lines.push_back(fmt::format("{} with {}: {} (95% interval from {} to {}).", pair.first,
                                  pair.second, of(pair.change.mean), of(pair.change.low),
                                  of(pair.change.high)));
    }
  }
  if (lines.empty()) {
    lines.emplace_back(
        interactions.pairs.empty()
            ? "This model lets no two options interact; the standard model surface does."
            : "No interaction is clearly apart from 0.");
  }
  return lines;
}

Sentences settings_that_differ(const Influences& influences) {
  constexpr std::size_t most_named = 3;
  Sentences lines;
  std::size_t invariant = 0;
  for (const OptionInfluences* option : influences.ranked()) {
    const std::vector<std::size_t> settings =
        first_of(influences.standing_out(*option), most_named);
    invariant += settings.empty() ? 1 : 0;

    std::vector<std::string> named;
    named.reserve(settings.size());
    for (const std::size_t i : settings) {
      named.push_back(fmt::format("{} ({})", influences.settings[i],
                                  amount(option->by_setting[i].influence.mean, influences.unit)));
    }
    if (!named.empty() && lines.size() < most_sentences) {
      lines.push_back(fmt::format("For {}, where the median is {}: {}.", option->option,
                                  amount(option->typical(), influences.unit), join(named, ", ")));
    }
  }
  if (invariant > 0) {
    lines.push_back(fmt::format("For {} of {}, none stands out.", invariant,
                                counted(influences.options.size(), "option")));
  }
  return lines;
}

Sentences suite(const Coverage& coverage, std::size_t workloads) {
  std::vector<std::string> chosen;
  chosen.reserve(coverage.practical_size);
  for (std::size_t i = 0; i < coverage.practical_size; ++i) {
    chosen.push_back(coverage.steps[i].workload);
  }
  Sentences lines{
      fmt::format("Measure {} of the {}: {}.", chosen.size(), workloads, join(chosen, ", "))};
  const std::vector<std::string>& left = coverage.steps[chosen.size() - 1].after.uncovered_options;
  lines.push_back(left.empty()
                      ? "Those cover every option in every workload."
                      : fmt::format("Some others still differ in {}. Covering those too "
                                    "takes {} in all.",
                                    quote_all(left, most_sentences), coverage.steps.size()));
  return lines;
}

Sentences accuracy(const LeftOut& left_out, std::size_t rows) {
  return {
      fmt::format("Its predictions were off by {:.3g}% on average, and {:.0f}% of the rows were "
                  "within their 90% interval.",
                  left_out.score.mape, 100 * left_out.score.coverage90),
      fmt::format("That is for {} left out, from {} to {} of the {} rows. This fit saw more, "
                  "and should do no worse.",
                  counted(left_out.rows.observed.size(), "row"), counted(left_out.fits, "fit"),
                  left_out.rows_a_fit, rows)};
}

}  // namespace cenote::findings
