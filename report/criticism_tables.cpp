#include "report/criticism_tables.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "support/highest.h"
#include "support/text.h"

namespace cenote {
namespace {

using Cell = ResultTable::Cell;
using Style = ResultTable::Column::Style;

/// One element's summary under each variant that has it.
struct Swept {
  std::string name;
  std::vector<std::pair<const Sweep::Variant*, Sweep::Element>> under;

  double shift(const Sweep::Element& summary) const {
    const Sweep::Element& first = under[0].second;
    return summary.mean == first.mean ? 0 : (summary.mean - first.mean) / first.sd;
  }
  double greatest_shift() const {
    double greatest = 0;
    for (const auto& [variant, summary] : under) {
      greatest = std::max(greatest, std::abs(shift(summary)));
    }
    return greatest;
  }
};

std::vector<Swept> by_element(const Sweep& sweep) {
  std::vector<Swept> elements;
  std::map<std::string, std::size_t> position;
  for (const Sweep::Variant& variant : sweep.variants) {
    for (const Sweep::Element& element : variant.fitted.elements) {
      const auto [entry, is_new] = position.emplace(element.name, position.size());
      if (is_new) {
        elements.push_back({entry->first});
      }
      elements[entry->second].under.emplace_back(&variant, element);
    }
  }
  return elements;
}

}  // namespace

ResultTable simulated_table(const Simulation& simulation, const Table& design) {
  ResultTable table{.input = &design};
  for (const std::string& column : simulation.columns) {
    table.columns.push_back({column});
  }
  std::string number = "draw";
  while (design.has(number) || std::ranges::count(simulation.columns, number) > 0) {
    number.insert(0, "simulated_");
  }
  const bool is_numbered = simulation.draws.size() > 1;
  if (is_numbered) {
    table.columns.push_back({number, Style::Whole});
  }
  std::vector<Vector> codes(simulation.columns.size());
  std::ranges::transform(simulation.labels, codes.begin(), codes_of_labels);
  for (std::size_t draw = 0; draw < simulation.draws.size(); ++draw) {
    for (std::size_t row = 0; row < design.rows(); ++row) {
      table.input_rows.push_back(row);
      std::vector<Cell>& cells = table.rows.emplace_back();
      for (std::size_t i = 0; i < simulation.columns.size(); ++i) {
        const double value = simulation.draws[draw].responses[i][row];
        cells.push_back(
            codes[i].empty()
                ? Cell(value)
                : Cell(
                      simulation.labels[i][std::ranges::find(codes[i], value) - codes[i].begin()]));
      }
      if (is_numbered) {
        cells.emplace_back(draw + 1.0);
      }
    }
  }
  return table;
}

ResultTable simulated_parameters_table(const Simulation& simulation) {
  ResultTable table{{{"draw", Style::Whole}, {"parameter"}, {"value"}}};
  for (std::size_t draw = 0; draw < simulation.draws.size(); ++draw) {
    const double* value = simulation.draws[draw].elements.data();
    for (const LabelledShape& shape : simulation.shapes) {
      for (std::size_t i = 0; i < shape.size(); ++i) {
        table.rows.push_back({draw + 1.0, shape.element_name(i), *value++});
      }
    }
  }
  return table;
}

ResultTable comparison_table(const Comparison& comparison) {
  ResultTable table{{{"fit"},
                     {"elpd"},
                     {"se"},
                     {"elpd_diff"},
                     {"dse"},
                     {"p_loo"},
                     {"weight", Style::ThreeDecimals},
                     {"max_pareto_k", Style::ThreeDecimals},
                     {"high_k_rows", Style::Whole}}};
  for (const Comparison::Entry& entry : comparison.entries) {
    const Vector& k = entry.loo.pareto_k;
    table.rows.push_back({entry.name, entry.elpd, entry.error, entry.difference,
                          entry.difference_error, entry.loo.effective_parameters, entry.weight,
                          std::accumulate(k.begin(), k.end(), k[0],
                                          [](double a, double b) { return std::fmax(a, b); }),
                          static_cast<double>(entry.unreliable_rows)});
  }
  return table;
}

ResultTable pointwise_table(const Comparison& comparison) {
  ResultTable table{{{"fit"}, {"row", Style::Whole}, {"elpd"}, {"pareto_k", Style::ThreeDecimals}}};
  for (const Comparison::Entry& entry : comparison.entries) {
    for (std::size_t row = 0; row < entry.loo.elpd.size(); ++row) {
      table.rows.push_back({entry.name, row + 1.0, entry.loo.elpd[row], entry.loo.pareto_k[row]});
    }
  }
  return table;
}

std::string describe(const Comparison& comparison) {
  for (const Comparison::Entry& entry : comparison.entries) {
    if (10 * entry.unreliable_rows > entry.loo.elpd.size()) {
      return fmt::format(
          "No verdict: the estimate for {} is unreliable in over a tenth of the rows.\n",
          quote(entry.name));
    }
  }
  std::vector<std::string> close;
  for (const Comparison::Entry& entry : std::span(comparison.entries).subspan(1)) {
    if (-entry.difference < std::max(4.0, 2 * entry.difference_error)) {
      close.push_back(entry.name);
    }
  }
  if (comparison.entries.size() == 1) {
    return "Name more fits to compare this one with.\n";
  }
  return fmt::format(
      "{} predicts best{}.\n", quote(comparison.entries[0].name),
      close.empty() ? ", by over two standard errors"
                    : fmt::format(", but these rows cannot tell it from {}", quote_all(close)));
}

ResultTable calibration_table(const Calibration& calibration, std::size_t most) {
  ResultTable table{{{"quantity"},
                     {"mean_rank", Style::ThreeDecimals},
                     {"coverage90", Style::ThreeDecimals},
                     {"p_value"},
                     {"failed"}}};
  for (const auto* it : highest(calibration.quantities, most,
                                [](const auto& quantity) { return -quantity.p_value; })) {
    table.rows.push_back({it->name, it->mean_rank, it->coverage90, it->p_value, it->has_failed});
  }
  return table;
}

std::string describe(const Calibration& calibration) {
  const std::string of_all = fmt::format("{} quantities, over {}", calibration.quantities.size(),
                                         counted(calibration.fitted, "simulation"));
  if (calibration.failures() == 0) {
    return fmt::format("Calibrated: the ranks are as uniform as chance allows for all {}.\n",
                       of_all);
  }
  return fmt::format(
      "Not calibrated: the ranks are not uniform for {} of {}. A mean rank above 0.5 says that the "
      "posterior is too low, and a coverage below 0.9 that it is too narrow.\n",
      calibration.failures(), of_all);
}

ResultTable sensitivity_table(const Sensitivity& sensitivity, std::size_t most) {
  constexpr std::array verdicts{"fine", "prior and data conflict", "strong prior, weak data"};
  ResultTable table{{{"parameter"},
                     {"prior", Style::ThreeDecimals},
                     {"likelihood", Style::ThreeDecimals},
                     {"diagnosis"}}};
  for (const auto* it :
       highest(sensitivity.elements, most, [](const auto& element) { return element.to_prior; })) {
    table.rows.push_back({it->name, it->to_prior, it->to_likelihood,
                          std::string(verdicts[static_cast<std::size_t>(it->verdict)])});
  }
  return table;
}

std::string describe(const Sensitivity& sensitivity) {
  const auto sentence = [&](Sensitivity::Verdict verdict, std::string_view meaning) {
    std::vector<std::string> names;
    for (const Sensitivity::Element& element : sensitivity.elements) {
      if (element.verdict == verdict) {
        names.push_back(element.name);
      }
    }
    return names.empty() ? "" : fmt::format("For {}, {}\n", quote_all(names, 5), meaning);
  };
  const std::string text = sentence(Sensitivity::Verdict::Conflict,
                                    "the prior and the data may pull different ways: ask whether "
                                    "the prior says what you believe.") +
                           sentence(Sensitivity::Verdict::WeakData,
                                    "the data say little, and the result is mostly the prior's: be "
                                    "ready to defend it, or measure more.");
  return text.empty()
             ? "No result leans on the priors: making them stronger or weaker changes little.\n"
             : text;
}

ResultTable sweep_table(const Sweep& sweep, std::size_t most) {
  std::set<std::string> constants;
  for (const Sweep::Variant& variant : sweep.variants) {
    for (const auto& [name, value] : variant.varied) {
      constants.insert(name);
    }
  }
  ResultTable table{{{"parameter"},
                     {"model"},
                     {"mean"},
                     {"sd"},
                     {"q05"},
                     {"q95"},
                     {"shift", Style::ThreeDecimals},
                     {"rhat", Style::ThreeDecimals}}};
  auto place = table.columns.begin() + 2;
  for (const std::string& name : constants) {
    const bool is_taken = std::ranges::count(table.columns, name, &ResultTable::Column::name) > 0;
    place = table.columns.insert(place, ResultTable::Column{is_taken ? "const " + name : name}) + 1;
  }
  const std::vector<Swept> elements = by_element(sweep);
  for (const Swept* element : highest(elements, most, std::mem_fn(&Swept::greatest_shift))) {
    for (const auto& [variant, it] : element->under) {
      std::vector<Cell> cells{element->name, sweep.models[variant->model]};
      for (const std::string& name : constants) {
        cells.emplace_back(variant->varied.contains(name) ? variant->varied.at(name)
                                                          : std::nan(""));
      }
      cells.insert(cells.end(), {it.mean, it.sd, it.q05, it.q95, element->shift(it), it.rhat});
      table.rows.push_back(std::move(cells));
    }
  }
  return table;
}

}  // namespace cenote
