#include "analysis/decisions/best.h"

#include <algorithm>
#include <tuple>

#include "analysis/decisions/candidates.h"
#include "support/options.h"

namespace cenote {
namespace {

/// For each draw, the rows of a group with the least cost so far.
class Winners {
 public:
  void offer(std::size_t row, std::span<const double> draws, double sign) {
    by_draw_.resize(draws.size());
    for (std::size_t draw = 0; draw < draws.size(); ++draw) {
      Winner& winner = by_draw_[draw];
      const double cost = sign * draws[draw];
      if (winner.rows.empty() || cost < winner.cost) {
        winner.cost = cost;
        winner.rows.clear();
      }
      if (cost == winner.cost) {
        winner.rows.push_back(row);
      }
    }
  }

  /// Rows that tie share their draw.
  void add_probabilities(std::vector<Leaders::Leader>& by_row) const {
    for (const Winner& winner : by_draw_) {
      for (const std::size_t row : winner.rows) {
        by_row[row].probability += 1.0 / (winner.rows.size() * by_draw_.size());
      }
    }
  }

 private:
  struct Winner {
    double cost = 0;
    std::vector<std::size_t> rows;
  };

  std::vector<Winner> by_draw_;
};

std::vector<std::size_t> unsteady_rows(const std::vector<Leaders::Leader>& leaders) {
  std::vector<std::size_t> rows;
  for (const Leaders::Leader& leader : leaders) {
    if (!leader.expected.has_steady_mean) {
      rows.push_back(leader.row);
    }
  }
  return rows;
}

}  // namespace

Leaders best(const Posterior& fit, const Table& candidates, const BestOptions& options) {
  option::leaders.require(options.count);
  const FitRecord& record = fit.record();
  Leaders result{
      distinct_candidates(record, in_every_level(record, candidates, options.by), options.by)};
  const Levels groups = groups_by(result.candidates, options.by);
  PredictOptions expected = options.predict;
  expected.noise = PredictOptions::Noise::None;
  const double sign = options.minimise ? 1 : -1;

  std::vector<Winners> winners(groups.labels.size());
  std::vector<Leaders::Leader> all;
  result.notes = for_each_row(fit, result.candidates, expected, mediation_of_candidates(record),
                              [&](std::size_t row, std::span<double> draws) {
                                winners[groups.of_row[row]].offer(row, draws, sign);
                                all.push_back({row, Prediction::of(draws), 0});
                              });
  for (const Winners& of_group : winners) {
    of_group.add_probabilities(all);
  }

  std::ranges::stable_sort(all, {}, [&](const Leaders::Leader& each) {
    return std::tuple(groups.of_row[each.row], -each.probability, sign * each.expected.q50);
  });
  std::vector<std::size_t> taken(groups.labels.size());
  for (Leaders::Leader& each : all) {
    each.probability = std::min(each.probability, 1.0);  // the shares are rounded
    if (taken[groups.of_row[each.row]]++ < options.count) {
      result.leaders.push_back(each);
    }
  }
  std::ranges::copy(describe_unsteady_means(result.candidates, unsteady_rows(result.leaders)),
                    std::back_inserter(result.notes));
  return result;
}

}  // namespace cenote
