#include "analysis/fourier/walsh.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace cenote::fourier {
namespace {

constexpr std::size_t most_terms = std::size_t{1} << 17U;

void keep_largest(std::vector<double>& coefficients, double rounding) {
  std::priority_queue<double, std::vector<double>, std::greater<>> sizes;
  sizes.push(rounding);
  for (const double coefficient : coefficients) {
    if (std::abs(coefficient) > sizes.top()) {
      sizes.push(std::abs(coefficient));
    }
    if (sizes.size() > most_terms + 1) {
      sizes.pop();
    }
  }
  std::ranges::replace_if(
      coefficients, [&](double it) { return std::abs(it) <= sizes.top(); }, 0.0);
}

}  // namespace

std::size_t index_of(const Configuration& configuration) {
  std::size_t index = 0;
  for (std::size_t i = configuration.size(); i-- > 0;) {
    index = 2 * index + (configuration[i] == '1' ? 1 : 0);
  }
  return index;
}

void transform(std::span<double> values) {
  // A large table is done half by half, so that most passes find their numbers in the cache.
  constexpr std::size_t cached = 2048;
  const std::size_t size = values.size();
  if (size > cached) {
    transform(values.first(size / 2));
    transform(values.last(size / 2));
  }
  for (std::size_t gap = size > cached ? size / 2 : 1; gap < size; gap *= 2) {
    for (std::size_t first = 0; first < size; first += 2 * gap) {
      for (std::size_t i = first; i < first + gap; ++i) {
        const double off = values[i];
        values[i] = off + values[i + gap];
        values[i + gap] = off - values[i + gap];
      }
    }
  }
}

Spectrum spectrum_of(std::span<const double> coefficients, const Range& range) {
  Spectrum spectrum{{{{}, range.middle() + coefficients[0]}}};
  for (std::size_t index = 1; index < coefficients.size(); ++index) {
    if (coefficients[index] == 0) {
      continue;
    }
    Term& term = spectrum.terms.emplace_back(Term{{}, coefficients[index]});
    for (std::uint32_t option = 0; (index >> option) > 0; ++option) {
      if (((index >> option) & 1U) == 1) {
        term.parity.push_back(option);
      }
    }
  }
  spectrum.sort();
  return spectrum;
}

std::pair<Spectrum, Errors> exact_spectrum(const std::vector<Measurement>& all,
                                           const Range& range) {
  std::vector<double> table(std::size_t{1} << all[0].configuration.size());
  for (const auto& [configuration, value] : all) {
    table[index_of(configuration)] = (value - range.middle()) / table.size();
  }
  transform(table);
  keep_largest(table, 1e-15 * range.half_width());
  Spectrum spectrum = spectrum_of(table, range);
  transform(table);
  Errors errors{Errors::Basis::All};
  for (const auto& [configuration, value] : all) {
    errors.add(std::clamp(table[index_of(configuration)] + range.middle(), range.low, range.high),
               value, range);
  }
  return {std::move(spectrum), errors};
}

}  // namespace cenote::fourier
