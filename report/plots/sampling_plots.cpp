#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "report/plots/figures.h"
#include "support/highest.h"
#include "support/wording.h"

namespace cenote::plots {
namespace {

constexpr std::size_t most_intervals = 40;
constexpr std::size_t most_variables = 24;
constexpr std::size_t most_traces = 6;
constexpr std::size_t most_chains = 8;
constexpr Point low_size{Chart::full_width, 170};

Figure interval_plot(const std::string& name, const Summary& summary,
                     const std::vector<std::size_t>& elements) {
  const auto shown = highest(elements, most_intervals,
                             [&](std::size_t i) { return std::abs(summary.elements[i].q50); });
  Axis x;
  std::vector<std::string> labels;
  for (const std::size_t* element : shown) {
    labels.push_back(summary.element_name(*element));
    x.include(summary.elements[*element].q05);
    x.include(summary.elements[*element].q95);
  }
  x.title = "median and 90% interval";
  Chart chart("Intervals of " + name, x, labels);
  for (std::size_t row = 0; row < shown.size(); ++row) {
    const DrawSummary& it = summary.elements[*shown[row]];
    if (std::isnan(it.q05 + it.q50 + it.q95)) {
      continue;
    }
    chart.line({chart.at(it.q05, row), chart.at(it.q95, row)}, {colour(0), 2});
    chart.dot(chart.at(it.q50, row), 3.5, colour(0),
              fmt::format("{:.4g} ({:.4g} to {:.4g})", it.q50, it.q05, it.q95));
  }
  const std::string part =
      shown.size() < elements.size()
          ? fmt::format(": the {} of {} that are farthest from 0", shown.size(), elements.size())
          : "";
  return {"intervals-" + name, name + part, chart.finish()};
}

std::string trace_plot(const std::string& name, const Vector& draws, const Vector& diverged,
                       std::size_t chains) {
  constexpr std::size_t most_points = 400;
  const std::size_t length = draws.size() / chains;
  Axis y;
  for (const double draw : draws) {
    y.include(draw);
  }
  Chart chart("Trace of " + name, {"draw of " + name, false, true, 1, static_cast<double>(length)},
              y, {}, low_size);
  for (std::size_t chain = 0; chain < std::min(chains, most_chains); ++chain) {
    std::vector<Point> points;
    for (std::size_t i = 0; i < length; i += 1 + length / most_points) {
      points.push_back(chart.at(i + 1.0, draws[chain * length + i]));
    }
    chart.line(points, {colour(chain), 0.7, 0.7});
  }
  for (std::size_t i = 0, marked = 0; i < draws.size() && marked < most_points; ++i) {
    if (diverged[i] == 0) {
      continue;
    }
    chart.dot(chart.at(i % length + 1.0, draws[i]), 2, ink);
    ++marked;
  }
  return chart.finish();
}

std::string rank_plot(const std::string& name, const Vector& draws, std::size_t chains) {
  constexpr std::size_t bins = 10;
  const std::size_t length = draws.size() / chains;
  std::vector<std::size_t> order(draws.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
    return std::strong_order(draws[a], draws[b]) < 0;
  });
  std::vector<std::array<double, bins>> percents(chains);
  Axis y{"% of a chain", false, false, 0, 200.0 / bins};
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    y.include(percents[order[rank] / length][rank * bins / order.size()] += 100.0 / length);
  }
  Chart chart("Ranks of " + name,
              {"rank of " + name + " among all chains, %", false, false, 0, 100}, y, {}, low_size);
  for (std::size_t chain = 0; chain < std::min(chains, most_chains); ++chain) {
    std::vector<Point> steps;
    for (std::size_t bin = 0; bin < bins; ++bin) {
      for (const double edge : {bin, bin + 1}) {
        steps.push_back(chart.at(100 * edge / bins, percents[chain][bin]));
      }
    }
    chart.line(steps, {colour(chain), 1.5, 0.8});
  }
  return chart.finish();
}

}  // namespace

Figures interval_plots(const Summary& summary) {
  Figures figures;
  std::size_t first = 0;
  for (const LabelledShape& shape : summary.shapes) {
    std::vector<std::size_t> elements(shape.size());
    std::iota(elements.begin(), elements.end(), first);
    first += shape.size();
    if (!elements.empty() && figures.size() < most_variables) {
      figures.push_back(interval_plot(shape.name, summary, elements));
    }
  }
  // Plots of a like height then stand side by side.
  std::ranges::stable_sort(figures, {},
                           [](const Figure& figure) { return figure.svg.size() / 1000; });
  if (summary.shapes.size() > most_variables) {
    figures.back().caption += fmt::format(". Later variables are left out; {} has them all.",
                                          wording().command("summary"));
  }
  return figures;
}

Figures chain_plots(const Posterior& fit, const Summary& summary) {
  const auto disagreement = [](const DrawSummary& element) {
    return std::isnan(element.rhat) ? 0 : element.rhat;
  };
  const Vector diverged = fit.read_statistic(Statistic::Diverging);
  Figures figures;
  for (const DrawSummary* element : highest(summary.elements, most_traces, disagreement)) {
    if (element->is_constant()) {
      continue;
    }
    const std::size_t number = element - summary.elements.data();
    const std::string name = summary.element_name(number);
    const Vector draws = fit.read_elements(number, 1);
    figures.push_back({"trace-" + name, name, trace_plot(name, draws, diverged, fit.chains())});
    figures.push_back({"ranks-" + name,
                       std::isnan(element->rhat) ? "Its draws are constant or undefined"
                                                 : fmt::format("R-hat {:.3f}, bulk ESS {:.0f}",
                                                               element->rhat, element->ess_bulk),
                       rank_plot(name, draws, fit.chains())});
  }
  return figures;
}

}  // namespace cenote::plots
