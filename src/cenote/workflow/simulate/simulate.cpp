#include "cenote/workflow/simulate/simulate.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "cenote/support/text.h"
#include "cenote/table/rearrange.h"
#include "cenote/workflow/predict/predict.h"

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

}  // namespace

ModelData bind_design(const Model& model, const Table& table, const BindOptions& options) {
  Assignment placeholders;
  Model untransformed = model;
  for (const ast::Statement& likelihood : model.likelihoods) {
    const std::string& name = likelihood.name.text;
    const std::string& column = options.columns.contains(name) ? options.columns.at(name) : name;
    if (table.has(column)) {
      continue;
    }
    placeholders[column] = "1";
    untransformed.symbols[model.position_of_symbol.at(name)].statement.transforms.clear();
  }
  ModelData data = bind_table(
      untransformed, placeholders.empty() ? table : under_each(table, {placeholders}), options);
  for (const ast::Statement& likelihood : model.likelihoods) {
    ColumnData& column = data.columns.at(likelihood.name.text)[0];
    if (!placeholders.contains(column.column)) {
      continue;
    }
    for (const auto& [name, factor] : model.at(likelihood.name.text).statement.transforms) {
      const std::size_t levels = name.text == "log" ? 0
                                 : factor.text.empty()
                                     ? 1
                                     : data.factors.at(factor.text).levels.labels.size();
      column.transforms.push_back({name.text, factor.text, Vector(levels, 0), Vector(levels, 1)});
      if (levels > 0) {
        data.warnings.push_back(fmt::format(
            "note: {} has no column {}, so {} has nothing to learn from and does nothing",
            printable(table.origin()), quote(column.column), name.text));
      }
    }
  }
  return data;
}

Simulation simulate_from_prior(const FitRecord& record, const Table& table,
                               const GivenValues& given, const SimulateOptions& options) {
  Simulator simulator(record, table, given);
  Simulation result{response_columns(record), simulator.shapes()};
  Rng rng(options.seed, Rng::Purpose::Simulation);
  while (result.draws.size() < options.draws) {
    result.draws.push_back(simulator.draw(rng));
  }
  return result;
}

Simulation simulate_from_posterior(const Posterior& fit, const Table& table,
                                   const SimulateOptions& options) {
  if (options.draws > fit.all_draws()) {
    throw UserError(fmt::format("--draws: the fit has only {}", counted(fit.all_draws(), "draw")));
  }
  const FitRecord& record = fit.record();
  Simulation result{response_columns(record)};
  result.draws.assign(options.draws,
                      {{}, std::vector(result.columns.size(), Vector(table.rows()))});
  std::vector<std::size_t> chosen;
  constexpr std::size_t enough_to_choose_from = 200;
  const PredictOptions predictive{options.seed, options.threads, PredictOptions::Noise::Independent,
                                  true, std::max(options.draws, enough_to_choose_from)};
  result.notes = predict_draws(fit, table, predictive, [&](const PredictedRows& rows) {
    if (chosen.empty()) {
      chosen.resize(rows.draws(0).size());
      std::iota(chosen.begin(), chosen.end(), 0);
      Rng(options.seed, Rng::Purpose::Simulation).shuffle(chosen);
    }
    const Censoring censored(record, record.model.likelihoods[rows.response], table);
    for (std::size_t draw = 0; draw < options.draws; ++draw) {
      for (std::size_t i = 0; i < rows.count; ++i) {
        result.draws[draw].responses[rows.response][rows.first + i] =
            censored(rows.draws(i)[chosen[draw]], rows.first + i);
      }
    }
  });
  return result;
}

}  // namespace cenote
