#include "workflow/misfit/patterns.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "math/tails.h"

namespace cenote::misfit {
namespace {

/// The chance that any of the tests of one response fails under the right model, at most.
constexpr double false_alarms = 0.001;
// Variances, where that of the noise is 1.
constexpr double least_size = 0.05;
constexpr double least_size_in_one_level = 0.25;
constexpr double least_variance = 0.05;  // coarse timers give exact fits by chance
/// The share of a pattern that must lie beyond a straight line, for it to be called curved.
constexpr double least_curved_share = 1.0 / 3;
constexpr std::size_t rows_a_term = 3;
constexpr double least_freedom = 2;
// An option with this many values is tried with a term for each too. A cubic serves for fewer.
constexpr std::size_t fewest_values_tried_apart = 5;
constexpr std::size_t most_values_tried_apart = 32;

/// What a few functions of an option explain of the residuals in some rows.
struct Explained {
  double total = 0;  // a sum of squares
  double by_curves = 0;
  double terms = 0;
  double variance = 1;  // of what is left
  double freedom = 0;

  double excess() const { return total - terms * variance; }
  double log_p() const { return terms > 0 ? log_p_of_f_test(total, terms, variance, freedom) : 0; }
  bool is_curved() const { return by_curves > least_curved_share * total; }
};

/// Regressions of the residuals on one option at a time, within the groups of one factor.
class Regressions {
 public:
  Regressions(const Residuals& residuals, const Groups& groups)
      : groups_(groups),
        centred_(groups.centred([&](std::size_t row) { return residuals.values[row]; })),
        doubts_(centred_.size()),
        leverages_(centred_.size()),
        least_variance_(residuals.are_scores ? 1 : least_variance) {
    std::ranges::transform(groups.order, doubts_.begin(),
                           [&](std::size_t row) { return residuals.doubts[row]; });
  }

  /// What a term for each value explains in all groups alike: a spike or a zigzag is no cubic.
  Explained value_by_value(const Option& option) {
    if (option.distinct < fewest_values_tried_apart || option.distinct > most_values_tried_apart) {
      return {};
    }
    left_ = centred_;
    std::vector<Vector> columns{
        groups_.centred([&](std::size_t row) { return (*option.values)[row]; })};
    for (std::int32_t place = 2; std::cmp_less(place, option.distinct); ++place) {
      columns.push_back(
          groups_.centred([&](std::size_t row) { return option.places[row] == place ? 1 : 0; }));
    }
    return regress(columns, 0, left_.size(), groups_.count());
  }

  /// What a cubic in the option explains in all groups alike. `in_group` then takes what that
  /// leaves.
  Explained in_common(const Option& option) {
    left_ = centred_;
    columns_.clear();
    columns_.push_back(groups_.centred([&](std::size_t row) { return (*option.values)[row]; }));
    if (const Vector& ranks = option.ranks; !ranks.empty()) {
      columns_.push_back(groups_.centred([&](std::size_t i) { return ranks[i] * ranks[i]; }));
      columns_.push_back(groups_.centred([&](std::size_t i) { return ranks[i]; }));
      columns_.push_back(
          groups_.centred([&](std::size_t i) { return ranks[i] * ranks[i] * ranks[i]; }));
    }
    std::vector<Vector> copies = columns_;
    return regress(copies, 0, left_.size(), groups_.count());
  }

  Explained in_group(std::size_t group) {
    const std::size_t first = groups_.starts[group];
    return regress(columns_, first, groups_.starts[group + 1] - first, 1);
  }

 private:
  Explained regress(std::vector<Vector>& columns, std::size_t first, std::size_t count,
                    std::size_t means) {
    const std::span<double> left = std::span(left_).subspan(first, count);
    Explained result;
    basis_.clear();
    for (Vector& whole : columns) {
      const std::span<double> column = std::span(whole).subspan(first, count);
      if (rows_a_term * (basis_.size() + 1) + means > count || !orthonormalise(column, basis_)) {
        continue;
      }
      const double slope = math::dot(column, left);
      math::add_scaled(left, -slope, column);
      result.total += slope * slope;
      result.by_curves += basis_.empty() ? 0 : slope * slope;
      basis_.emplace_back(column);
    }
    const std::span<const double> doubts = std::span(doubts_).subspan(first, count);
    const double unused_rows = count - means - basis_.size();
    result.freedom = unused_rows - std::reduce(doubts.begin(), doubts.end());
    if (basis_.empty() || result.freedom < least_freedom) {
      return {};
    }
    result.terms = basis_.size();
    result.variance = std::max(least_variance_,
                               variance_left(first, count, means) * unused_rows / result.freedom);
    return result;
  }

  /// The noise may be wider in the rows that decide the terms. So this is the greater of the usual
  /// estimate and one from those rows, each predicted from the others.
  double variance_left(std::size_t first, std::size_t count, std::size_t means) {
    constexpr double alone_in_its_place = 0.95;
    const std::span<double> leverages = std::span(leverages_).first(count);
    std::ranges::fill(leverages, 0);
    for (const std::span<const double> column : basis_) {
      for (std::size_t i = 0; i < count; ++i) {
        leverages[i] += column[i] * column[i];
      }
    }
    const double of_mean = static_cast<double>(means) / count;
    double squares = 0;
    double weighted = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double own = leverages[i] + of_mean;
      const double left = left_[first + i];
      const double error = own > alone_in_its_place ? centred_[first + i] : left / (1 - own);
      squares += left * left;
      weighted += leverages[i] * error * error;
    }
    return std::max(squares / (count - means - basis_.size()), weighted / basis_.size());
  }

  const Groups& groups_;
  Vector centred_;
  Vector doubts_;
  Vector leverages_;
  double least_variance_;
  Vector left_;
  std::vector<Vector> columns_;
  std::vector<std::span<const double>> basis_;
};

/// It holds if one group stands out, or if all do together, by Fisher's combination of their tests.
std::optional<Pattern> pattern_by_group(Regressions& regressions, const Option& option,
                                        const Groups& groups, double log_level) {
  std::vector<Explained> parts;
  Explained all;
  double excess = 0;
  std::size_t worst = 0;
  for (std::size_t group = 0; group < groups.count(); ++group) {
    const Explained& part = parts.emplace_back(regressions.in_group(group));
    all.total += part.total;
    all.by_curves += part.by_curves;
    excess += part.excess();
    worst = part.excess() > parts[worst].excess() ? group : worst;
  }
  const double size = excess / groups.order.size();
  const std::size_t rows_of_worst = groups.starts[worst + 1] - groups.starts[worst];
  if (parts[worst].excess() >= least_size_in_one_level * rows_of_worst &&
      parts[worst].log_p() < log_level - std::log(groups.count())) {
    return Pattern{&option, parts[worst].is_curved(), groups.factor, groups.labels[worst], size};
  }
  if (size < least_size) {
    return std::nullopt;
  }
  double tests = 0;
  double surprise = 0;
  for (const Explained& part : parts) {
    tests += part.terms > 0 ? 1 : 0;
    surprise -= part.log_p();
  }
  if (math::log_gamma_q(0, tests, std::log(surprise)) < log_level) {
    return Pattern{&option, all.is_curved(), groups.factor, groups.labels[worst], size};
  }
  return std::nullopt;
}

/// One pattern that says what both do.
void merge(std::optional<Pattern>& known, const std::optional<Pattern>& more) {
  if (!known || !more) {
    known = known ? known : more;
    return;
  }
  if (known->factor.empty()) {
    known = {more->option, known->is_curved || more->is_curved, more->factor, more->level,
             known->size + more->size};
  } else if (more->size > known->size) {
    known = more;
  }
}

}  // namespace

std::vector<Pattern> find_patterns(const Residuals& residuals,
                                   const std::vector<const Option*>& options,
                                   const std::vector<Groups>& groupings) {
  // Each option has two tests in common, and two for each factor.
  const double tests = options.size() * (2 + 2.0 * groupings.size());
  const double log_level = std::log(false_alarms / tests);
  std::vector<std::optional<Pattern>> found(options.size());
  for (const Groups& groups : groupings) {
    Regressions regressions(residuals, groups);
    for (std::size_t j = 0; j < options.size(); ++j) {
      const bool is_finest = &groups == groupings.data();
      const Explained by_value = is_finest ? regressions.value_by_value(*options[j]) : Explained();
      for (const Explained& common : {by_value, regressions.in_common(*options[j])}) {
        const double size = common.excess() / residuals.values.size();
        if (is_finest && size >= least_size && common.log_p() < log_level) {
          found[j] = Pattern{options[j], common.is_curved(), "", "", size};
        }
      }
      if (groups.count() > 1) {
        merge(found[j], pattern_by_group(regressions, *options[j], groups, log_level));
      }
    }
  }
  std::vector<Pattern> patterns;
  for (const std::optional<Pattern>& pattern : found) {
    if (pattern) {
      patterns.push_back(*pattern);
    }
  }
  std::ranges::stable_sort(patterns, std::greater<>(), &Pattern::size);
  return patterns;
}

}  // namespace cenote::misfit
