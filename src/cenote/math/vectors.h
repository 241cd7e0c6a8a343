#pragma once

#include <span>
#include <vector>

namespace cenote {

using Vector = std::vector<double>;

namespace math {

double dot(std::span<const double> a, std::span<const double> b);

/// target += factor * source
void add_scaled(std::span<double> target, double factor, std::span<const double> source);

/// target = a * b, element by element
void multiply(std::span<double> target, std::span<const double> a, std::span<const double> b);

}  // namespace math
}  // namespace cenote
