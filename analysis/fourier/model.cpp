#include "analysis/fourier/model.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/fourier/system.h"
#include "support/options.h"

namespace cenote::fourier {

void Errors::add(double predicted, double value, const Range& range) {
  ++count;
  squares += std::pow(range.scaled(predicted - value), 2);
  if (value != 0) {
    ++nonzero;
    relative += std::abs(predicted / value - 1);
  }
}

std::vector<double> Predictor::predict(const Table& table, std::vector<std::string>& notes) const {
  std::vector<double> values;
  std::size_t clipped = 0;
  for (const Configuration& configuration : read_configurations(table, options)) {
    const double value = spectrum.value(configuration);
    clipped += std::abs(range.scaled(
                   value - values.emplace_back(std::clamp(value, range.low, range.high)))) > 0.01
                   ? 1
                   : 0;
  }
  if (clipped > 0) {
    notes.push_back(
        fmt::format("note: {} of {} rows are clipped to the range, {:g} to {:g}; if values beyond "
                    "it can occur, learn again with a wider {}",
                    clipped, values.size(), range.low, range.high, option::range.name()));
  }
  return values;
}

}  // namespace cenote::fourier
