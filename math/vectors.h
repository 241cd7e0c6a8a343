#pragma once

#include <array>
#include <span>
#include <vector>

namespace cenote {

using Vector = std::vector<double>;

namespace math {

double dot(std::span<const double> a, std::span<const double> b);

double mean(std::span<const double> values);

/// The least and the largest of some numbers, none of which is NaN.
std::array<double, 2> range_of(std::span<const double> values);

/// target += factor * source
void add_scaled(std::span<double> target, double factor, std::span<const double> source);

/// target = base + factor * source
void add_scaled(std::span<double> target, std::span<const double> base, double factor,
                std::span<const double> source);

/// a . (c + d) and b . (c + d)
std::array<double, 2> dots_with_sum(std::span<const double> a, std::span<const double> b,
                                    std::span<const double> c, std::span<const double> d);

/// target = a * b, element by element
void multiply(std::span<double> target, std::span<const double> a, std::span<const double> b);

}  // namespace math
}  // namespace cenote
