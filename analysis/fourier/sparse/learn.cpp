#include "analysis/fourier/sparse/learn.h"

#include <algorithm>
#include <cmath>

#include "analysis/fourier/sparse/grow.h"
#include "analysis/fourier/sparse/wander.h"
#include "support/moments.h"
#include "support/parallel.h"

namespace cenote::fourier {
namespace {

constexpr std::size_t full_steps = 60'000;
constexpr std::size_t folds = 5;
constexpr std::size_t steps_between_draws = 50;

/// More rows make a step dearer, and leave less doubt to average over.
std::size_t steps_for(std::size_t rows) {
  return std::min<std::size_t>(full_steps, full_steps * 200 / rows);
}

/// Where exactly one of some options is on, different parities have the same signs, or opposite
/// ones, in every valid configuration. The shortest of them takes the others' coefficients.
std::map<Parity, double> without_aliases(const std::map<Parity, double>& coefficients,
                                         std::span<const Measurement> measurements) {
  // In fewer rows than this, signs agree by accident.
  if (measurements.size() < 3 * measurements[0].configuration.size()) {
    return coefficients;
  }
  const Configuration& first = measurements[0].configuration;
  std::map<std::vector<bool>, Term>
      by_signs;  // with the coefficient that each has in the first row
  for (const auto& [parity, coefficient] : coefficients) {
    const double first_sign = sign_of(parity, first);
    std::vector<bool> signs(measurements.size());
    for (std::size_t i = 0; i < signs.size(); ++i) {
      signs[i] = sign_of(parity, measurements[i].configuration) == first_sign;
    }
    Term& term = by_signs.try_emplace(std::move(signs), Term{parity, 0}).first->second;
    term.coefficient += first_sign * coefficient;
    if (parity.size() < term.parity.size()) {
      term.parity = parity;
    }
  }
  std::map<Parity, double> merged;
  for (const auto& [signs, term] : by_signs) {
    merged[term.parity] = sign_of(term.parity, first) * term.coefficient;
  }
  return merged;
}

/// Terms well below their standard error are left out, and the constant makes up for their mean.
Spectrum without_negligible(const std::map<Parity, double>& coefficients, double least,
                            const Sample& sample, std::span<const Measurement> measurements) {
  Spectrum spectrum{{{{}, sample.mean}}};
  for (const auto& [parity, coefficient] : coefficients) {
    if (parity.empty() || std::abs(coefficient) < least) {
      continue;
    }
    spectrum.terms.push_back({parity, coefficient * sample.sd});
    Moments sign;
    for (const Measurement& measurement : measurements) {
      sign.add(sign_of(parity, measurement.configuration));
    }
    spectrum.terms[0].coefficient -= sign.mean() * spectrum.terms.back().coefficient;
  }
  spectrum.sort();
  return spectrum;
}

Spectrum fit(std::span<const Measurement> measurements, bool takes_log, std::size_t steps,
             const LearnOptions& options, std::size_t stream) {
  const Sample sample(measurements, takes_log);
  if (sample.sd == 0 || sample.varying_options.empty()) {
    return {{{{}, sample.mean}}, takes_log};
  }
  Rng rng(options.seed, Rng::Purpose::Patterns, stream);

  const std::size_t draws = steps / steps_between_draws + 1;
  std::map<Parity, double> coefficients;
  Moments noise;

  Wanderer wanderer(sample, grow(sample, options.tick), rng);
  for (std::size_t draw = 0; draw < draws + draws / 4; ++draw) {
    options.tick();
    for (std::size_t step = 0; step < steps_between_draws; ++step) {
      wanderer.step();
    }
    if (draw < draws / 4) {
      continue;
    }
    const Regression& regression = wanderer.current();
    const Eigen::VectorXd weights = regression.weights();
    for (Eigen::Index i = 0; i < weights.size(); ++i) {
      regression.pattern(i).expand(weights[i] / draws, coefficients);
    }
    noise.add(regression.noise_sd());
  }
  const double standard_error = noise.mean() / std::sqrt(sample.rows());
  Spectrum spectrum = without_negligible(without_aliases(coefficients, measurements),
                                         standard_error / 2, sample, measurements);
  spectrum.is_log = takes_log;
  return spectrum;
}

/// Fits all rows but those of one fold.
Spectrum fit_without(std::size_t fold, std::span<const Measurement> measurements, bool takes_log,
                     const LearnOptions& options) {
  std::vector<Measurement> others;
  for (std::size_t i = 0; i < measurements.size(); ++i) {
    if (i % folds != fold) {
      others.push_back(measurements[i]);
    }
  }
  return fit(others, takes_log, steps_for(others.size()) / folds, options, fold + 1);
}

Errors cross_validate(std::span<const Measurement> measurements, const Range& range, bool takes_log,
                      const LearnOptions& options) {
  constexpr std::size_t enough_rows = 200;
  const std::size_t rows = measurements.size();
  std::vector<Spectrum> spectra(rows < folds ? 0 : std::min(folds, folds * enough_rows / rows + 1));
  parallel_for(spectra.size(), options.threads, [&](std::size_t fold) {
    spectra[fold] = fit_without(fold, measurements, takes_log, options);
  });
  Errors errors{Errors::Basis::CrossValidation};
  for (std::size_t i = 0; i < rows; ++i) {
    const auto& [configuration, value] = measurements[i];
    if (i % folds < spectra.size()) {
      errors.add(spectra[i % folds].predict(configuration, range), value, range);
    }
  }
  return errors;
}

}  // namespace

Learned learn_sparse(std::span<const Measurement> measurements, const Range& range,
                     const LearnOptions& options) {
  const bool is_positive =
      std::ranges::all_of(measurements, [](const Measurement& it) { return it.value > 0; });
  const Errors plain = cross_validate(measurements, range, false, options);
  const Errors of_log = is_positive ? cross_validate(measurements, range, true, options) : plain;
  const bool takes_log = of_log.relative < plain.relative;
  return {fit(measurements, takes_log, steps_for(measurements.size()), options, 0),
          takes_log ? of_log : plain};
}

}  // namespace cenote::fourier
