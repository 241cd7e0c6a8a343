#include "report/fourier_tables.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

using Style = ResultTable::Column::Style;
using fourier::Errors;

constexpr double rounding = 1e-20;  // of a squared error

std::string describe_sparsity(const fourier::Predictor& predictor) {
  const std::vector<double> energy = predictor.spectrum.energy_captured();
  const std::string target =
      (predictor.spectrum.is_log ? "The logarithm of " : "") + quote(predictor.target);
  const auto terms_for = [&](double share) {
    return std::ranges::lower_bound(energy, share) - energy.begin();
  };
  if (energy.size() == 1) {
    return target + " is modelled as a constant.";
  }
  return fmt::format(
      "{} is a constant and {}: 90% of their energy is in {}, 99% in {} and 99.9% in {}.", target,
      counted(energy.size() - 1, "term"), terms_for(0.9), terms_for(0.99), terms_for(0.999));
}

std::string describe_errors(const Errors& errors) {
  const std::string rows = errors.basis == Errors::Basis::Fresh
                               ? fmt::format("On {} that it did not learn from", errors.count)
                           : errors.basis == Errors::Basis::All ? "On all of them"
                                                                : "By cross-validation";
  const std::string relative =
      errors.nonzero > 0
          ? fmt::format("the mean relative error is {:.2f}% and ", 100 * errors.mean_relative())
          : "";
  return errors.count == 0
             ? ""
             : fmt::format(" {}, {}the mean squared error is {:.2g}.", rows, relative,
                           errors.mean_squared() < rounding ? 0 : errors.mean_squared());
}

/// To three digits, and never less than it is.
double rounded_up(double bound) {
  const double unit = std::pow(10, std::floor(std::log10(bound)) - 2);
  return bound < rounding ? 0 : std::ceil(bound / unit - 1e-9) * unit;
}

std::string describe_certificate(const fourier::Result& result) {
  if (!result.certificate) {
    return fmt::format(
        "Nothing is certified: that takes a range, and some hundreds of measurements, of which a "
        "fifth are held out and predicted well.{}",
        result.is_of_table ? fmt::format(" If the table has every valid configuration, add {}.",
                                         option::whole.name())
                           : "");
  }
  const auto [error, confidence] = *result.certificate;
  return fmt::format(
      "Certified{}: over the {}configurations{}, the mean squared error is at most {:.3g}, where "
      "{:g} to {:g} counts as -1 to 1.",
      confidence < 1 ? fmt::format(" with {:g}% confidence", 100 * confidence) : "",
      result.is_of_table ? "table's " : "valid ", result.failed > 0 ? " that do not fail" : "",
      rounded_up(error), result.predictor.range.low, result.predictor.range.high);
}

}  // namespace

ResultTable terms_table(const fourier::Predictor& predictor, std::size_t most) {
  ResultTable table{
      {{"term"}, {"degree", Style::Whole}, {"coefficient"}, {"energy", Style::ThreeDecimals}}};
  const std::vector<double> energy = predictor.spectrum.energy_captured();
  for (std::size_t i = 0; i < std::min(most, energy.size()); ++i) {
    const auto& [parity, coefficient] = predictor.spectrum.terms[i];
    table.rows.push_back({fourier::name_of(parity, predictor.options),
                          static_cast<double>(parity.size()), coefficient, energy[i]});
  }
  return table;
}

std::vector<std::string> describe(const fourier::Result& result) {
  const std::string samples =
      result.samples > result.measured ? fmt::format(", for {} samples", result.samples) : "";
  return {describe_sparsity(result.predictor),
          fmt::format("Measured: {}{}.{}", counted(result.measured, "configuration"), samples,
                      describe_errors(result.errors)),
          describe_certificate(result)};
}

ResultTable prediction_table(const Table& input, const std::string& target,
                             const std::vector<double>& values) {
  std::string name = "mean";
  while (input.has(name)) {
    name.insert(0, target + "_");
  }
  ResultTable table{.columns = {{name}}, .input = &input};
  for (const double value : values) {
    table.input_rows.push_back(table.rows.size());
    table.rows.push_back({value});
  }
  return table;
}

}  // namespace cenote
