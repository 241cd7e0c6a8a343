#include "analysis/fourier/sparse/grow.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace cenote::fourier {
namespace {

using Kind = Pattern::Kind;
using OptionIndices = std::vector<std::uint32_t>;

constexpr std::size_t most_options_paired = 250;
constexpr std::size_t most_options_in_triples = 40;
constexpr std::size_t shortlist = 30;
constexpr int most_scans = 60;

/// Those of the regression's patterns, the heaviest first.
OptionIndices active_options(const Regression& regression) {
  const Eigen::VectorXd weights = regression.weights();
  std::map<std::uint32_t, double> energy;
  for (std::size_t i = 0; i < regression.size(); ++i) {
    for (const auto& [option, value] : regression.pattern(i).values) {
      energy[option] += std::pow(weights[static_cast<Eigen::Index>(i)], 2);
    }
  }
  OptionIndices options;
  options.reserve(energy.size());
  for (const auto& [option, sum] : energy) {
    options.push_back(option);
  }
  std::ranges::stable_sort(options, std::greater(), [&](std::uint32_t it) { return energy[it]; });
  return options;
}

/// Keeps the candidates that are most correlated with the residuals.
class Scan {
 public:
  Scan(const Sample& sample, const Regression& regression)
      : sample_(sample), residuals_(regression.residuals()) {}

  /// Considers `stem` with each one of `options` more.
  void extend(const Pattern& stem, std::span<const std::uint32_t> options) {
    for (const std::uint32_t option : options) {
      if (stem.values.contains(option) || stem.values.size() == highest_degree) {
        continue;
      }
      Pattern longer = stem;
      longer.values[option] = true;
      consider(longer);
      if (stem.kind == Kind::All && !stem.values.empty()) {
        longer.values[option] = false;
        consider(longer);
      }
    }
  }

  /// What a pattern of one option multiplies can be either of its values.
  void extend_every_way(const Pattern& stem, std::span<const std::uint32_t> options) {
    if (stem.values.size() > 1) {
      return extend(stem, options);
    }
    const std::uint32_t option = stem.values.begin()->first;
    extend({Kind::All, {{option, true}}}, options);
    extend({Kind::All, {{option, false}}}, options);
  }

  const auto& best() const { return best_; }

 private:
  void consider(const Pattern& pattern) {
    const Eigen::VectorXd column = sample_.column_of(pattern);
    const double squares = column.squaredNorm();
    const double explained = squares > 0 ? std::pow(column.dot(residuals_), 2) / squares : 0;
    if (best_.size() < shortlist || explained > best_.rbegin()->first) {
      best_.emplace(explained, pattern);
    }
    if (best_.size() > shortlist) {
      best_.erase(std::prev(best_.end()));
    }
  }

  const Sample& sample_;
  Eigen::VectorXd residuals_;
  std::map<double, Pattern, std::greater<>> best_;  // of equal columns, the first and simplest
};

/// Every option, each pattern with one option more, and parities of two and three options: among
/// those that matter, where all would be too many.
Scan scan_candidates(const Sample& sample, const Regression& regression) {
  const OptionIndices& all = sample.varying_options;
  const OptionIndices active = active_options(regression);
  Scan scan(sample, regression);
  scan.extend({}, all);
  for (std::size_t i = 0; i < regression.size(); ++i) {
    scan.extend_every_way(regression.pattern(i), all);
  }
  const std::span paired(all.size() <= most_options_paired ? all : active);
  for (std::size_t a = 0; a < paired.size(); ++a) {
    scan.extend({Kind::Odd, {{paired[a], true}}}, paired.first(a));
  }
  const std::span tripled(all.size() <= most_options_in_triples ? all : active);
  for (std::size_t a = 0; a < std::min(tripled.size(), most_options_in_triples); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      scan.extend({Kind::Odd, {{tripled[a], true}, {tripled[b], true}}}, tripled.first(b));
    }
  }
  return scan;
}

class Grower {
 public:
  explicit Grower(const Sample& sample)
      : sample_(sample), current_(sample), score_(score_of(current_)) {}

  Regression run(const std::function<void()>& tick) {
    for (int scans = 0; scans < most_scans && add_best_candidates(); ++scans) {
      tick();
      for (std::size_t i = current_.size(); i-- > 0;) {
        Regression smaller = current_;
        smaller.remove(i);
        take_if_better(std::move(smaller));
      }
    }
    return current_;
  }

 private:
  bool add_best_candidates() {
    const Scan scan = scan_candidates(sample_, current_);
    const double before = score_;
    for (const auto& [explained, pattern] : scan.best()) {
      // A far weaker one may only be a shadow of the best, so it waits for the next scan.
      if (current_.size() == most_patterns ||
          (score_ > before && explained < scan.best().begin()->first / 2)) {
        break;
      }
      Regression larger = current_;
      larger.put(larger.size(), pattern, 1);
      take_if_better(std::move(larger));
    }
    return score_ > before;
  }

  void take_if_better(Regression changed) {
    const double freedom = std::max(1.0, sample_.rows() - 1.0 - changed.size());
    changed.set_noise_sd(std::max(least_noise_sd, changed.residuals().norm() / std::sqrt(freedom)));
    if (const double score = score_of(changed); score > score_) {
      current_ = std::move(changed);
      score_ = score;
    }
  }

  /// Naming an option costs the logarithm of their number.
  double score_of(const Regression& regression) const {
    double named = 0;
    for (std::size_t i = 0; i < regression.size(); ++i) {
      named += regression.pattern(i).values.size();
    }
    return regression.log_evidence() - named * std::log(sample_.varying_options.size() + 1);
  }

  const Sample& sample_;
  Regression current_;
  double score_;
};

}  // namespace

Regression grow(const Sample& sample, const std::function<void()>& tick) {
  return Grower(sample).run(tick);
}

}  // namespace cenote::fourier
