#include "analysis/criticism/loo.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "runtime/diagnostics/psis.h"
#include "support/options.h"
#include "support/parallel.h"
#include "support/text.h"
#include "support/wording.h"
#include "workflow/predict/pointwise.h"
#include "workflow/summary.h"

namespace cenote {
namespace {

/// As in ArviZ: the elements' mean ESS for a mean, over the draws.
double efficiency_of(const Summary& summary) {
  const auto draws = static_cast<double>(summary.chains * summary.draws);
  double sum = 0;
  for (const DrawSummary& element : summary.elements) {
    const double share = std::pow(element.sd / element.mcse_mean, 2) / draws;
    sum += std::isfinite(share) ? share : 1;
  }
  return summary.chains == 1 ? 1 : sum / summary.elements.size();
}

bool may_lack_terms(const Model& model) {
  return model.is_sequential() || std::ranges::any_of(model.symbols, &Symbol::may_have_gaps) ||
         std::ranges::any_of(model.likelihoods,
                             [](const ast::Statement& it) { return it.weight.has_value(); });
}

/// A response's transform has seen the row that is left out.
std::vector<std::string> describe_leaks(const FitRecord& record) {
  constexpr std::size_t enough_rows = 30;
  std::vector<std::string> lines;
  for (const ast::Statement& likelihood : record.model.likelihoods) {
    for (const Transform& step : record.data.columns.at(likelihood.name.text)[0].transforms) {
      std::vector<std::size_t> rows(std::max<std::size_t>(1, step.scale.size()));
      for (const std::int32_t level :
           levels_along(record.model, record.data, row_dimension, step.factor)) {
        ++rows[level];
      }
      if (step.is_log() || std::ranges::min(rows) >= enough_rows) {
        continue;
      }
      lines.push_back(
          fmt::format("{}{} learned from as few as {}, so the row that is left out leaks into it "
                      "and elpd is too good; {} has no such leak",
                      step.name, step.factor.empty() ? "" : "(" + step.factor + ")",
                      counted(std::ranges::min(rows), "row"), wording().command("evaluate")));
    }
  }
  return lines;
}

}  // namespace

Loo leave_one_out(const Posterior& fit, std::size_t threads) {
  option::threads.require(threads);
  const FitRecord& record = fit.record();
  const Summary summary = summarise(fit, threads);
  const double efficiency = efficiency_of(summary);
  const std::size_t draws = fit.all_draws();
  Loo loo{Vector(record.data.rows),
          Vector(record.data.rows),
          0,
          std::min(1 - 1 / std::log10(draws), 0.7),
          describe_leaks(record),
          std::vector<std::uint8_t>(record.data.rows)};
  Vector in_sample(record.data.rows);
  Vector joint;
  for_each_log_likelihood(fit, threads, [&](const PredictedRows& rows) {
    if (rows.response == 0) {
      joint.assign(rows.values.size(), 0);
    }
    math::add_scaled(joint, 1, rows.values);
    if (rows.response + 1 < record.model.likelihoods.size()) {
      return;
    }
    if (!std::ranges::all_of(joint, [](double value) { return std::isfinite(value); })) {
      throw UserError("the log likelihood of a row is not finite in some draws");
    }
    parallel_for(rows.count, threads, [&](std::size_t i) {
      const std::span<const double> log_likelihood = std::span(joint).subspan(i * draws, draws);
      if (std::ranges::count(log_likelihood, 0) == std::ssize(log_likelihood) &&
          may_lack_terms(record.model)) {
        return;
      }
      loo.has_term[rows.first + i] = 1;
      Vector weights(draws);
      math::add_scaled(weights, -1, log_likelihood);
      loo.pareto_k[rows.first + i] = smooth_log_weights(weights, efficiency);
      math::add_scaled(weights, 1, log_likelihood);
      loo.elpd[rows.first + i] = log_sum_exp(weights);
      in_sample[rows.first + i] = log_sum_exp(log_likelihood) - std::log(draws);
    });
  });
  loo.effective_parameters = std::reduce(in_sample.begin(), in_sample.end()) -
                             std::reduce(loo.elpd.begin(), loo.elpd.end());
  for (const Symbol* parameter : record.model.all(Symbol::Kind::Parameter)) {
    if (parameter->is_per_row() && !parameter->is_process() &&
        !Law(parameter->statement).distribution->is_discrete()) {
      loo.warnings.push_back(quote(parameter->name()) +
                             " has a value for each row, which remembers the row that is left out; "
                             "integrate it out of the model, or use " +
                             wording().command("evaluate"));
    }
  }
  if (summary.approximation) {
    loo.warnings.push_back(
        fmt::format("it is approximate, so its elpd may be far off; {} has no such doubt",
                    wording().command("evaluate")));
  } else if (!summary.has_converged()) {
    loo.warnings.push_back(
        fmt::format("its chains have not converged; {} says more", wording().command("summary")));
  }
  return loo;
}

}  // namespace cenote
