#include <algorithm>
#include <cmath>

#include "analysis/fourier/betting.h"
#include "analysis/fourier/methods.h"
#include "analysis/fourier/walsh.h"

/// The sparse method: how much it measures, and what it certifies.
namespace cenote::fourier {
namespace {

/// More than this slows the regression, and teaches its few patterns little.
constexpr std::size_t enough_to_learn_from = 5000;

/// Of what is measured, one in so many is held out, if that could certify this error.
constexpr std::size_t held_out_one_in = 5;
constexpr double error_worth_certifying = 0.2;

using Measurements = std::span<const Measurement>;

double loss_of(const Spectrum& spectrum, const Measurement& at, const Range& range) {
  return std::pow(range.scaled(spectrum.predict(at.configuration, range) - at.value), 2);
}

std::vector<double> losses_of(const Spectrum& spectrum, Measurements all, const Range& range) {
  std::vector<double> losses(all.size());
  std::ranges::transform(all, losses.begin(),
                         [&](const Measurement& at) { return loss_of(spectrum, at, range); });
  return losses;
}

Errors errors_of(const Spectrum& spectrum, Measurements all, const Range& range,
                 Errors::Basis basis) {
  Errors errors{basis};
  for (const auto& [configuration, value] : all) {
    errors.add(spectrum.predict(configuration, range), value, range);
  }
  return errors;
}

std::size_t at_most_all(const Study& study, std::size_t count) {
  return count < study.survey.size() ? count : static_cast<std::size_t>(study.survey.size());
}

/// Learns from so many measurements, then bets on up to `most_tested` fresh ones.
std::optional<Result> try_round(Study& study, std::size_t training, std::size_t most_tested,
                                double error, double risk) {
  Survey& survey = study.survey;
  const Range range = study.known_range();
  survey.measure_until(training);
  Spectrum spectrum = learn_sparse(survey.measured(), range, study.options.learning).spectrum;
  Bet bet(error, risk, losses_of(spectrum, survey.measured(), range));
  for (std::size_t next = training; next < training + most_tested && !bet.is_hopeless(); ++next) {
    survey.measure_until(next + 1);
    if (survey.measured().size() <= next) {
      break;
    }
    bet.add(loss_of(spectrum, survey.measured().back(), range));
    if (bet.is_won()) {
      const Errors errors = errors_of(spectrum, Measurements(survey.measured()).subspan(training),
                                      range, Errors::Basis::Fresh);
      return study.result(std::move(spectrum), errors,
                          Certificate{error, study.options.confidence});
    }
  }
  return std::nullopt;
}

/// With every valid configuration measured, the error is known.
Result learn_from_whole(Study& study) {
  const bool can_transform = study.system.options.size() <= most_options_transformed;
  if (study.system.has_every_combination() && study.survey.failures() == 0) {
    return study.measure_all();
  }
  const std::vector<Measurement>& all = study.survey.measured();
  Spectrum spectrum = learn_sparse(all, study.survey.range(), study.options.learning).spectrum;
  const Errors errors = errors_of(spectrum, all, study.survey.range(), Errors::Basis::All);
  if (can_transform && errors.mean_squared() > study.options.error.value_or(default_error)) {
    return study.measure_all();
  }
  return study.result(std::move(spectrum), errors, Certificate{errors.mean_squared(), 1});
}

/// Measures up to `count` configurations, and certifies what the last of them allow.
Result learn_from_all(Study& study, std::size_t count, double risk) {
  const std::size_t earlier = study.survey.measured().size();
  if (count > earlier) {
    study.options.announce(count - earlier);
  }
  study.survey.measure_until(count);
  if (study.system.is_whole && study.survey.is_exhausted()) {
    return learn_from_whole(study);
  }
  const Measurements all = study.survey.measured();
  const Range range = study.survey.range();
  const std::size_t held_out = std::min(all.size() / held_out_one_in, all.size() - earlier);
  const double error = std::max(error_worth_certifying, study.options.error.value_or(0));
  if (!study.system.range || held_out < fewest_samples(error, risk)) {
    Learned learned = learn_sparse(all, range, study.options.learning);
    return study.result(std::move(learned.spectrum), learned.errors, std::nullopt);
  }
  const Measurements training = all.first(all.size() - held_out);
  const Spectrum spectrum = learn_sparse(training, range, study.options.learning).spectrum;
  const std::optional<double> bound = least_bound(losses_of(spectrum, all.last(held_out), range),
                                                  risk, losses_of(spectrum, training, range));
  return study.result(
      spectrum, errors_of(spectrum, all.last(held_out), range, Errors::Basis::Fresh),
      bound ? std::optional(Certificate{*bound, study.options.confidence}) : std::nullopt);
}

}  // namespace

Result learn_by_regression(Study& study) {
  const Options& options = study.options;
  if (!options.error && !options.budget && study.system.has_every_combination() &&
      !study.system.valid.empty()) {
    return study.measure_all();
  }
  const double risk = 1 - options.confidence;
  const std::size_t budget = options.budget.value_or(SIZE_MAX / 2);
  std::size_t round = 1;
  for (std::size_t training = 0; options.error && training < enough_to_learn_from; ++round) {
    // These shares sum to 1 over all rounds, and those from any round on to 1 / round.
    const double share = risk / (round * (round + 1.0));
    const std::size_t fewest = fewest_samples(*options.error, share);
    const std::size_t measured = study.survey.measured().size();
    const std::size_t wanted = std::max({2 * training, 3 * study.system.options.size(), fewest});
    training = std::max(measured, std::min(wanted, enough_to_learn_from));
    if (training + fewest >= at_most_all(study, budget - study.survey.failures())) {
      break;
    }
    study.known_range();
    options.announce(training + fewest - measured);
    const std::size_t most_tested = std::min(4 * fewest, budget - training);
    if (std::optional<Result> result =
            try_round(study, training, most_tested, *options.error, share)) {
      return *result;
    }
  }
  constexpr std::size_t held_out = enough_to_learn_from / (held_out_one_in - 1);
  const std::size_t enough =
      std::max(enough_to_learn_from, study.survey.measured().size()) + held_out;
  return learn_from_all(study, at_most_all(study, options.budget.value_or(enough)), risk / round);
}

}  // namespace cenote::fourier
