#include <algorithm>

#include <fmt/format.h>

#include "report/plots/figures.h"
#include "support/text.h"

namespace cenote::plots {
namespace {

using FrontPoints = std::span<const ParetoFront::Point>;

constexpr double front_height = 380;
constexpr double legend_room = 40;

Axis axis_of_outcome(const ParetoFront& front, FrontPoints points, std::size_t which) {
  constexpr double wide = 20;
  const Objective& objective = front.objectives.at(which);
  Axis axis{
      fmt::format("{} ({} is better)", objective.outcome, objective.minimises ? "less" : "more")};
  for (const ParetoFront::Point& point : points) {
    const Prediction& outcome = point.outcomes.at(which);
    axis.include(point.is_on_front ? outcome.q05 : outcome.q50);
    axis.include(point.is_on_front ? outcome.q95 : outcome.q50);
  }
  axis.is_log = axis.least > 0 && axis.most > wide * axis.least;
  return axis;
}

std::string cells_of_row(const Table& table, std::size_t row) {
  std::vector<std::string> pairs;
  for (const auto& column : table.columns()) {
    pairs.push_back(fmt::format("{}={}", column->name, column->cells[row]));
  }
  return join(pairs, ", ");
}

Chart front_of_group(const ParetoFront& front, FrontPoints points, const std::string& label) {
  constexpr std::size_t most_beaten_dots = 1000;
  Chart chart("Pareto front", axis_of_outcome(front, points, 0), axis_of_outcome(front, points, 1),
              {{label.empty() ? "the front" : label, colour(0)}, {"beaten in both", grey}},
              {Chart::full_width, front_height - legend_room});
  const auto place = [&](const ParetoFront::Point& point) {
    return chart.at(point.outcomes[0].q50, point.outcomes[1].q50);
  };
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / most_beaten_dots) {
    chart.dot(place(points[i]), 2, grey);
  }
  Point last = place(points[0]);
  for (const ParetoFront::Point& point : points) {
    if (point.is_on_front) {
      const auto& [x, y] = point.outcomes;
      const Point here = place(point);
      chart.line({last, {here.x, last.y}, here}, {colour(0), 1.5});
      chart.line({chart.at(x.q05, y.q50), chart.at(x.q95, y.q50)}, {colour(0), 1, 0.4});
      chart.line({chart.at(x.q50, y.q05), chart.at(x.q50, y.q95)}, {colour(0), 1, 0.4});
      chart.dot(here, 3.5, colour(0), cells_of_row(front.candidates, point.row));
      last = here;
    }
  }
  return chart;
}

}  // namespace

/// Each group has axes of its own, since workloads differ far more than configurations do.
Figure front_plot(const ParetoFront& front) {
  Svg all(Chart::full_width, front_height * front.groups.labels.size(), "Pareto fronts");
  const auto group_of = [&](const ParetoFront::Point& point) {
    return front.groups.of_row[point.row];
  };
  for (auto first = front.points.begin(); first != front.points.end();) {
    const std::int32_t group = group_of(*first);
    const auto end = std::ranges::upper_bound(front.points, group, {}, group_of);
    all.picture({0, front_height * group},
                front_of_group(front, {first, end}, front.groups.labels[group]));
    first = end;
  }
  return {"front", "The configurations that no other beats in both outcomes.", all.finish()};
}

}  // namespace cenote::plots
