// A filter runs backwards along a walk, and another forwards. Where they meet, they give the
// evidence for any label of that step, so that all labels are drawn in linear time (Gerlach, Carter
// and Kohn, 2000).

#include "math/sparse_steps.h"

#include <algorithm>
#include <cmath>

namespace cenote::math {
namespace {

/// The function exp(log_height - precision (x - mean)^2 / 2) of one level.
struct Message {
  double precision = 0;
  double mean = 0;
  double log_height = 0;

  Message operator*(const Message& other) const {
    const double sum = precision + other.precision;
    const double share = sum > 0 ? other.precision / sum : 0;
    const double gap = other.mean - mean;
    return {sum, mean + share * gap,
            log_height + other.log_height - 0.5 * precision * share * gap * gap};
  }

  /// Of the level that is a normal step further on.
  Message after(double shift, double variance) const {
    const double kept = 1 / (1 + precision * variance);
    return {precision * kept, mean + shift, log_height + 0.5 * std::log(kept)};
  }
};

/// The log of the integral of the two, of levels with a normal step between them.
double log_evidence(const Message& left, double shift, double variance, const Message& right) {
  const double both = left.precision * right.precision;
  const double determinant = left.precision + right.precision + both * variance;
  const double gap = right.mean - left.mean - shift;
  return left.log_height + right.log_height -
         0.5 * (std::log(determinant) + both * gap * gap / determinant);
}

/// Barker's rule, by which a step wanders at random where nothing tells its places apart.
bool is_accepted(double log_ratio, Rng& rng) {
  constexpr double below_any_draw = -37;
  return log_ratio > below_any_draw && rng.logistic() < log_ratio;
}

}  // namespace

class SparseSteps::Sweep {
 public:
  Sweep(const Levels& levels, const Steps& steps, double* labels, Rng& rng)
      : levels_(levels), steps_(steps), labels_(labels), rng_(rng) {}

  void run(const Walk& walk, double* changes) {
    load(walk);
    backward_.back() = own_.back();
    filter_backwards(links_.size(), 0);
    forward_.front() = own_.front();
    for (std::size_t i = 0; i < links_.size(); ++i) {
      flip_pairs(i, flip(i));
      forward_[i + 1] = forward_[i].after(links_[i].shift, links_[i].variance) * own_[i + 1];
    }
    store(walk, changes);
  }

 private:
  /// A step, under its present label and under the other.
  struct Link {
    double shift;
    double variance;
    double other_variance;
    double log_odds_of_other;
    bool label;

    void flip() {
      std::swap(variance, other_variance);
      log_odds_of_other = -log_odds_of_other;
      label = !label;
    }
  };

  void load(const Walk& walk) {
    own_.clear();
    for (const std::int32_t level : walk.levels) {
      const double precision = levels_.precision[level];
      own_.push_back({precision, precision > 0 ? levels_.pull[level] / precision : 0});
    }
    links_.clear();
    for (const std::int32_t step : walk.steps) {
      links_.push_back({-steps_.present[step], steps_.variance[0][step], steps_.variance[1][step],
                        steps_.log_odds[step], false});
      if (labels_[step] > 0.5) {
        links_.back().flip();
      }
    }
    forward_.resize(own_.size());
    backward_.resize(own_.size());
  }

  void filter_backwards(std::size_t from, std::size_t to) {
    for (std::size_t i = from; i-- > to;) {
      backward_[i] = backward_[i + 1].after(-links_[i].shift, links_[i].variance) * own_[i];
    }
  }

  /// Draws one label, and returns the walk's log evidence under it.
  double flip(std::size_t i) {
    Link& link = links_[i];
    const double present = log_evidence(forward_[i], link.shift, link.variance, backward_[i + 1]);
    const double other =
        log_evidence(forward_[i], link.shift, link.other_variance, backward_[i + 1]);
    if (!is_accepted(other - present + link.log_odds_of_other, rng_)) {
      return present;
    }
    link.flip();
    return other;
  }

  /// What comes before step `last`, if the label of step `first` were the other.
  Message forward_if_flipped(std::size_t first, std::size_t last) const {
    Message message = forward_[first];
    for (std::size_t i = first; i < last; ++i) {
      const double variance = i == first ? links_[i].other_variance : links_[i].variance;
      message = message.after(links_[i].shift, variance) * own_[i + 1];
    }
    return message;
  }

  /// Flips this label together with each of the next few. That shifts a step to a neighbour, or
  /// makes or removes one that is soon undone, where either half alone would be refused.
  void flip_pairs(std::size_t first, double present) {
    constexpr double least_reach = 2;
    constexpr double longest_reach = 32;
    const auto reach =
        static_cast<std::size_t>(std::min(least_reach / rng_.uniform(), longest_reach));
    Message before = forward_if_flipped(first, first + 1);
    for (std::size_t i = first + 1; i < std::min(first + 1 + reach, links_.size()); ++i) {
      Link& link = links_[i];
      const double other = log_evidence(before, link.shift, link.other_variance, backward_[i + 1]);
      const double log_odds = links_[first].log_odds_of_other + link.log_odds_of_other;
      if (is_accepted(other - present + log_odds, rng_)) {
        links_[first].flip();
        link.flip();
        present = other;
        filter_backwards(i + 1, first + 1);
        before = forward_if_flipped(first, i);
      }
      before = before.after(link.shift, link.variance) * own_[i + 1];
    }
  }

  /// Draws the last level, and each earlier one given the next.
  void store(const Walk& walk, double* changes) {
    double change = forward_.back().mean + rng_.normal() / std::sqrt(forward_.back().precision);
    changes[walk.levels.back()] = change;
    for (std::size_t i = links_.size(); i-- > 0;) {
      const Link& link = links_[i];
      const double weight = forward_[i].precision * link.variance;
      const double kept = 1 / (1 + weight);
      change = kept * (change - link.shift + weight * forward_[i].mean) +
               std::sqrt(kept * link.variance) * rng_.normal();
      changes[walk.levels[i]] = change;
      labels_[walk.steps[i]] = link.label ? 1 : 0;
    }
  }

  const Levels& levels_;
  const Steps& steps_;
  double* labels_;
  Rng& rng_;
  std::vector<Link> links_;
  // For each level: its own likelihood, and that with all before it, or all after it.
  std::vector<Message> own_;
  std::vector<Message> forward_;
  std::vector<Message> backward_;
};

SparseSteps::SparseSteps(std::size_t levels, const Indices& from, const Indices& to) {
  constexpr std::int32_t none = -1;
  Indices leaving(levels, none);
  std::vector<bool> is_reached(levels);
  for (std::size_t step = 0; step < from.size(); ++step) {
    if (leaving[from[step]] != none || is_reached[to[step]]) {
      return;
    }
    leaving[from[step]] = static_cast<std::int32_t>(step);
    is_reached[to[step]] = true;
  }
  std::size_t taken = 0;
  for (std::size_t first = 0; first < levels; ++first) {
    if (is_reached[first]) {
      continue;
    }
    Walk& walk = walks_.emplace_back(Walk{{static_cast<std::int32_t>(first)}, {}});
    for (std::int32_t step = leaving[first]; step != none; step = leaving[to[step]]) {
      walk.steps.push_back(step);
      walk.levels.push_back(to[step]);
    }
    taken += walk.steps.size();
  }
  are_walks_ = taken == from.size();
}

void SparseSteps::sweep(const Levels& levels, const Steps& steps, Rng& rng, double* labels,
                        double* changes) const {
  Sweep sweep(levels, steps, labels, rng);
  for (const Walk& walk : walks_) {
    sweep.run(walk, changes);
  }
}

}  // namespace cenote::math
