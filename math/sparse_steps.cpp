// A filter runs backwards along a walk, and another forwards. Where they meet, they give the
// evidence for any label of that step, so that all labels are drawn in linear time (Gerlach, Carter
// and Kohn, 2000).

#include "math/sparse_steps.h"

#include <algorithm>
#include <cmath>
#include <span>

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
  Sweep(const Levels& levels, const Steps& steps, Rng& rng, const Results& results)
      : levels_(levels), steps_(steps), rng_(rng), results_(results) {}

  /// From either end, since some moves reach only the far one.
  void run(const Walk& walk) {
    load(walk);
    if (rng_.below(2) == 0) {
      reverse();
    }
    filter_backwards(nodes_.size(), 0);
    forward_.front() = nodes_.front().own;
    for (std::size_t i = 0; i < links_.size(); ++i) {
      flip_pairs(i, flip(i), rng_.below(2) == 0);
      forward_[i + 1] = forward_[i].after(links_[i].shift, links_[i].variance) * nodes_[i + 1].own;
    }
    store();
  }

 private:
  struct Node {
    std::int32_t level;
    Message own;
    Message other;
    bool has_switched = false;
  };

  /// A step, under its present label and under the other.
  struct Link {
    std::int32_t step;
    double shift;
    double variance;
    double other_variance;
    double log_odds_of_other;
    bool label = false;

    void flip() {
      std::swap(variance, other_variance);
      log_odds_of_other = -log_odds_of_other;
      label = !label;
    }
  };

  static Message message_of(const Likelihoods& given, std::int32_t level) {
    const double precision = given.precision[level];
    const double mean = precision > 0 ? given.pull[level] / precision : 0;
    return {precision, mean, given.constant[level] + 0.5 * mean * given.pull[level]};
  }

  void load(const Walk& walk) {
    nodes_.clear();
    for (const std::int32_t level : walk.levels) {
      nodes_.push_back({level, message_of(levels_[0], level), message_of(levels_[1], level)});
    }
    links_.clear();
    for (const std::int32_t step : walk.steps) {
      links_.push_back({step, -steps_.present[step], steps_.variance[0][step],
                        steps_.variance[1][step], steps_.log_odds[step]});
      if (results_.labels[step] > 0.5) {
        links_.back().flip();
      }
    }
    forward_.resize(nodes_.size());
    backward_.resize(nodes_.size());
  }

  void reverse() {
    std::ranges::reverse(nodes_);
    std::ranges::reverse(links_);
    for (Link& link : links_) {
      link.shift = -link.shift;
    }
  }

  void filter_backwards(std::size_t end, std::size_t first) {
    for (std::size_t i = end; i-- > first;) {
      backward_[i] =
          i == links_.size()
              ? nodes_[i].own
              : backward_[i + 1].after(-links_[i].shift, links_[i].variance) * nodes_[i].own;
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

  /// Carries a message across step i, as it would be if step `first` were flipped.
  Message carried(const Message& message, std::size_t i, std::size_t first, bool switches) const {
    const double variance = i == first ? links_[i].other_variance : links_[i].variance;
    return message.after(links_[i].shift, variance) *
           (switches ? nodes_[i + 1].other : nodes_[i + 1].own);
  }

  /// Flips this label together with each of the next few, or with the walk's end. That shifts a
  /// step to a neighbour, or makes or removes one that is soon undone, where either half alone
  /// would be refused. If the levels between switch too, steps can take the place of outliers.
  void flip_pairs(std::size_t first, double present, bool switches) {
    constexpr double least_reach = 2;
    constexpr double longest_reach = 32;
    const auto reach =
        static_cast<std::size_t>(std::min(least_reach / rng_.uniform(), longest_reach));
    Message before = forward_[first];
    for (std::size_t last = first + 1; last <= std::min(first + reach, links_.size()); ++last) {
      before = carried(before, last - 1, first, switches);
      const bool is_end = last == links_.size();
      const double other = is_end ? before.log_height - 0.5 * std::log(before.precision)
                                  : log_evidence(before, links_[last].shift,
                                                 links_[last].other_variance, backward_[last + 1]);
      const double log_odds =
          links_[first].log_odds_of_other + (is_end ? 0 : links_[last].log_odds_of_other);
      if (is_accepted(other - present + log_odds, rng_)) {
        accept_pair(first, last, switches);
        present = other;
        before = forward_[first];
        for (std::size_t i = first; i < last; ++i) {
          before = carried(before, i, first, switches);
        }
      }
    }
  }

  void accept_pair(std::size_t first, std::size_t last, bool switches) {
    links_[first].flip();
    if (last < links_.size()) {
      links_[last].flip();
    }
    for (Node& node : std::span(nodes_).subspan(first + 1, switches ? last - first : 0)) {
      std::swap(node.own, node.other);
      node.has_switched = !node.has_switched;
    }
    filter_backwards(last + 1, first + 1);
  }

  /// Draws the last level, and each earlier one given the next.
  void store() {
    double change = forward_.back().mean + rng_.normal() / std::sqrt(forward_.back().precision);
    results_.changes[nodes_.back().level] = change;
    for (std::size_t i = links_.size(); i-- > 0;) {
      const Link& link = links_[i];
      const double weight = forward_[i].precision * link.variance;
      const double kept = 1 / (1 + weight);
      change = kept * (change - link.shift + weight * forward_[i].mean) +
               std::sqrt(kept * link.variance) * rng_.normal();
      results_.changes[nodes_[i].level] = change;
      results_.labels[link.step] = link.label ? 1 : 0;
    }
    for (const Node& node : nodes_) {
      results_.has_switched[node.level] = node.has_switched ? 1 : 0;
    }
  }

  const Levels& levels_;
  const Steps& steps_;
  Rng& rng_;
  const Results& results_;
  std::vector<Node> nodes_;
  std::vector<Link> links_;  // link i leads to node i + 1
  // For each node: its own likelihood with all before it, or with all after it.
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

void SparseSteps::sweep(const Levels& levels, const Steps& steps, Rng& rng,
                        const Results& results) const {
  Sweep sweep(levels, steps, rng, results);
  for (const Walk& walk : walks_) {
    sweep.run(walk);
  }
}

}  // namespace cenote::math
