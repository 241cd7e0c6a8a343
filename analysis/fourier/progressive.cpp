#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "analysis/fourier/methods.h"
#include "analysis/fourier/walsh.h"
#include "support/error.h"
#include "support/options.h"

/// The published algorithm, in its paper's symbols.
namespace cenote::fourier {
namespace {

Spectrum estimate(Study& study, std::size_t samples, double threshold) {
  const Range range = study.known_range();
  std::vector<double> table(std::size_t{1} << study.system.options.size());
  for (std::size_t i = 0; i < samples; ++i) {
    study.options.learning.tick();
    const auto [configuration, value] = study.survey.sample();
    table[index_of(configuration)] += (value - range.middle()) / samples;
  }
  transform(table);
  const double valid_share = study.survey.size() / table.size();
  for (double& coefficient : table) {
    coefficient *= std::abs(coefficient) < threshold * range.half_width() ? 0 : valid_share;
  }
  return spectrum_of(table, range);
}

Errors test(Study& study, const Spectrum& spectrum, std::size_t samples) {
  Errors errors;
  while (errors.count < samples) {
    study.options.learning.tick();
    const auto [configuration, value] = study.survey.sample();
    errors.add(spectrum.value(configuration), value, study.known_range());
  }
  return errors;
}

}  // namespace

Result learn_progressively(Study& study) {
  const Options& options = study.options;
  const std::size_t n = study.system.options.size();
  if (n > most_options_transformed) {
    throw UserError(
        fmt::format("{} transforms 2^n numbers, and takes {} options at most, not {}; use {}, "
                    "which has no such limit",
                    option::method.with("progressive"), most_options_transformed, n,
                    option::method.with("sparse")));
  }
  if (options.budget) {
    throw UserError(fmt::format("{} sets its own number of samples; use {} with {}",
                                option::method.with("progressive"), option::method.with("sparse"),
                                option::budget.name()));
  }
  const double gamma = options.error.value_or(default_error);
  const double d = 3 * gamma / 4;
  const double delta = 1 - std::sqrt(options.confidence);
  const double m2 = std::ceil(9 / (2 * d * d) * std::log(2 / delta));
  double samples = 0;
  for (int round = 0;; ++round) {
    const double t = std::pow(options.growth, round);
    const double m1 =
        std::ceil(32 * t * t / (d * d) * ((n + 1) * std::numbers::ln2 - std::log(delta)));
    samples += m1 + m2;
    if (samples > study.survey.size()) {
      return study.measure_all();
    }
    study.known_range();
    options.announce(static_cast<std::size_t>(m1 + m2));
    Spectrum spectrum = estimate(study, static_cast<std::size_t>(m1), 3 * d / (4 * t));
    const Errors errors = test(study, spectrum, static_cast<std::size_t>(m2));
    if (errors.mean_squared() <= d) {
      Result result =
          study.result(std::move(spectrum), errors, Certificate{gamma, options.confidence});
      result.samples = static_cast<std::size_t>(samples);
      return result;
    }
  }
}

}  // namespace cenote::fourier
