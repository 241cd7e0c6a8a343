#include "analysis/evaluation/learner.h"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "analysis/evaluation/lasso.h"
#include "support/text.h"
#include "table/missing.h"
#include "table/rearrange.h"
#include "workflow/complete_rows.h"
#include "workflow/models.h"
#include "workflow/predict/new_rows.h"

namespace cenote {
namespace {

/// The errors of the rows' scores average out, so many rows need few draws each.
constexpr std::size_t draws_of_all_rows = 1U << 22U;
constexpr std::size_t fewest_draws_a_row = 200;

/// Predictions suffer from a fit only long after its summaries do.
constexpr double tolerable_rhat = 1.1;

constexpr const char* lasso_columns = R"(factor setting
columns x[option] with drop_redundant, minmax
data y
beta[setting, option] ~ laplace(0, 1)
y ~ normal(sum(option, beta[setting, option] * x[option]), 1))";

Vector row_of(const Numbers& block, std::size_t row, std::size_t rows) {
  Vector values(block.size() / rows);
  for (std::size_t j = 0; j < values.size(); ++j) {
    values[j] = block[row * values.size() + j];
  }
  return values;
}

}  // namespace

bool Learner::is_baseline(const std::string& name) {
  return name == "lasso_no_pooling" || name == "lasso_complete_pooling";
}

Learner Learner::named(const std::string& name, const std::vector<std::string>& overrides) {
  if (is_baseline(name)) {
    return {name, name == "lasso_no_pooling" ? Kind::LassoBySetting : Kind::LassoPooled,
            load_model({name, lasso_columns})};
  }
  return of(name, open_model(name, overrides));
}

Learner Learner::of(const std::string& name, Model model) {
  if (model.likelihoods.empty()) {
    throw UserError(
        fmt::format("the model {} has no likelihood, so there is nothing to predict", quote(name)));
  }
  require_numeric_response(model);
  return {name, Kind::Bayesian, std::move(model)};
}

void share_out(std::vector<Learner>& learners, const BindOptions& binding,
               const ConstantValues& constants) {
  for (Learner& learner : learners) {
    const auto is_anothers = [&](const auto& entry) {
      const auto has_it = [&](const Learner& each) {
        return each.model.find(entry.first) != nullptr;
      };
      return !has_it(learner) && std::ranges::any_of(learners, has_it);
    };
    learner.binding = binding;
    learner.constants = constants;
    std::erase_if(learner.binding.columns, is_anothers);
    std::erase_if(learner.constants, is_anothers);
  }
}

Table complete_rows(Table table, const std::vector<Learner>& learners) {
  for (const Learner& learner : learners) {
    table = complete_rows(table, learner.model, learner.binding);
  }
  return table;
}

Table complete_test_rows(Table test, const std::vector<Learner>& learners, const Table& training) {
  for (const Learner& learner : learners) {
    const BoundLearner bound(learner, training);
    match_unit(test, bound.response_column(), bound.whole());
    test = without_missing(complete_new_rows(test, learner.model, bound.whole()),
                           {.numbers = {bound.response_column()}});
  }
  return test;
}

BoundLearner::BoundLearner(Learner learner, const Table& table)
    : learner_(std::move(learner)),
      table_(table),
      whole_(bind_table(learner_.model, table, learner_.binding)) {}

const std::string& BoundLearner::response_column() const {
  return whole_.columns.at(learner_.model.likelihoods[0].name.text)[0].column;
}

ModelData BoundLearner::training_data(const Table& sample,
                                      const std::vector<std::size_t>& rows) const {
  ModelData data = bind_table(learner_.model, sample, learner_.binding);
  data.dropped = whole_.dropped;
  data.text_columns = whole_.text_columns;
  data.renamed_indicators = whole_.renamed_indicators;
  data.centres = whole_.centres;
  data.exclusive_pairs = whole_.exclusive_pairs;
  for (const auto& [name, columns] : whole_.columns) {
    if (learner_.model.is_response(name)) {
      continue;
    }
    data.columns[name] = columns;
    if (!learner_.model.at(name).is_per_row()) {
      continue;
    }
    for (ColumnData& column : data.columns[name]) {
      Numbers values(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        values.set(i, column.values[rows[i]]);
      }
      column.values = std::move(values);
    }
  }
  return data;
}

SampledFit BoundLearner::fit(const std::vector<std::size_t>& rows, FitOptions options,
                             const std::filesystem::path& scratch) const {
  const Table sample = select_rows(table_, rows);
  options.constants = learner_.constants;
  return sample_posterior({learner_.model, training_data(sample, rows), sample}, options, scratch);
}

Score BoundLearner::fit_and_score(const std::vector<std::size_t>& rows, const Table& test,
                                  const FitOptions& options,
                                  const std::filesystem::path& scratch) const {
  if (learner_.kind != Learner::Kind::Bayesian) {
    return score_lasso(training_data(select_rows(table_, rows), rows), test,
                       options.seed.value_or(0));
  }
  const SampledFit fit = this->fit(rows, options, scratch);

  const PredictOptions predictive{
      .threads = options.threads,
      .noise = PredictOptions::Noise::Independent,
      .enough_draws = std::max(fewest_draws_a_row, draws_of_all_rows / test.rows())};
  const Numbers y = test.numbers(response_column());
  Scorer scorer;
  for_each_row(*fit.posterior, test, predictive, {},
               [&](std::size_t row, std::span<double> draws) { scorer.add(draws, y[row]); });
  Score score = scorer.score();
  const Summary& summary = fit.result.summary;
  score.has_converged = summary.approximation ? summary.approximation->has_settled
                                              : !(summary.largest_rhat() > tolerable_rhat);
  return score;
}

/// As HyPerf's Bayesian models do, it standardises the response within each setting.
Score BoundLearner::score_lasso(const ModelData& data, const Table& test,
                                std::uint64_t seed) const {
  const Model& model = learner_.model;
  const Levels& settings = data.factors.at("setting").levels;
  const auto model_of = [&](std::size_t setting) {
    return learner_.kind == Learner::Kind::LassoPooled ? 0 : setting;
  };
  const Vector y = data.columns.at("y")[0].values.to_vector();
  const Transform scaling = learn_transform("standardize", "setting", y, settings.of_row);
  const Numbers x = transformed_values(model, data, model.at("x"));
  std::vector<std::vector<Observation>> observations(model_of(settings.labels.size() - 1) + 1);
  for (std::size_t row = 0; row < data.rows; ++row) {
    const std::size_t setting = settings.of_row[row];
    observations[model_of(setting)].push_back(
        {row_of(x, row, data.rows), scaling.apply(y[row], setting)});
  }
  Rng rng(seed);
  std::vector<LinearModel> fitted;
  fitted.reserve(observations.size());
  for (const std::vector<Observation>& rows : observations) {
    fitted.push_back(cross_validated_lasso(rows, rng));
  }

  const NewRows matched(model, data, test);
  if (matched.has_unseen_levels("setting")) {
    throw UserError(matched.describe_unseen("setting") +
                    ", and the lasso cannot predict for a new one");
  }
  const ModelData rows = matched.slice(0, test.rows());
  const Numbers new_x = transformed_values(model, rows, model.at("x"));
  const Numbers new_y = test.numbers(response_column());
  Scorer scorer;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const std::size_t setting = rows.factors.at("setting").levels.of_row[row];
    double predicted =
        scaling.invert(fitted[model_of(setting)](row_of(new_x, row, rows.rows)), setting);
    scorer.add({&predicted, 1}, new_y[row]);
  }
  return scorer.score();
}

}  // namespace cenote
