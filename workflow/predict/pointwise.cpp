#include "workflow/predict/pointwise.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/build.h"
#include "compiler/passes/discrete/discrete.h"
#include "support/options.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

constexpr std::size_t densities_a_slice = 1U << 23U;

std::vector<Vector> on_training_rows(
    const Posterior& fit, std::size_t threads,
    const std::function<Replay::Targets(const ir::Program&)>& choose) {
  const FitRecord& record = fit.record();
  if (record.model.likelihoods.empty()) {
    throw UserError("the fit's model has no likelihood, and this needs one");
  }
  return Replay(fit, {record.data, record.data.rows}, choose).run(record.seed, 1, threads);
}

/// `densities_of` gives one for each likelihood.
void for_each_slice(const Posterior& fit, std::size_t threads,
                    ir::Exprs (*densities_of)(const ir::Program&),
                    const std::function<void(const PredictedRows&)>& take) {
  option::threads.require(threads);
  const std::size_t rows = fit.record().data.rows;
  const std::size_t rows_a_slice = 1 + densities_a_slice / fit.all_draws();
  for (std::size_t first = 0; first == 0 || first < rows; first += rows_a_slice) {
    Indices chosen(std::min(rows_a_slice, rows - first));
    std::iota(chosen.begin(), chosen.end(), first);
    std::vector<Vector> values = on_training_rows(fit, threads, [&](const ir::Program& program) {
      const ir::Axis row = program.dimensions.at(row_dimension);
      const ir::Axis slice = chosen.size() == rows ? row
                                                   : program.graph->add_axis("slice", chosen.size(),
                                                                             ir::Axis::Rank::Row);
      Replay::Targets targets{{}, {slice}};
      for (const ir::Expr density : densities_of(program)) {
        targets.values.push_back(reindex(density, program.graph->index_map(row, slice, chosen)));
      }
      return targets;
    });
    for (std::size_t response = 0; response < values.size(); ++response) {
      take({response, first, chosen.size(), values[response]});
    }
  }
}

ir::Exprs given_all_parameters(const ir::Program& program) {
  ir::Exprs densities(program.likelihoods.size());
  std::ranges::transform(program.likelihoods, densities.begin(), &ir::Random::written_log_density);
  return densities;
}

}  // namespace

void for_each_log_likelihood(const Posterior& fit, std::size_t threads,
                             const std::function<void(const PredictedRows&)>& take) {
  for_each_slice(fit, threads, passes::log_likelihoods_given_others, take);
}

Vector total_log_likelihood(const Posterior& fit, std::size_t threads) {
  Vector totals(fit.all_draws());
  for_each_slice(fit, threads, given_all_parameters, [&](const PredictedRows& rows) {
    for (std::size_t i = 0; i < rows.count; ++i) {
      math::add_scaled(totals, 1, rows.draws(i));
    }
  });
  return totals;
}

Vector total_log_prior(const Posterior& fit, const std::vector<std::string>& parameters,
                       std::size_t threads) {
  return on_training_rows(fit, threads, [&](const ir::Program& program) {
    ir::Expr total = program.graph->literal(0);
    for (const ir::Random& prior : program.priors) {
      if (std::ranges::count(parameters, prior.variable()) > 0) {
        total = total + sum(prior.axes, prior.written_log_density());
      }
    }
    return Replay::Targets{{total}};
  })[0];
}

}  // namespace cenote
