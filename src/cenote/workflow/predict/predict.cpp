#include "cenote/workflow/predict/predict.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "cenote/runtime/diagnostics/diagnostics.h"
#include "cenote/support/parallel.h"
#include "cenote/workflow/predict/replay.h"

namespace cenote {
namespace {

/// Rows are taken in slices, so that memory does not grow with the table.
constexpr std::size_t draws_a_slice = 1U << 23U;

/// Adds the noise to one slice's rows for one likelihood, and undoes the response's transforms.
struct NoiseStep {
  const ast::Statement& likelihood;
  const Table& table;
  const ModelData& rows;
  std::size_t first_in_table;
  std::size_t first_in_slice;
  std::span<const std::vector<double>> arguments;

  /// Each row gets the same random numbers, so that its place in the table does not matter.
  Prediction predict(std::size_t row, std::size_t draws, Rng rng) const {
    const ir::Distribution& distribution = *ir::find_distribution(likelihood.value.name.text);
    std::vector<double> values(draws);
    std::vector<double> given(arguments.size());
    for (std::size_t draw = 0; draw < draws; ++draw) {
      for (std::size_t k = 0; k < given.size(); ++k) {
        given[k] = arguments[k][row * draws + draw];
      }
      if (const std::optional<std::size_t> bad = distribution.first_invalid(given)) {
        throw UserError(likelihood.value.operands[*bad].name.span,
                        fmt::format("{}, but it is {:.6g} at {}", distribution.requirement(*bad),
                                    given[*bad], table.place(first_in_table + row)));
      }
      values[draw] = distribution.draw(rng, given.data());
    }
    const std::vector<Transform>& transforms = rows.columns.at(likelihood.name.text)[0].transforms;
    for (std::size_t i = transforms.size(); i-- > 0;) {
      const Transform& step = transforms[i];
      const std::size_t level =
          step.factor.empty() ? 0
                              : rows.factors.at(step.factor).levels.of_row[first_in_slice + row];
      for (double& value : values) {
        value = step.invert(value, level);
      }
    }
    const double mean = std::reduce(values.begin(), values.end()) / draws;
    return {mean, quantile(values, 0.05), quantile(values, 0.5), quantile(values, 0.95)};
  }
};

}  // namespace

Predictions predict(const FitFile& fit, const Table& table, const PredictOptions& options) {
  const Model& model = fit.record().model;
  if (model.likelihoods.empty()) {
    throw UserError("the fit's model has no likelihood, so there is nothing to predict");
  }
  const std::uint64_t seed = options.seed.value_or(fit.record().seed);
  const std::size_t threads =
      std::max<std::size_t>(1, options.threads.value_or(available_threads()));
  const std::size_t draws = fit.chains() * fit.draws();
  const NewRows all(model, fit.record().data, table);

  std::vector<ResponsePredictions> predictions;
  predictions.reserve(model.likelihoods.size());
  for (const ast::Statement& likelihood : model.likelihoods) {
    predictions.push_back({likelihood.name.text, std::vector<Prediction>(table.rows())});
  }
  const std::size_t step = 1 + draws_a_slice / draws;
  for (std::size_t first = 0; first < table.rows(); first += step) {
    const std::size_t count = std::min(step, table.rows() - first);
    const ModelData rows = all.slice(first, count);
    const std::vector<std::vector<double>> arguments = Replay(fit, all, rows).run(seed, threads);
    std::span<const std::vector<double>> unused = arguments;
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      const ast::Statement& likelihood = model.likelihoods[i];
      const NoiseStep noise{likelihood,
                            table,
                            rows,
                            first,
                            all.training_rows(),
                            unused.first(likelihood.value.operands.size())};
      unused = unused.subspan(noise.arguments.size());
      const Rng rng(seed, Rng::Purpose::Noise, i);
      parallel_for(count, threads, [&](std::size_t row) {
        predictions[i].rows[first + row] = noise.predict(row, draws, rng);
      });
    }
  }
  return {predictions, all.notes()};
}

}  // namespace cenote
