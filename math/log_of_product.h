#pragma once

#include <cmath>

namespace cenote::math {

/// A sum of logarithms that takes few of them.
class LogOfProduct {
 public:
  void multiply(double factor) {
    const double product = product_ * factor;
    if (product > 1e-200 && product < 1e200) {
      product_ = product;
    } else {
      logarithms_ += std::log(product_) + std::log(factor);
      product_ = 1;
    }
  }
  double value() const { return logarithms_ + std::log(product_); }

 private:
  double product_ = 1;
  double logarithms_ = 0;
};

}  // namespace cenote::math
