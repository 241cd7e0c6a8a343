#include <fmt/format.h>

#include "analysis/fourier/methods.h"
#include "analysis/fourier/walsh.h"
#include "support/error.h"
#include "support/options.h"

namespace cenote::fourier {

Result Study::result(Spectrum spectrum, const Errors& errors,
                     std::optional<Certificate> certificate) const {
  const std::size_t measured = survey.measured().size();
  return {{system.options, system.target, survey.range(), std::move(spectrum)},
          certificate,
          errors,
          measured,
          measured,
          survey.failures(),
          system.notes,
          !system.is_whole};
}

Result Study::measure_all() {
  if (!survey.is_exhausted()) {
    options.announce(static_cast<std::size_t>(survey.size()) - survey.measured().size());
  }
  survey.measure_all();
  auto [spectrum, errors] = exact_spectrum(survey.measured(), survey.range());
  Result exact = result(std::move(spectrum), errors, Certificate{errors.mean_squared(), 1});
  if (!system.is_whole) {
    exact.notes.emplace_back(
        fmt::format("warning: this only memorises the table, and gives the middle of the range for "
                    "any other configuration; to predict others, use {}",
                    option::method.with("sparse")));
  }
  return exact;
}

Range Study::known_range() const {
  if (!system.range) {
    throw UserError(
        fmt::format("to certify an error, say between which bounds the target lies, as in {}; or "
                    "learn without a certificate, as with {}",
                    option::range.with_all({"0.5", "20"}), option::budget.with(100)));
  }
  return *system.range;
}

void Options::validate() const {
  option::error.require(error);
  option::confidence.require(confidence);
  option::growth.require(growth);
  option::budget.require(budget);
  option::threads.require(learning.threads);
}

Options Options::for_a_program() const {
  Options limited = *this;
  if (!error && !budget) {
    limited.error = default_error;
  }
  return limited;
}

Result learn(const System& system, const Options& options) {
  options.validate();
  if (system.options.empty()) {
    throw UserError("Fourier learning needs an option");
  }
  Study study{system, options,
              Survey(system, options.learning.seed, options.budget.value_or(SIZE_MAX))};
  return options.method == Method::Progressive ? learn_progressively(study)
                                               : learn_by_regression(study);
}

}  // namespace cenote::fourier
