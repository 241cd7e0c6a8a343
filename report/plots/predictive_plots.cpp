#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/criticism/checks.h"
#include "report/plots/figures.h"
#include "support/highest.h"

namespace cenote::plots {
namespace {

constexpr std::size_t most_rows = 40;

/// Logarithmic where positive values span decades.
Axis axis_for(const std::string& title, const Vector& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return {title, least > 0 && most > 30 * least, false, least, most};
}

Figure distribution_plot(const PredictiveCheck& check) {
  constexpr std::size_t steps = 100;
  Axis x = axis_for(check.column, check.observed);
  for (Vector replicate : check.replicates) {
    for (const double probability : {0.02, 0.98}) {
      x.include(quantile(replicate, probability));
    }
  }
  Chart chart("Distribution of " + check.column, x, {"share of rows below", false, false, 0, 1},
              {{"observed", ink}, {"simulated from the fit", colour(5)}});
  const auto draw = [&](Vector values, const Stroke& stroke) {
    std::ranges::sort(values);
    const std::size_t count = std::min(steps, values.size());
    std::vector<Point> points;
    for (std::size_t i = 0; i < count; ++i) {
      for (const double height : {i, i + 1}) {
        points.push_back(
            chart.at(values[(2 * i + 1) * values.size() / (2 * count)], height / count));
      }
    }
    chart.line(points, stroke);
  };
  for (const Vector& replicate : check.replicates) {
    draw(replicate, {colour(5), 1, 0.5});
  }
  draw(check.observed, {ink, 2});
  return {"distribution-" + check.column,
          "The observed values should look like one of the simulated tables.", chart.finish()};
}

std::string rows_against_predictions(const PredictiveCheck& check) {
  constexpr std::size_t most_points = 300;
  const std::size_t rows = check.observed.size();
  Axis x = axis_for(check.column, check.observed);
  std::vector<std::size_t> shown;
  for (std::size_t row = 0; row < rows; row += 1 + rows / most_points) {
    shown.push_back(row);
    x.include(check.predicted[row].q05);
    x.include(check.predicted[row].q95);
  }
  Axis y = x;
  y.title = "predicted, with 90% interval";
  Chart chart("Predictions of " + check.column, x, y);
  chart.line({chart.at(x.least, x.least), chart.at(x.most, x.most)}, {grey});
  for (const std::size_t row : shown) {
    const Prediction& it = check.predicted[row];
    const char* tint = colour(check.covers(row) ? 0 : 1);
    chart.line({chart.at(check.observed[row], it.q05), chart.at(check.observed[row], it.q95)},
               {tint, 1, 0.35});
    chart.dot(chart.at(check.observed[row], it.q50), 2, tint);
  }
  return chart.finish();
}

Figure row_plot(const PredictiveCheck& check) {
  return {"predictions-" + check.column,
          fmt::format("{:.0f}% of {} rows are within their 90% interval; the others are orange. "
                      "These rows were fitted, so new ones do worse.",
                      100 * check.coverage(), check.observed.size()),
          rows_against_predictions(check)};
}

Figure level_plot(const LevelMeans& means) {
  const auto shown = highest(means.levels, most_rows, [](const LevelMeans::Level& level) {
    return std::abs(level.own - level.fitted);
  });
  Vector values;
  std::vector<std::string> labels;
  for (const LevelMeans::Level* level : shown) {
    labels.push_back(level->label);
    values.insert(values.end(), {level->own, level->fitted});
  }
  Chart chart("Shrinkage by " + means.factor, axis_for("mean " + means.column, values), labels,
              {{"its own rows", grey}, {"the model", colour(0)}});
  for (std::size_t row = 0; row < shown.size(); ++row) {
    chart.line({chart.at(shown[row]->own, row), chart.at(shown[row]->fitted, row)}, {grey});
    chart.dot(chart.at(shown[row]->own, row), 4.5, grey);
    chart.dot(chart.at(shown[row]->fitted, row), 3, colour(0));
  }
  const std::string part =
      shown.size() < means.levels.size()
          ? fmt::format(", for the {} of {} that it moves most", shown.size(), means.levels.size())
          : "";
  return {"shrinkage-" + means.factor,
          fmt::format("The mean of each {}, and where the model puts it{}.", means.factor, part),
          chart.finish()};
}

Figure pooling_plot(const Pooling& pooling) {
  std::vector<std::string> labels = pooling.shape.dimensions[0].labels;
  const std::size_t dots_a_row = pooling.shares.size() / labels.size();
  const std::string part = labels.size() > most_rows ? fmt::format(" The first {} of {} are shown.",
                                                                   most_rows, labels.size())
                                                     : "";
  labels.resize(std::min(labels.size(), most_rows));
  Axis x{"0: its own rows decide; 1: the population does", false, false, 0, 1};
  Chart chart("Pooling of " + pooling.shape.name, x, labels);
  for (std::size_t i = 0; i < labels.size() * dots_a_row; ++i) {
    const std::size_t row = i / dots_a_row;
    chart.dot(chart.at(pooling.shares[i], row), 3, colour(0), pooling.shape.element_name(i));
  }
  return {"pooling-" + pooling.shape.name,
          fmt::format("How far each {} is pooled: the share of the population's variance that the "
                      "data leave.{}",
                      pooling.shape.name, part),
          chart.finish()};
}

}  // namespace

Figures predictive_plots(const std::vector<PredictiveCheck>& checks) {
  Figures figures;
  for (const PredictiveCheck& check : checks) {
    figures.insert(figures.end(), {distribution_plot(check), row_plot(check)});
  }
  return figures;
}

Figure left_out_plot(const PredictiveCheck& check) {
  return {
      "left-out-" + check.column,
      "Each row is predicted by a fit that did not see it. Those outside their 90% interval are "
      "orange.",
      rows_against_predictions(check)};
}

Figures shrinkage_plots(const std::vector<LevelMeans>& means,
                        const std::vector<Pooling>& poolings) {
  Figures figures;
  std::ranges::transform(means, std::back_inserter(figures), level_plot);
  std::ranges::transform(poolings, std::back_inserter(figures), pooling_plot);
  return figures;
}

}  // namespace cenote::plots
