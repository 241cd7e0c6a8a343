#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "report/plots/figures.h"

namespace cenote::plots {
namespace {

constexpr double series_height = 260;
constexpr double room_between_series = 40;
constexpr std::size_t most_series = 24;

/// Those with the largest steps; or without any, the first few.
std::vector<std::size_t> series_to_show(const Changes& changes) {
  constexpr std::size_t shown_without_steps = 4;
  std::vector<Changes::Step> steps = changes.steps;
  std::ranges::stable_sort(steps, std::greater<>(), [](const Changes::Step& step) {
    return std::abs(std::log1p(step.change.q50));
  });
  std::vector<std::size_t> shown;
  for (const Changes::Step& step : steps) {
    if (shown.size() < most_series && std::ranges::count(shown, step.series) == 0) {
      shown.push_back(step.series);
    }
  }
  while (steps.empty() && shown.size() < std::min(shown_without_steps, changes.series.size() - 1)) {
    shown.push_back(shown.size());
  }
  return shown;
}

Chart frame_of_series(const Changes& changes, const Changes::Series& series) {
  Axis commits{.title = "commit, from the oldest", .is_whole = true};
  commits.include(1);
  commits.include(static_cast<double>(changes.commits.size()));
  Axis change{"% slower than at first"};
  for (const auto& [commit, value] : series.runs) {
    change.include(100 * value);
    change.include(100 * series.levels[commit]);
  }
  return {series.name,
          commits,
          change,
          {{series.name, colour(0)}, {"runs", grey}, {"steps", colour(1)}},
          {Chart::full_width, series_height - room_between_series}};
}

Chart chart_of_series(const Changes& changes, std::size_t number) {
  const Changes::Series& series = changes.series[number];
  Chart chart = frame_of_series(changes, series);
  const auto at = [&](double commit, double change) { return chart.at(commit + 1, 100 * change); };
  for (const auto& [commit, value] : series.runs) {
    chart.dot(at(commit, value), 2, grey, changes.commits[commit]);
  }
  std::vector<Point> line;
  for (std::size_t commit = 0; commit < series.levels.size(); ++commit) {
    if (const double level = series.levels[commit]; !std::isnan(level)) {
      const double half = line.empty() ? 0 : 0.5;
      line.insert(line.end(), {at(commit - half, level), at(commit, level)});
      if (commit + 1 < series.levels.size()) {
        line.push_back(at(commit + 0.5, level));
      }
    }
  }
  chart.line(line, {colour(0), 1.5});
  for (const Changes::Step& step : changes.steps) {
    if (step.series == number) {
      const double middle = (series.levels[step.first - 1] + series.levels[step.last]) / 2;
      const Point centre = at(step.likeliest - 0.5, middle);
      const std::string words =
          fmt::format("{:+.1f}% at {}", 100 * step.change.q50, changes.commits[step.likeliest]);
      chart.line({at(step.first - 1.0, middle), at(step.last, middle)}, {colour(1), 3, 0.6});
      chart.dot(centre, 4, colour(1), words);
      const bool is_late = 2 * step.likeliest > changes.commits.size();
      chart.label({centre.x + (is_late ? -6 : 6), centre.y - 10}, words,
                  is_late ? Anchor::End : Anchor::Start);
    }
  }
  return chart;
}

}  // namespace

Figure step_plot(const Changes& changes) {
  const std::vector<std::size_t> shown = series_to_show(changes);
  Svg all(Chart::full_width, series_height * shown.size(), "Steps");
  for (std::size_t i = 0; i < shown.size(); ++i) {
    all.picture({0, series_height * i}, chart_of_series(changes, shown[i]));
  }
  return {"steps", "The benchmarks with the largest steps.", all.finish()};
}

}  // namespace cenote::plots
