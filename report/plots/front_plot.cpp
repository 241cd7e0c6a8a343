#include <algorithm>

#include <fmt/format.h>

#include "report/plots/figures.h"
#include "support/text.h"

namespace cenote::plots {
namespace {

Axis axis_of_outcome(const ParetoFront& front, std::size_t which) {
  constexpr double wide = 20;
  const Objective& objective = front.objectives.at(which);
  Axis axis{
      fmt::format("{} ({} is better)", objective.outcome, objective.minimises ? "less" : "more")};
  for (const ParetoFront::Point& point : front.points) {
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

}  // namespace

Figure front_plot(const ParetoFront& front) {
  constexpr std::size_t most_beaten_dots = 2000;
  const std::vector<std::string>& labels = front.groups.labels;
  std::vector<Chart::Key> legend;
  legend.reserve(labels.size() + 1);
  for (std::size_t group = 0; group < labels.size(); ++group) {
    legend.push_back({labels[group].empty() ? "the front" : labels[group], colour(group)});
  }
  legend.push_back({"beaten in both", faint});
  Chart chart("Pareto front", axis_of_outcome(front, 0), axis_of_outcome(front, 1), legend,
              {Chart::full_width, 420});
  const auto place = [&](const ParetoFront::Point& point) {
    return chart.at(point.outcomes[0].q50, point.outcomes[1].q50);
  };
  for (std::size_t i = 0; i < front.points.size();
       i += 1 + front.points.size() / most_beaten_dots) {
    chart.dot(place(front.points[i]), 2.5, faint);
  }
  std::map<std::size_t, Point> last_of_group;
  for (const ParetoFront::Point& point : front.points) {
    if (!point.is_on_front) {
      continue;
    }
    const std::size_t group = front.groups.of_row[point.row];
    const auto& [x, y] = point.outcomes;
    const Point here = place(point);
    const Point last = std::exchange(last_of_group.emplace(group, here).first->second, here);
    chart.line({last, {here.x, last.y}, here}, {colour(group), 1.5});
    chart.line({chart.at(x.q05, y.q50), chart.at(x.q95, y.q50)}, {colour(group), 1, 0.4});
    chart.line({chart.at(x.q50, y.q05), chart.at(x.q50, y.q95)}, {colour(group), 1, 0.4});
    chart.dot(here, 3.5, colour(group), cells_of_row(front.candidates, point.row));
  }
  return {"front", "The configurations that no other beats in both outcomes.", chart.finish()};
}

}  // namespace cenote::plots
