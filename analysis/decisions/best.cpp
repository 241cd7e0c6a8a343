#include "analysis/decisions/best.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "analysis/decisions/outcome_draws.h"
#include "analysis/effects/coefficient.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/predict/row_model.h"
#include "workflow/predict/training_table.h"

namespace cenote {
namespace {

/// Candidates that are this likely to meet the conditions come before all others.
constexpr double likely = 0.5;

/// For each draw, the rows of a group with the least cost so far.
class Winners {
 public:
  void offer(std::size_t row, std::span<const double> draws, double sign,
             const std::vector<bool>& holds) {
    by_draw_.resize(draws.size());
    for (std::size_t draw = 0; draw < draws.size(); ++draw) {
      if (!holds[draw]) {
        continue;
      }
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

void warn_if_unmet(Leaders& result, const Levels& groups) {
  std::set<std::int32_t> seen;
  for (const Leaders::Leader& leader : result.leaders) {
    const std::string& label = groups.labels[groups.of_row[leader.row]];
    if (seen.insert(groups.of_row[leader.row]).second && leader.probability_holds < likely) {
      result.notes.push_back(fmt::format("warning: no candidate{} is likely to meet {}.",
                                         label.empty() ? "" : " of " + quote(label),
                                         option::subject_to.name()));
    }
  }
}

/// The columns that tell candidates apart: those that any of the fits or conditions may read.
Table distinct_for(const FitRecord& record, const Table& candidates, const BestOptions& options) {
  std::vector<std::string> more{options.by};
  for (const std::string& name : candidates.names()) {
    const auto names_it = [&](const std::string& text) {
      return text.find(name) != std::string::npos;
    };
    const auto reads_it = [&](const Posterior* other) {
      return std::ranges::count(predictor_columns(other->record()), name) > 0;
    };
    if (std::ranges::any_of(options.subject_to, names_it) ||
        std::ranges::any_of(options.others, reads_it)) {
      more.push_back(name);
    }
  }
  return distinct_candidates(record, candidates, more);
}

/// Whether each of the fit's rows has labels that some candidate has.
std::vector<bool> rows_like(const FitRecord& record, const Table& candidates) {
  std::vector<bool> is_like(record.data.rows, true);
  for (const auto& [name, factor] : record.data.factors) {
    if (factor.column.empty() || !candidates.has(factor.column)) {
      continue;
    }
    std::set<std::string_view> labels;
    for (std::size_t row = 0; row < candidates.rows(); ++row) {
      labels.insert(candidates.column(factor.column)[row]);
    }
    for (std::size_t row = 0; row < is_like.size(); ++row) {
      is_like[row] =
          is_like[row] && labels.contains(factor.levels.labels[factor.levels.of_row[row]]);
    }
  }
  return is_like;
}

/// The columns that both have come first, as the other has them.
Table in_order_of(const Table& other, const Table& table) {
  auto columns = table.columns();
  std::ranges::stable_sort(columns, {}, [&](const auto& column) {
    return std::ranges::find(other.names(), column->name) - other.names().begin();
  });
  Table ordered = table.without_any_columns();
  for (const auto& column : columns) {
    ordered.add(column);
  }
  return ordered;
}

Table best_measured(const FitRecord& record, const Table& candidates, const BestOptions& options) {
  const ModelData& data = record.data;
  const auto by = std::ranges::find_if(data.factors, [&](const auto& factor) {
    return !options.by.empty() && factor.second.column == options.by;
  });
  if (by == data.factors.end() && !options.by.empty()) {
    return {};
  }
  const Numbers& response = first_response(record).values;
  const std::vector<bool> is_like = rows_like(record, candidates);
  const double sign = options.minimise ? 1 : -1;
  std::map<std::int32_t, std::size_t> best_of;
  for (std::size_t row = 0; row < data.rows; ++row) {
    if (is_like[row] && !std::isnan(response[row])) {
      std::size_t& best =
          best_of.emplace(options.by.empty() ? 0 : by->second.levels.of_row[row], row)
              .first->second;
      best = sign * response[row] < sign * response[best] ? row : best;
    }
  }
  std::vector<std::size_t> rows;
  rows.reserve(best_of.size());
  for (const auto& [group, row] : best_of) {
    rows.push_back(row);
  }
  return rows.empty()
             ? Table()
             : in_order_of(candidates,
                           table_as_written(record.model, with_rows(record.model, data, rows)));
}

}  // namespace

Leaders best(const Posterior& fit, const Table& candidates, const BestOptions& options) {
  option::leaders.require(options.count);
  const FitRecord& record = fit.record();
  Leaders result{distinct_for(record, in_every_level(record, candidates, options.by), options)};
  const Levels groups = groups_by(result.candidates, options.by);
  PredictOptions expected = options.predict;
  expected.noise = PredictOptions::Noise::None;
  const double sign = options.minimise ? 1 : -1;

  result.has_conditions = !options.subject_to.empty();
  std::optional<Constraints> constraints;
  if (result.has_conditions) {
    std::vector fits{&fit};
    std::ranges::copy(options.others, std::back_inserter(fits));
    expected.enough_draws = draws_to_keep(result.candidates.rows());
    constraints.emplace(options.subject_to, FittedOutcomes(fits), result.candidates, expected,
                        result.notes);
  }

  std::vector<Winners> winners(groups.labels.size());
  std::vector<Leaders::Leader> all;
  const auto take = [&](std::size_t row, std::span<double> draws) {
    const std::vector<bool> holds =
        constraints ? constraints->holds(row, draws.size()) : std::vector(draws.size(), true);
    winners[groups.of_row[row]].offer(row, draws, sign, holds);
    all.push_back({row, Prediction::of(draws), 0,
                   static_cast<double>(std::ranges::count(holds, true)) / draws.size()});
  };
  add_new_notes(result.notes, for_each_row(fit, result.candidates, expected,
                                           mediation_of_candidates(record), take));
  for (const Winners& of_group : winners) {
    of_group.add_probabilities(all);
  }

  std::ranges::stable_sort(all, {}, [&](const Leaders::Leader& each) {
    return std::tuple(groups.of_row[each.row], -std::min(each.probability_holds, likely),
                      -each.probability, sign * each.expected.q50);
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
  if (result.has_conditions) {
    warn_if_unmet(result, groups);
  } else {
    result.measured = best_measured(record, result.candidates, options);
  }
  return result;
}

}  // namespace cenote
