#include "cenote/analysis/fourier/model.h"

#include <cmath>

#include "cenote/analysis/fourier/system.h"

namespace cenote::fourier {

void Errors::add(double predicted, double value, const Range& range) {
  ++count;
  squares += std::pow(range.scaled(predicted - value), 2);
  if (value != 0) {
    ++nonzero;
    relative += std::abs(predicted / value - 1);
  }
}

std::vector<double> Predictor::predict(const Table& table) const {
  std::vector<double> values;
  for (const Configuration& configuration : read_configurations(table, options)) {
    values.push_back(spectrum.predict(configuration, range));
  }
  return values;
}

}  // namespace cenote::fourier
