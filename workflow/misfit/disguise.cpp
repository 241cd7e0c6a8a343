#include "workflow/misfit/disguise.h"

#include <algorithm>
#include <cmath>

namespace cenote::misfit {
namespace {

constexpr std::size_t fewest_values_of_an_outcome = 5;
constexpr std::size_t most_suspects = 8;
constexpr std::size_t most_values_of_a_short_list = 32;
constexpr std::size_t most_steps = 20;
/// The share of a column's variance within the groups that makes it determined.
constexpr double determined_share = 0.8;
/// Another measure of the response has this rank correlation with it, and this share explained.
constexpr double close_correlation = 0.9;
constexpr double share_of_a_shadow = 0.25;
/// With this correlation, and so many of its values distinct, it needs no such share.
constexpr double almost_exact_correlation = 0.99;
constexpr double distinct_share_of_a_measure = 0.75;
/// A group that varies less than this part of what all do is not stretched further.
constexpr double least_relative_spread = 0.25;
constexpr std::size_t most_causes_in_pairs = 5;
/// The chance that a step of the regression is taken on noise; and that a whole one is believed.
constexpr double level_of_a_step = 0.1;
constexpr double level_of_a_verdict = 1e-4;

/// A function of an option, within the groups.
struct Feature {
  const Option* option;
  Vector values;
};

using Features = std::vector<const Feature*>;

/// A regression that takes, step by step, the feature that explains most of what is left. Each
/// stretch of the rows has slopes of its own.
class Stepwise {
 public:
  Stepwise(Vector target, std::vector<std::size_t> starts, std::size_t groups)
      : left_(std::move(target)),
        starts_(std::move(starts)),
        freedom_(left_.size() - groups),
        total_(math::dot(left_, left_)) {}

  /// Takes out a feature that does not count as an explanation.
  void discount(const Vector& feature) {
    freedom_ -= take_out(feature);
    total_ = math::dot(left_, left_);
  }

  void run(const Features& features) {
    log_choices_ = std::log(static_cast<double>(features.size()));
    while (!features.empty() && steps_.size() < most_steps) {
      const Feature* best = std::ranges::max(
          features, {}, [&](const Feature* feature) { return gain_of(feature->values, left_); });
      Stepwise next = *this;
      const double terms = next.take_out(best->values);
      const double gain = math::dot(left_, left_) - math::dot(next.left_, next.left_);
      next.terms_ += terms;
      if (terms == 0 || 2 * next.terms_ > freedom_ ||
          !(next.log_p(gain, terms) + log_choices_ < std::log(level_of_a_step))) {
        return;
      }
      next.steps_.push_back({best, gain / total_});
      *this = std::move(next);
    }
  }

  struct Step {
    const Feature* feature;
    double share;
  };
  const std::vector<Step>& steps() const { return steps_; }

  /// With an allowance for the choice of the features.
  bool is_beyond_chance() const {
    return !steps_.empty() &&
           log_p(total_ - math::dot(left_, left_), terms_) + log_choices_ * steps_.size() <
               std::log(level_of_a_verdict);
  }
  double adjusted_share() const { return 1 - variance_left() / (total_ / freedom_); }

 private:
  template <typename Values>
  auto stretch(Values& values, std::size_t i) const {
    return std::span(values).subspan(starts_[i], starts_[i + 1] - starts_[i]);
  }

  double gain_of(const Vector& feature, const Vector& target) const {
    double gain = 0;
    for (std::size_t i = 0; i + 1 < starts_.size(); ++i) {
      const std::span<const double> own = stretch(feature, i);
      const double product = math::dot(own, stretch(target, i));
      gain += product == 0 ? 0 : product * product / math::dot(own, own);
    }
    return gain;
  }

  /// Returns the number of slopes that it took.
  double take_out(Vector feature) {
    double terms = 0;
    std::vector<std::span<const double>> earlier(basis_.size());
    for (std::size_t i = 0; i + 1 < starts_.size(); ++i) {
      std::ranges::transform(basis_, earlier.begin(),
                             [&](const Vector& column) { return stretch(column, i); });
      const std::span<double> own = stretch(feature, i);
      terms += orthonormalise(own, earlier) ? 1 : 0;
      math::add_scaled(stretch(left_, i), -math::dot(own, stretch(left_, i)), own);
    }
    basis_.push_back(std::move(feature));
    return terms;
  }

  /// An exact fit is taken as one to six digits, so that rounding is never explained.
  double variance_left() const {
    constexpr double exact = 1e-12;
    return std::max(math::dot(left_, left_), exact * total_) / (freedom_ - terms_);
  }
  double log_p(double explained, double terms) const {
    return log_p_of_f_test(explained, terms, variance_left(), freedom_ - terms_);
  }

  Vector left_;
  std::vector<std::size_t> starts_;
  double freedom_;
  double total_;
  double terms_ = 0;
  double log_choices_ = 0;
  std::vector<Vector> basis_;
  std::vector<Step> steps_;
};

std::int32_t commonest_place(const Option& option) {
  Indices counts(option.distinct);
  for (const std::int32_t place : option.places) {
    ++counts[place];
  }
  return static_cast<std::int32_t>(std::ranges::max_element(counts) - counts.begin());
}

/// Many values, some far commoner than the rest, are no sweep; and what is observed may well go
/// with other columns.
bool looks_observed(const Option& option) {
  constexpr std::size_t times_the_mean_count = 4;
  return option.distinct > most_values_of_a_short_list &&
         std::ranges::count(option.places, commonest_place(option)) * option.distinct >
             times_the_mean_count * option.places.size();
}

double correlation_of_centred(const Vector& a, const Vector& b) {
  return math::dot(a, b) / std::sqrt(math::dot(a, a) * math::dot(b, b));
}

/// One column, and how well others explain it.
class Suspect {
 public:
  Suspect(const Option& option, const Groups& groups)
      : option_(option),
        groups_(groups),
        ranks_(ranks_of(option)),
        commonest_(commonest_place(option)) {}

  /// Ranks judge what is chance, as outliers do not sway them. But they stretch the noise between a
  /// few large effects, so the values may show a closer fit.
  bool is_determined_by(const Features& features) const {
    for (const bool has_slopes_by_group : {false, true}) {
      if (has_slopes_by_group && groups_.count() == 1) {
        break;
      }
      const Stepwise of_ranks = regress(ranks_, features, has_slopes_by_group);
      if (!of_ranks.is_beyond_chance()) {
        continue;
      }
      const std::vector<Feature> pairs = pairs_of_causes(of_ranks);
      Features all = features;
      std::ranges::transform(pairs, std::back_inserter(all), [](const Feature& it) { return &it; });
      if (of_ranks.adjusted_share() >= determined_share ||
          regress(values_of(option_), all, has_slopes_by_group).adjusted_share() >=
              determined_share) {
        return true;
      }
    }
    return false;
  }

  /// A second measure of the response shares its noise, so the options explain only a part of it.
  /// But of a size that was set, and that the response follows as closely, they explain nothing.
  bool shadows(const Option& response, const Features& features) const {
    // A short list of values was set, unless the response is nearly as coarse.
    constexpr std::size_t most_times_coarser = 10;
    if (response.ranks.empty() || (option_.distinct <= most_values_of_a_short_list &&
                                   most_times_coarser * option_.distinct < response.distinct)) {
      return false;
    }
    const double of_ranks = std::abs(correlation_of_centred(ranks_, ranks_of(response)));
    if (!(of_ranks > close_correlation)) {
      return false;
    }
    const Stepwise regression = regress(ranks_, features, false);
    if (regression.is_beyond_chance() && regression.adjusted_share() >= share_of_a_shadow) {
      return true;
    }
    const Vector own = values_of(option_);
    Vector rest = values_of(response);
    if (features.empty() || option_.distinct < distinct_share_of_a_measure * own.size() ||
        std::max(of_ranks, std::abs(correlation_of_centred(own, rest))) <
            almost_exact_correlation) {
      return false;
    }
    // Beside a size, the options still act on the response; beside a second measure, they do not.
    math::add_scaled(rest, -math::dot(own, rest) / math::dot(own, own), own);
    return regression.is_beyond_chance() ||
           (option_.distinct > most_values_of_a_short_list &&
            !regress(std::move(rest), features, false).is_beyond_chance());
  }

  /// Whether several unrelated options explain it, each adding about what it explains alone. An
  /// option does not have that from its outcome and the other options, nor a measure of size from
  /// others that are like it.
  bool has_independent_causes(const Features& features) const {
    constexpr double least_later_share = 0.05;
    const Stepwise all = regress(ranks_, features, false);
    double together = 0;
    double apart = 0;
    for (const Stepwise::Step& step : all.steps()) {
      const Vector& cause = step.feature->values;
      if (step.feature->option != all.steps()[0].feature->option) {
        together += step.share;
        apart += std::pow(math::dot(cause, ranks_), 2) /
                 (math::dot(cause, cause) * math::dot(ranks_, ranks_));
      }
    }
    return together >= least_later_share && apart > together / 2 && apart < 2 * together;
  }

 private:
  /// No group is taken to spread less than `least` times what all do.
  template <typename ValueOfRow>
  Vector standardised(const ValueOfRow& value_of, double least = 0) const {
    Vector values = groups_.centred(value_of);
    const double least_variance = least * least * math::dot(values, values) / values.size();
    for (std::size_t group = 0; group < groups_.count(); ++group) {
      const std::size_t first = groups_.starts[group];
      const std::span<double> own =
          std::span(values).subspan(first, groups_.starts[group + 1] - first);
      const double squares = std::max(math::dot(own, own), least_variance * (own.size() - 1));
      const double scale = squares > 0 ? std::sqrt((own.size() - 1) / squares) : 0;
      std::ranges::transform(own, own.begin(), [&](double value) { return scale * value; });
    }
    return values;
  }

  Vector ranks_of(const Option& option) const {
    return standardised([&](std::size_t row) { return option.ranks[row]; });
  }

  std::vector<Feature> pairs_of_causes(const Stepwise& regression) const {
    std::vector<Feature> pairs;
    for (std::size_t j = 1; j < std::min(regression.steps().size(), most_causes_in_pairs); ++j) {
      const Option& second = *regression.steps()[j].feature->option;
      for (std::size_t i = 0; i < j; ++i) {
        const Option& first = *regression.steps()[i].feature->option;
        pairs.push_back({&second, groups_.centred([&](std::size_t row) {
                           return 1.0 * first.places[row] * second.places[row];
                         })});
      }
    }
    return pairs;
  }

  /// Where a setting does not respond, its noise must not weigh as much as the others' effects.
  Vector values_of(const Option& option) const {
    const Vector all = option.values->to_vector();
    const bool is_positive = std::ranges::min(all) > 0;
    return standardised([&](std::size_t i) { return is_positive ? std::log(all[i]) : all[i]; },
                        least_relative_spread);
  }

  /// An option that has its default wherever another is off is no outcome of that. The default is
  /// taken to be 0, or the commonest value.
  Stepwise regress(Vector target, const Features& features, bool has_slopes_by_group) const {
    const std::size_t rows = target.size();
    Stepwise regression(std::move(target),
                        has_slopes_by_group ? groups_.starts : std::vector<std::size_t>{0, rows},
                        groups_.count());
    regression.discount(
        groups_.centred([&](std::size_t row) { return (*option_.values)[row] == 0 ? 1.0 : 0.0; }));
    regression.discount(groups_.centred(
        [&](std::size_t row) { return option_.places[row] == commonest_ ? 1.0 : 0.0; }));
    regression.run(features);
    return regression;
  }

  const Option& option_;
  const Groups& groups_;
  Vector ranks_;
  std::int32_t commonest_;
};

std::vector<Feature> features_of(const std::vector<Option>& options, const Groups& groups) {
  std::vector<Feature> features;
  for (const Option& option : options) {
    const Vector& ranks = option.ranks;
    features.push_back({&option, groups.centred([&](std::size_t row) {
                          return ranks.empty() ? (*option.values)[row] : ranks[row];
                        })});
    if (!ranks.empty() && option.distinct <= most_values_of_a_short_list) {
      features.push_back(
          {&option, groups.centred([&](std::size_t row) { return ranks[row] * ranks[row]; })});
    }
  }
  return features;
}

/// Those of the other options that have at most so many values.
Features features_beside(const Option& option, const std::vector<Feature>& all, std::size_t most) {
  Features features;
  for (const Feature& feature : all) {
    if (feature.option->name != option.name && feature.option->distinct <= most) {
      features.push_back(&feature);
    }
  }
  return features;
}

}  // namespace

Outcomes find_outcomes(const std::vector<Option>& options, const ColumnData& response,
                       const Groups& groups) {
  std::vector<const Option*> suspects;
  for (const Option& option : options) {
    if (option.is_in_block && option.distinct >= fewest_values_of_an_outcome) {
      suspects.push_back(&option);
    }
  }
  if (suspects.empty()) {
    return {};
  }
  std::ranges::stable_sort(suspects, std::greater<>(), &Option::distinct);
  suspects.resize(std::min(suspects.size(), most_suspects));

  const std::vector<Feature> features = features_of(options, groups);
  const Option measured("", response, false);
  Outcomes outcomes;
  for (const Option* option : suspects) {
    // An outcome has more values than its causes. Among its like, only their independence tells.
    const Suspect suspect(*option, groups);
    Features coarser = features_beside(*option, features, option->distinct / 2);
    std::erase_if(coarser, [](const Feature* feature) { return looks_observed(*feature->option); });
    const Features alike = features_beside(*option, features, option->distinct * 2);
    if (suspect.is_determined_by(coarser) ||
        (alike.size() > coarser.size() && suspect.has_independent_causes(alike) &&
         suspect.is_determined_by(alike))) {
      outcomes.determined.push_back(option->name);
    } else if (suspect.shadows(measured, coarser)) {
      outcomes.like_the_response.push_back(option->name);
    }
  }
  return outcomes;
}

}  // namespace cenote::misfit
