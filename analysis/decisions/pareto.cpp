#include "analysis/decisions/pareto.h"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "analysis/decisions/outcome_draws.h"
#include "support/moments.h"
#include "support/options.h"
#include "support/text.h"
#include "table/missing.h"
#include "table/runs.h"

namespace cenote {
namespace {

/// A row's group, and its two outcomes with the signs under which less is better.
struct Standing {
  std::int32_t group;
  double first;
  double second;
  std::size_t row;

  auto operator<=>(const Standing&) const = default;
};

/// Sorts them, and gives the rows that no other of their group beats.
std::vector<std::size_t> unbeaten(std::vector<Standing>& standings) {
  std::ranges::sort(standings);
  std::vector<std::size_t> rows;
  const Standing* last = nullptr;
  for (const Standing& it : standings) {
    if (last == nullptr || it.group != last->group || it.second < last->second ||
        (it.first == last->first && it.second == last->second)) {
      rows.push_back(it.row);
      last = &it;
    }
  }
  return rows;
}

void place_points(ParetoFront& front, const std::array<OutcomeDraws, 2>& draws) {
  std::vector<ParetoFront::Point> points(front.candidates.rows());
  const auto standings_by = [&](const auto& value) {
    std::vector<Standing> standings(points.size());
    for (std::size_t row = 0; row < points.size(); ++row) {
      const auto cost = [&](std::size_t i) {
        return front.objectives.at(i).minimises ? value(i, row) : -value(i, row);
      };
      standings[row] = {front.groups.of_row[row], cost(0), cost(1), row};
    }
    return standings;
  };
  for (std::size_t row = 0; row < points.size(); ++row) {
    points[row].row = row;
    for (std::size_t i = 0; i < draws.size(); ++i) {
      Vector own(draws.at(i).of(row).begin(), draws.at(i).of(row).end());
      points[row].outcomes.at(i) = Prediction::of(own);
    }
  }
  const std::size_t count = std::max(draws[0].count, draws[1].count);
  for (std::size_t draw = 0; draw < count; ++draw) {
    auto standings =
        standings_by([&](std::size_t i, std::size_t row) { return draws.at(i).at(row, draw); });
    for (const std::size_t row : unbeaten(standings)) {
      ++points[row].probability;
    }
  }
  auto standings =
      standings_by([&](std::size_t i, std::size_t row) { return points[row].outcomes.at(i).q50; });
  for (const std::size_t row : unbeaten(standings)) {
    points[row].is_on_front = true;
  }
  for (const Standing& standing : standings) {
    front.points.emplace_back(points[standing.row]).probability /= static_cast<double>(count);
  }
}

std::array<Objective, 2> both_of(const std::vector<Objective>& objectives) {
  if (objectives.size() != 2 || objectives[0].outcome == objectives[1].outcome) {
    throw UserError(fmt::format("a front is of two outcomes; name each in {} or {}",
                                option::minimize.name(), option::maximize.name()));
  }
  return {objectives[0], objectives[1]};
}

}  // namespace

std::vector<Objective> objectives_of(const std::vector<std::string>& minimised,
                                     const std::vector<std::string>& maximised) {
  std::vector<Objective> objectives;
  for (const bool minimises : {true, false}) {
    for (const std::string& name : minimises ? minimised : maximised) {
      objectives.push_back({name, minimises});
    }
  }
  return objectives;
}

std::string grouping_among(std::vector<std::string> settings, const std::string& by,
                           std::vector<std::string>& notes) {
  std::string grouping = by.empty() && !settings.empty() ? settings[0] : by;
  std::erase(settings, grouping);
  for (const std::string& setting : settings) {
    notes.push_back(
        fmt::format("warning: the labels of the setting {} compete here as if it were an option.",
                    quote(setting)));
  }
  return grouping;
}

ParetoFront pareto(const std::vector<const Posterior*>& fits, const Table& candidates,
                   const std::vector<Objective>& objectives, const std::string& by,
                   PredictOptions options) {
  ParetoFront front{both_of(objectives)};
  const FittedOutcomes outcomes(fits);
  const Table rows = in_every_level(fits[0]->record(), candidates, by);
  std::vector<std::string> read{by};
  for (const Posterior* fit : fits) {
    std::ranges::copy_if(predictor_columns(fit->record()), std::back_inserter(read),
                         [&](const std::string& name) { return rows.has(name); });
  }
  front.candidates = distinct_candidates(fits[0]->record(), rows, read);
  front.groups = groups_by(front.candidates, by);
  options.enough_draws = draws_to_keep(front.candidates.rows());
  std::array<OutcomeDraws, 2> draws;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const std::vector<std::string>& names = outcomes.names();
    const auto found = std::ranges::find(names, objectives[i].outcome);
    if (found == names.end()) {
      throw UserError(fmt::format("no fit is of {}; they are of {}", quote(objectives[i].outcome),
                                  quote_all(names)));
    }
    draws.at(i) = outcomes.draws(found - names.begin(), front.candidates, options, front.notes);
  }
  place_points(front, draws);
  return front;
}

ParetoFront pareto(const Table& measured, const std::vector<Objective>& objectives,
                   const std::string& by) {
  ParetoFront front{.objectives = both_of(objectives), .is_measured = true};
  const std::string grouping = grouping_among(runs::varied_settings_in(measured), by, front.notes);
  const std::vector<std::string> names{measured.at(objectives[0].outcome).name,
                                       measured.at(objectives[1].outcome).name};
  const Table rows = without_missing(runs::with_outcomes(measured, names), {.numbers = names});
  std::vector<std::string> others = names;
  std::ranges::copy_if(rows.names(), std::back_inserter(others), [&](const std::string& name) {
    return rows.at(name).is_metadata && name != grouping && !rows.at(name).names_a_result;
  });
  const Table options = without_columns(rows, others);
  const Partition alike = partition_by(options, options.names());
  front.candidates = select_rows(options, {alike.first_row.begin(), alike.first_row.end()});
  front.groups = groups_by(front.candidates, grouping);
  add_new_notes(front.notes, rows.notes);
  std::array<OutcomeDraws, 2> means;
  for (std::size_t i = 0; i < means.size(); ++i) {
    const Numbers values = rows.measurements(names[i]);
    std::vector<Moments> moments(alike.first_row.size());
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      moments[alike.class_of_row[row]].add(values[row]);
    }
    std::ranges::transform(moments, std::back_inserter(means.at(i).values), &Moments::mean);
  }
  place_points(front, means);
  return front;
}

}  // namespace cenote
