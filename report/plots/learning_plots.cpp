#include <algorithm>
#include <cmath>

#include "report/plots/figures.h"

namespace cenote::plots {

Figure learning_curves(const Evaluation& evaluation) {
  Axis x{"training rows of a setting, for each option", true};
  Axis y{"pMAPE, %", true};
  std::vector<Chart::Key> legend;
  std::vector<Evaluation::Cell> cells = evaluation.cells;
  for (const Evaluation::Cell& cell : cells) {
    x.include(cell.alpha);
    for (const double value :
         {cell.pmape, cell.pmape - cell.pmape_error, cell.pmape + cell.pmape_error}) {
      y.include(value);
    }
    if (legend.empty() || legend.back().label != cell.learner) {
      legend.push_back({cell.learner, colour(legend.size())});
    }
  }
  std::ranges::stable_sort(cells, {}, &Evaluation::Cell::alpha);
  Chart chart("Learning curves", x, y, legend);
  for (const Chart::Key& key : legend) {
    std::vector<Point> points;
    for (const Evaluation::Cell& cell : cells) {
      if (cell.learner != key.label || std::isnan(cell.pmape)) {
        continue;
      }
      chart.dot(points.emplace_back(chart.at(cell.alpha, cell.pmape)), 3, key.colour);
      chart.line({chart.at(cell.alpha, cell.pmape - cell.pmape_error),
                  chart.at(cell.alpha, cell.pmape + cell.pmape_error)},
                 {key.colour});
    }
    chart.line(points, {key.colour, 1.5});
  }
  return {"learning-curves", "Errors of prediction, with their standard errors.", chart.finish()};
}

Figure spectrum_plot(const fourier::Predictor& predictor) {
  constexpr std::size_t most_terms = 30;
  const std::vector<fourier::Term>& terms = predictor.spectrum.terms;
  const std::vector<double> energy = predictor.spectrum.energy_captured();
  Axis x{"share of the energy, %", false, false, 0, 100};
  std::vector<std::string> labels;
  for (std::size_t i = 1; i < terms.size() && i <= most_terms; ++i) {
    labels.push_back(fourier::name_of(terms[i].parity, predictor.options));
  }
  Chart chart("Spectrum of " + predictor.target, x, labels,
              {{"a positive coefficient", colour(0)},
               {"a negative one", colour(1)},
               {"all terms so far", ink}});
  std::vector<Point> so_far;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    chart.line({chart.at(0, row), chart.at(100 * (energy[row + 1] - energy[row]), row)},
               {colour(terms[row + 1].coefficient > 0 ? 0 : 1), 11});
    chart.dot(so_far.emplace_back(chart.at(100 * energy[row + 1], row)), 2.5, ink);
  }
  chart.line(so_far, {ink});
  return {"spectrum", "The largest terms.", chart.finish()};
}

}  // namespace cenote::plots
