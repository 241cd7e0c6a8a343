#pragma once

#include <cmath>

namespace cenote::math {

/// The logarithm of a product of many factors. Since std::log is slow, it multiplies them, and
/// takes a logarithm only when the product is about to overflow or underflow.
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
