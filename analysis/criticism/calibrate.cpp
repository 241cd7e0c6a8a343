#include "analysis/criticism/calibrate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "workflow/fitting/many_fits.h"
#include "workflow/predict/pointwise.h"
#include "workflow/simulate/simulate.h"

namespace cenote {
namespace {

/// Draws are thinned to so many, which leaves them nearly independent.
constexpr std::size_t draws_ranked = 100;
constexpr double tolerable_rhat = 1.1;

/// From 0 to 1. Ties and the gaps between draws are broken at random, so that it is continuous.
double rank_of(double truth, std::span<const double> draws, Rng& rng) {
  const std::size_t count = std::min(draws_ranked, draws.size());
  double below = 0;
  double tied = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double draw = draws[i * draws.size() / count];
    below += draw < truth ? 1 : 0;
    tied += draw == truth ? 1 : 0;
  }
  return (below + rng.uniform() * (tied + 1)) / (count + 1);
}

using Trial = Calibrator::Trial;

FitRecord with_responses(FitRecord record, const std::vector<Vector>& responses) {
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const std::string& name = record.model.likelihoods[i].name.text;
    record.data.columns.at(name)[0].values = Numbers(responses[i]);
    if (record.model.is_factor(name)) {
      Levels& levels = record.data.factors.at(name).levels;
      const Vector codes = codes_of_labels(levels.labels);
      std::ranges::transform(responses[i], levels.of_row.begin(), [&](double code) {
        return std::ranges::find(codes, code) - codes.begin();
      });
    }
  }
  return record;
}

/// `complete` has the true values of the missing cells.
double log_likelihood_at(const FitRecord& record, const FitRecord& complete,
                         std::vector<LabelledShape> shapes, Vector elements) {
  for (const Symbol& symbol : record.model.symbols) {
    if (symbol.imputed_column.empty()) {
      continue;
    }
    const Symbol& column = record.model.at(symbol.imputed_column);
    const Numbers values = transformed_values(record.model, complete.data, column);
    shapes.push_back(shape_of(record.model, record.data, symbol));
    for (const std::size_t row : missing_rows(record.data, column)) {
      elements.push_back(values[row]);
    }
  }
  SpooledPosterior truth(record, std::filesystem::temp_directory_path(), 1, shapes);
  truth.spool().append(0, {}, elements);
  truth.spool().flush(0);
  return total_log_likelihood(truth, 1)[0];
}

Trial run_trial(FitRecord record, Simulator simulator, const BoundModel& design,
                const CalibrateOptions& options, const FitOptions& own) {
  Rng rng(own.seed.value_or(0), Rng::Purpose::Simulation);
  const Simulator::Draw truth = simulator.draw(rng);
  const FitRecord complete = with_responses(record, truth.responses);
  std::vector<Vector> responses = truth.responses;
  keep_gaps(record, responses);
  record = with_responses(std::move(record), responses);
  const BoundModel simulated =
      design.rebound(record.model, record.data)
          .with_code(options.compiler(record.model, record.data, own), own);
  const SampledFit fit = sample_posterior(simulated, own, std::filesystem::temp_directory_path());
  Trial trial{Vector(truth.elements.size()), !(fit.result.summary.largest_rhat() > tolerable_rhat)};
  for_each_element(*fit.posterior, 1, [&](std::size_t i, std::span<const double> draws) {
    // Imputed cells come last, and are judged through the likelihood alone.
    if (i < trial.ranks.size()) {
      trial.ranks[i] = rank_of(truth.elements[i], draws, rng);
    }
  });
  trial.ranks.push_back(
      rank_of(log_likelihood_at(record, complete, simulator.shapes(), truth.elements),
              total_log_likelihood(*fit.posterior, 1), rng));
  return trial;
}

Calibration::Quantity judge_one(std::string name, std::size_t number,
                                const std::vector<Trial>& trials) {
  Vector ranks(trials.size());
  std::ranges::transform(trials, ranks.begin(),
                         [&](const Trial& trial) { return trial.ranks[number]; });
  const auto covered =
      std::ranges::count_if(ranks, [](double rank) { return std::abs(rank - 0.5) < 0.45; });
  return {std::move(name), math::mean(ranks), 1.0 * covered / ranks.size(),
          p_value_of_uniform(ranks)};
}

/// Leaves the trials that have ranks, and says what went wrong.
std::vector<std::string> drop_refused(std::vector<Trial>& trials) {
  std::vector<std::string> notes;
  const auto refused =
      std::ranges::find_if(trials, [](const Trial& trial) { return trial.ranks.empty(); });
  const std::string first_failure = refused != trials.end() ? refused->failure : "";
  const std::size_t dropped =
      std::erase_if(trials, [](const Trial& trial) { return trial.ranks.empty(); });
  if (trials.empty()) {
    throw UserError("no simulation could be fitted. The first ended in:\n" + first_failure);
  }
  if (dropped > 0) {
    notes.push_back(
        fmt::format("warning: {} could not be fitted, and leaving them out may bend the ranks. The "
                    "first ended in:\n{}",
                    counted(dropped, "simulation"), first_failure));
  }
  if (const auto stuck = std::ranges::count(trials, false, &Trial::has_converged); stuck > 0) {
    notes.push_back(
        fmt::format("warning: the chains disagree in {} of {} fits, which are counted all the "
                    "same; try more {}",
                    stuck, trials.size(), option::draws.name()));
  }
  return notes;
}

}  // namespace

double p_value_of_uniform(Vector values) {
  std::ranges::sort(values);
  const std::size_t count = values.size();
  double statistic = -static_cast<double>(count);
  for (std::size_t i = 0; i < count; ++i) {
    statistic -= (2.0 * i + 1) / count * (std::log(values[i]) + std::log1p(-values[count - 1 - i]));
  }
  // In the limit it is the sum of chi-squares over j (j + 1), whose tail the first one sets.
  return std::min(
      1.0, std::numbers::sqrt3 * std::erfc(std::sqrt(statistic)) * (1 + 11 / (36 * statistic)));
}

std::size_t Calibration::failures() const {
  return std::ranges::count(quantities, true, &Quantity::has_failed);
}

Calibrator::Calibrator(const BoundModel& design, CalibrateOptions options)
    : design_(design.with_constants(options.fit.constants)),
      options_(std::move(options)),
      record_{design_.model(), design_.data(), design_.constants()},
      simulator_(record_, design_.table()) {
  option::simulations.require(options_.simulations);
  options_.fit.validate();
  for (const ast::Statement& likelihood : design.model().likelihoods) {
    for (const ast::Statement* side : likelihood.sides()) {
      if (side->weight) {
        throw UserError(side->weight->name.span,
                        "a weighted likelihood is no distribution of the data, so there is nothing "
                        "to calibrate against");
      }
    }
  }
  if (design.model().likelihoods.empty()) {
    throw UserError("the model has no likelihood, so there are no data to simulate and fit");
  }
}

Trial Calibrator::perform(std::size_t simulation, FitOptions own) const {
  own.seed = (options_.fit.seed.value_or(1) << 20U) + simulation;
  try {
    return run_trial(record_, simulator_, design_, options_, own);
  } catch (const UserError& error) {
    return {.failure = error.what()};
  }
}

Calibration Calibrator::judge(std::vector<Trial> trials) const {
  Calibration result{.notes = drop_refused(trials)};
  result.fitted = trials.size();
  note_if_approximate(record_.model, options_.fit, "the simulations", result.notes);
  std::size_t number = 0;
  for (const LabelledShape& shape : simulator_.shapes()) {
    for (std::size_t i = 0; i < shape.size(); ++i, ++number) {
      if (record_.model.at(shape.name).kind == Symbol::Kind::Parameter) {
        result.quantities.push_back(judge_one(shape.element_name(i), number, trials));
      }
    }
  }
  result.quantities.push_back(judge_one("log likelihood", number, trials));
  for (Calibration::Quantity& quantity : result.quantities) {
    quantity.has_failed = quantity.p_value * result.quantities.size() < options_.level;
  }
  return result;
}

Calibration calibrate(const BoundModel& design, const CalibrateOptions& options) {
  const Calibrator calibrator(design, options);
  std::vector<Trial> trials(options.simulations);
  run_side_by_side(trials.size(), options.fit, [&](std::size_t i, const FitOptions& own) {
    trials[i] = calibrator.perform(i, own);
  });
  return calibrator.judge(std::move(trials));
}

}  // namespace cenote
