#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "math/lanes.h"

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

/// The same over all lanes, with one logarithm: the products' exponents are added up apart.
class LogsOfLanes {
 public:
  void multiply(const Lanes& factors) {
    const auto bits = reinterpret_cast<Bits>(mantissas_.values * factors.values);
    const Bits exponents = bits >> 52U;  // with the sign
    // Outside 1 to 2046, the product is zero, subnormal, infinite, NaN or negative.
    out_of_range_ |= (exponents - 1) | (exponents + 1);
    exponents_ += exponents - bias;
    mantissas_.values = reinterpret_cast<Lanes::Vector>((bits & mantissa_bits) | (bias << 52U));
  }

  void multiply(double factor) { multiply({Lanes::Vector{factor, 1, 1, 1}}); }

  /// NaN unless every factor was positive and finite.
  double value() const {
    double product = 1;
    std::int64_t exponent = 0;
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      if (out_of_range_[lane] >> 11U != 0) {
        return std::numeric_limits<double>::quiet_NaN();
      }
      product *= mantissas_[lane];
      exponent += static_cast<std::int64_t>(exponents_[lane]);
    }
    return std::log(product) + static_cast<double>(exponent) * std::numbers::ln2;
  }

 private:
  using Bits [[gnu::vector_size(sizeof(Lanes)), gnu::aligned(alignof(double))]] = std::uint64_t;
  static constexpr std::uint64_t bias = 1023;
  static constexpr std::uint64_t mantissa_bits = (std::uint64_t{1} << 52U) - 1;

  Lanes mantissas_ = Lanes::all(1);
  Bits exponents_{};
  Bits out_of_range_{};
};

}  // namespace cenote::math
