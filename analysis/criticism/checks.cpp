#include "analysis/criticism/checks.h"

#include <algorithm>
#include <cmath>

#include "analysis/decisions/candidates.h"
#include "compiler/check/law.h"
#include "compiler/ir/build.h"
#include "support/moments.h"
#include "support/options.h"
#include "workflow/predict/replay.h"
#include "workflow/predict/training_table.h"
#include "workflow/simulate/censoring.h"

namespace cenote {
namespace {

constexpr std::size_t enough_draws = 400;
constexpr std::size_t replicate_count = 30;

/// Each row's predictive mean, on the model's scale.
Vector fitted_values(const Posterior& fit, std::size_t threads) {
  Vector values(fit.record().data.rows);
  const PredictOptions options{{}, threads, PredictOptions::Noise::None, false, enough_draws};
  for_each_row(fit, training_table(fit.record()), options, {},
               [&](std::size_t row, std::span<double> draws) { values[row] = math::mean(draws); });
  return values;
}

bool is_pooled_normal(const Model& model, const Symbol& parameter) {
  bool has_population = false;
  ast::for_each_reference(parameter.statement, [&](const ast::Expression& use) {
    has_population = has_population || model.at(use.name.text).statement.is_variable();
  });
  const ast::Statement& statement = parameter.statement;
  return has_population && statement.kind == ast::Statement::Kind::Random &&
         Law(statement).distribution->gaussian == ir::GaussianForm::OfValue &&
         statement.bounds.empty() && !parameter.cycle && statement.otherwise.empty() &&
         !statement.is_increasing && !statement.is_correlated() && !parameter.dimensions.empty() &&
         model.is_factor(parameter.dimensions[0]);
}

}  // namespace

double PredictiveCheck::coverage() const {
  double covered = 0;
  for (std::size_t row = 0; row < observed.size(); ++row) {
    covered += covers(row) ? 1 : 0;
  }
  return covered / observed.size();
}

std::vector<PredictiveCheck> check_predictions(const Posterior& fit, std::size_t threads) {
  option::threads.require(threads);
  const FitRecord& record = fit.record();
  const Table table = training_table(record);
  std::vector<PredictiveCheck> checks;
  for (const ast::Statement& likelihood : record.model.likelihoods) {
    const ColumnData& column = record.data.columns.at(likelihood.name.text)[0];
    checks.push_back(
        {column.column, column.values.to_vector(), {}, std::vector<Vector>(replicate_count)});
  }
  predict_draws(fit, table, {{}, threads, PredictOptions::Noise::Independent, true, enough_draws},
                [&](const PredictedRows& rows) {
                  PredictiveCheck& check = checks[rows.response];
                  const Censoring censored(record, record.model.likelihoods[rows.response], table);
                  for (std::size_t i = 0; i < rows.count; ++i) {
                    if (std::isnan(check.observed[rows.first + i])) {
                      continue;
                    }
                    const std::span<double> draws = rows.draws(i);
                    for (double& draw : draws) {
                      draw = censored(draw, rows.first + i);
                    }
                    for (std::size_t k = 0; k < replicate_count; ++k) {
                      check.replicates[k].push_back(draws[k * draws.size() / replicate_count]);
                    }
                    check.predicted.push_back(Prediction::of(draws));
                  }
                });
  for (PredictiveCheck& check : checks) {
    std::erase_if(check.observed, [](double value) { return std::isnan(value); });
  }
  return checks;
}

std::vector<LevelMeans> level_means(const Posterior& fit, std::size_t threads) {
  option::threads.require(threads);
  const auto& [model, data] = std::tie(fit.record().model, fit.record().data);
  const Symbol& response = model.at(model.likelihoods.at(0).name.text);
  const ColumnData& column = data.columns.at(response.name())[0];
  std::vector<LevelMeans> all;
  // A response that is centred in each level has no means to shrink, and a censored one hides them.
  if (data.factors.empty() || model.likelihoods[0].is_censored() || !response.is_column() ||
      response.may_have_gaps() || std::ranges::any_of(column.transforms, [](const Transform& step) {
        return !step.factor.empty();
      })) {
    return all;
  }
  const Numbers observed = transformed_values(model, data, response);
  const Vector fitted = fitted_values(fit, threads);
  const Untransform undo(column.transforms, [](const Transform&) { return 0; });
  for (const auto& [name, factor] : data.factors) {
    std::vector<std::array<Moments, 2>> moments(factor.levels.labels.size());
    for (std::size_t row = 0; row < data.rows; ++row) {
      moments[factor.levels.of_row[row]][0].add(observed[row]);
      moments[factor.levels.of_row[row]][1].add(fitted[row]);
    }
    LevelMeans& means = all.emplace_back(LevelMeans{name, column.column});
    for (const auto& [own, of_fit] : moments) {
      means.levels.push_back(
          {factor.levels.labels[means.levels.size()], undo(own.mean()), undo(of_fit.mean())});
    }
  }
  return all;
}

std::vector<Pooling> pooling_factors(const Posterior& fit, std::size_t threads) {
  option::threads.require(threads);
  constexpr std::size_t most_elements = 2000;
  const FitRecord& record = fit.record();
  std::vector<Pooling> all;
  for (const LabelledShape& shape : fit.shapes()) {
    if (shape.size() == 0 || shape.size() > most_elements ||
        !is_pooled_normal(record.model, record.model.at(shape.name))) {
      continue;
    }
    const auto deviations = [&](const ir::Program& program) {
      const ir::Random& prior = *std::ranges::find(program.priors, shape.name, &ir::Random::name);
      const ir::Expr array = laid_out(
          (prior.value - prior.argument(ir::Role::Location)) / prior.argument(ir::Role::Scale),
          std::ranges::find(program.saved, shape.name, &ir::Quantity::name)->order);
      return Replay::Targets{{array}, array->axes};
    };
    const Vector draws =
        Replay(fit, {record.data, record.data.rows}, deviations).run(record.seed, 1, threads)[0];
    std::vector<Moments> moments(shape.size());
    for (std::size_t i = 0; i < draws.size(); ++i) {
      moments[i / fit.all_draws()].add(draws[i]);
    }
    Pooling& pooling = all.emplace_back(Pooling{shape});
    for (const Moments& of_element : moments) {
      pooling.shares.push_back(std::min(1.0, of_element.variance()));
    }
  }
  return all;
}

}  // namespace cenote
