#include "cenote/workflow/predict/predict.h"

#include <cassert>
#include <cmath>

void use_predict(const cenote::Posterior& fit, const cenote::Table& table) {
  const cenote::Predictions predictions = cenote::predict(fit, table);
  const cenote::Prediction& first = predictions.responses.at(0).rows.at(0);
  assert(predictions.responses[0].response == "y" && predictions.notes.empty());
  assert(std::abs(first.mean - 1.1) < 0.02 && first.q05 < first.q50 && first.q50 < first.q95);
  assert(first.has_steady_mean && cenote::describe_unsteady_means(table, {}).empty());

  const cenote::PredictOptions expected{.seed = 1,
                                        .threads = 1,
                                        .noise = cenote::PredictOptions::Noise::None,
                                        .in_original_units = true,
                                        .enough_draws = 1000};
  std::vector<double> means;
  const std::vector<std::string> notes =
      cenote::predict_draws(fit, table, expected, [&](const cenote::PredictedRows& rows) {
        assert(rows.response == 0 && rows.first == means.size());
        for (std::size_t i = 0; i < rows.count; ++i) {
          means.push_back(cenote::Prediction::of(rows.draws(i)).mean);
        }
      });
  assert(notes.empty() && means.size() == 4 && std::abs(means[3] - 6.9) < 0.02);
}
