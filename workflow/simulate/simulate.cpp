#include "workflow/simulate/simulate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "support/memory.h"
#include "support/options.h"
#include "support/text.h"
#include "table/rearrange.h"
#include "workflow/predict/new_rows.h"
#include "workflow/predict/predict.h"

namespace cenote {
namespace {

std::vector<std::string> response_columns(const FitRecord& record) {
  std::vector<std::string> columns;
  columns.reserve(record.model.likelihoods.size());
  for (const ast::Statement& likelihood : record.model.likelihoods) {
    columns.push_back(record.data.columns.at(likelihood.name.text)[0].column);
  }
  return columns;
}

std::vector<std::vector<std::string>> labels_of_responses(const FitRecord& record) {
  std::vector<std::vector<std::string>> labels;
  labels.reserve(record.model.likelihoods.size());
  for (const ast::Statement& likelihood : record.model.likelihoods) {
    labels.push_back(labels_taken_by(record.model, record.data, likelihood.name.text));
  }
  return labels;
}

std::vector<std::string> describe_missing_limits(const FitRecord& record, const Table& table) {
  std::vector<std::string> lines;
  for (const ast::Statement& likelihood : record.model.likelihoods) {
    for (const auto* limit : {&likelihood.censored_below, &likelihood.censored_above}) {
      const auto data = limit->has_value() ? record.data.columns.find((*limit)->name.text)
                                           : record.data.columns.end();
      if (data != record.data.columns.end() && !table.has(data->second[0].column)) {
        lines.push_back(fmt::format("note: {} has no column {}, so nothing is censored at it",
                                    printable(table.origin()), quote(data->second[0].column)));
      }
    }
  }
  return lines;
}

}  // namespace

void SimulateOptions::validate() const {
  option::simulated_draws.require(draws);
  option::threads.require(threads);
}

void keep_gaps(const FitRecord& record, std::vector<Vector>& responses) {
  const auto is_gap = [](double value) { return std::isnan(value); };
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const Vector given =
        record.data.columns.at(record.model.likelihoods[i].name.text)[0].values.to_vector();
    if (!std::ranges::all_of(given, is_gap)) {
      std::ranges::transform(given, responses[i], responses[i].begin(),
                             [&](double own, double drawn) { return is_gap(own) ? own : drawn; });
    }
  }
}

Simulation simulate_from_prior(const BoundModel& design,
                               const std::map<std::string, double>& values,
                               const SimulateOptions& options) {
  options.validate();
  const FitRecord record{design.model(), design.data(), design.constants()};
  const GivenValues given = given_values(record, values);
  Simulator simulator(record, design.table(), given);
  Simulation result{response_columns(record), simulator.shapes()};
  result.labels = labels_of_responses(record);
  require_memory(static_cast<double>(options.draws) *
                     (design.table().rows() * result.columns.size() + total_size(result.shapes)) *
                     sizeof(double),
                 "simulating " + counted(options.draws, "table"));
  Rng rng(options.seed, Rng::Purpose::Simulation);
  while (result.draws.size() < options.draws) {
    result.draws.push_back(simulator.draw(rng, given));
    keep_gaps(record, result.draws.back().responses);
  }
  return result;
}

Simulation simulate_from_posterior(const Posterior& fit, const Table& table,
                                   const SimulateOptions& options) {
  options.validate();
  if (options.draws > fit.all_draws()) {
    throw UserError(fmt::format("{}: the fit has only {}", option::simulated_draws.name(),
                                counted(fit.all_draws(), "draw")));
  }
  const FitRecord& record = fit.record();
  Simulation result{response_columns(record)};
  result.labels = labels_of_responses(record);
  std::vector<std::string> drawn_throughout = result.columns;
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    if (record.model.likelihoods[i].ends_in_flat()) {
      drawn_throughout[i].clear();
    }
  }
  const Table design = with_stand_in_responses(record.model, &record.data, table, drawn_throughout);
  // A prediction refuses what cannot be known of the rows, such as a level that is not pooled.
  result.notes = predict_draws(
      fit, design,
      {.threads = options.threads, .noise = PredictOptions::Noise::Independent, .enough_draws = 1},
      [](const PredictedRows&) {});
  std::ranges::copy(describe_missing_limits(record, table), std::back_inserter(result.notes));

  const NewRows matched(record.model, record.data, design);
  const ModelData rows = matched.slice(0, design.rows());
  Simulator simulator(record, design, rows, matched.training_rows());
  GivenValues given;
  for (const ast::Statement& likelihood : record.model.likelihoods) {
    given[likelihood.name.text] =
        transformed_values(record.model, record.data, record.model.at(likelihood.name.text))
            .to_vector();
  }
  Rng rng(options.seed, Rng::Purpose::Simulation);
  std::vector<std::size_t> chosen(fit.all_draws());
  std::iota(chosen.begin(), chosen.end(), 0);
  rng.shuffle(chosen);
  for (const std::size_t draw : std::span(chosen).first(options.draws)) {
    for (const std::string& name : simulator.parameters()) {
      given[name] = fit.read_parameter(name, draw, 1);
    }
    result.draws.push_back(simulator.draw(rng, given));
  }
  return result;
}

}  // namespace cenote
