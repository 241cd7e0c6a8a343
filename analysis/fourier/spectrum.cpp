#include "analysis/fourier/spectrum.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "support/names.h"

namespace cenote::fourier {

double sign_of(const Parity& parity, const Configuration& configuration) {
  bool is_odd = false;
  for (const std::uint32_t option : parity) {
    is_odd ^= configuration[option] == '1';
  }
  return is_odd ? -1 : 1;
}

Range range_of(const std::vector<Measurement>& measurements) {
  const auto [least, most] = std::ranges::minmax_element(measurements, {}, &Measurement::value);
  return {least->value, most->value};
}

void Spectrum::sort() {
  if (std::ranges::none_of(terms, [](const Term& term) { return term.parity.empty(); })) {
    terms.push_back({{}, 0});
  }
  std::ranges::stable_sort(terms, {}, [](const Term& term) {
    return std::tuple(!term.parity.empty(), -std::abs(term.coefficient), term.parity.size());
  });
}

double Spectrum::value(const Configuration& configuration) const {
  double sum = 0;
  for (const Term& term : terms) {
    sum += term.coefficient * sign_of(term.parity, configuration);
  }
  return is_log ? std::exp(sum) : sum;
}

double Spectrum::predict(const Configuration& configuration, const Range& range) const {
  return std::clamp(value(configuration), range.low, range.high);
}

std::vector<double> Spectrum::energy_captured() const {
  std::vector<double> shares(terms.size());
  for (std::size_t i = 1; i < terms.size(); ++i) {
    shares[i] = shares[i - 1] + std::pow(terms[i].coefficient / terms[1].coefficient, 2);
  }
  for (std::size_t i = 1; i < terms.size(); ++i) {
    shares[i] /= shares.back();
  }
  return shares;
}

std::string name_of(const Parity& parity, const std::vector<std::string>& options) {
  std::vector<std::string> names;
  names.reserve(parity.size());
  for (const std::uint32_t option : parity) {
    names.push_back(options[option]);
  }
  return parity.empty() ? "1" : join_unambiguously(names, ':', options);
}

}  // namespace cenote::fourier
