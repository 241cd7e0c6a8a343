#include "math/process/kernel.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "math/lanes.h"
#include "math/libmvec.h"
#include "math/special.h"
#include "math/vectors.h"

namespace cenote::math::process {
namespace {

using dense::ConstMatrix;
using dense::Matrix;

enum class Half { Both, Lower };

std::span<double> row_in(Matrix matrix, std::size_t row, Half half) {
  return matrix.row(row).first(half == Half::Lower ? row + 1 : matrix.columns);
}

/// To `Count` right points or vectors of them, whose sums stay in registers.
template <typename T, std::size_t Count>
void distances_in_strip(ConstMatrix left, ConstMatrix right, Matrix into, std::size_t first,
                        Half half) {
  for (std::size_t i = half == Half::Lower ? first : 0; i < left.columns; ++i) {
    std::array<T, Count> sums{};
    for (std::size_t k = 0; k < left.rows; ++k) {
      const T own = all<T>(left(k, i));
      const T* others = array_of<T>(&right(k, first));
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Count; ++j) {
        sums[j] += (others[j] - own) * (others[j] - own);
      }
    }
    std::ranges::copy(sums, array_of<T>(&into(i, first)));
  }
}

/// From differences, since a product of matrices would lose the digits of near points.
void squared_distances(ConstMatrix left, ConstMatrix right, Matrix into, Half half) {
  constexpr std::size_t registers = 8;
  run_vectorised([=] {
    std::size_t first = 0;
    for (; first + registers * lane_count <= right.columns; first += registers * lane_count) {
      distances_in_strip<Lanes, registers>(left, right, into, first, half);
    }
    for (; first + lane_count <= right.columns; first += lane_count) {
      distances_in_strip<Lanes, 1>(left, right, into, first, half);
    }
    for (; first < right.columns; ++first) {
      distances_in_strip<double, 1>(left, right, into, first, half);
    }
  });
}

/// Twice the smoothness of a Matérn kernel, which is the degrees of freedom of its spectrum.
double freedom_of(Family family) {
  return family == Family::Matern12 ? 1 : family == Family::Matern32 ? 3 : 5;
}

/// What multiplies exp(-scaled) in a Matérn kernel.
double polynomial(Family family, double scaled) {
  return family == Family::Matern12   ? 1
         : family == Family::Matern32 ? 1 + scaled
                                      : 1 + scaled + scaled * scaled / 3;
}

/// Of the logarithm of a Matérn kernel, by the squared distance.
double log_slope(Family family, double squares) {
  const double scaled = std::sqrt(freedom_of(family) * squares);
  if (family == Family::Matern12) {
    return scaled > 0 ? -0.5 / scaled : 0;
  }
  return (family == Family::Matern32 ? -1.5 : -5.0 / 6 * (1 + scaled)) / polynomial(family, scaled);
}

/// Replaces squared distances by correlations.
void decay(Family family, std::span<double> values, Vector& scratch) {
  // Smaller correlations change nothing, and would lead to slow subnormal numbers.
  constexpr double farthest = 100;
  if (family == Family::Rbf) {
    run_vectorised([=] {
      for (double& value : values) {
        value = value > 2 * farthest ? -farthest : -0.5 * value;
      }
    });
    take_exponentials(values);
    return;
  }
  scratch.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double scaled = std::min(std::sqrt(freedom_of(family) * values[i]), farthest);
    scratch[i] = polynomial(family, scaled);
    values[i] = -scaled;
  }
  take_exponentials(values);
  multiply(values, values, scratch);
}

void fill_correlations(const Kernel& kernel, ConstMatrix left, ConstMatrix right, Matrix into,
                       Half half) {
  const dense::OwnedMatrix later(kernel.factors.size() > 1 ? into.rows : 0, into.columns);
  Vector scratch;
  std::size_t first = 0;
  for (const Kernel::Factor& factor : kernel.factors) {
    const bool is_first = &factor == kernel.factors.data();
    const Matrix own = is_first ? into : Matrix(later);
    squared_distances(left.rows_from(first, factor.coordinates),
                      right.rows_from(first, factor.coordinates), own, half);
    for (std::size_t i = 0; i < own.rows; ++i) {
      decay(factor.family, row_in(own, i, half), scratch);
      if (!is_first) {
        multiply(row_in(into, i, half), row_in(into, i, half), row_in(own, i, half));
      }
    }
    first += factor.coordinates;
  }
}

/// Writes `factor` times the sum over j of weight(i, j) (point i - point j). The points are taken
/// from the first one, or an offset that all share would cancel.
void pull_points(ConstMatrix points, ConstMatrix weights, double factor, Matrix into) {
  const dense::OwnedMatrix shifted(points.rows + 1, points.columns);
  for (std::size_t k = 0; k < points.rows; ++k) {
    std::ranges::transform(points.row(k), shifted.row(k).begin(),
                           [&](double value) { return value - points(k, 0); });
  }
  std::ranges::fill(shifted.row(points.rows), 1);
  const dense::OwnedMatrix sums(shifted.rows, shifted.columns);
  dense::multiply_by_symmetric(shifted, weights, sums);
  for (std::size_t k = 0; k < points.rows; ++k) {
    for (std::size_t i = 0; i < points.columns; ++i) {
      into(k, i) = factor * (shifted(k, i) * sums(points.rows, i) - sums(k, i));
    }
  }
}

/// Half are from a wider normal. Returns the weight.
double draw_normal_frequency(Rng& rng, std::span<double> frequency) {
  const auto count = static_cast<double>(frequency.size());
  const double wide_variance = 1 + 3 / std::max(count, 1.0);
  const double sd = rng.uniform() < 0.5 ? 1 : std::sqrt(wide_variance);
  std::ranges::generate(frequency, [&] { return sd * rng.normal(); });
  const double log_ratio = 0.5 * dot(frequency, frequency) * (1 - 1 / wide_variance) -
                           0.5 * count * std::log(wide_variance);
  return 2 / (1 + std::exp(log_ratio));
}

/// Student's t is a normal over the root of a gamma variate. Half of those are log-uniform instead.
double draw_student_frequency(double freedom, Rng& rng, std::span<double> frequency) {
  constexpr double log_range = 16;
  const double shape = freedom / 2;
  const double variate =
      rng.uniform() < 0.5 ? rng.gamma(shape) : std::exp(-log_range * rng.uniform());
  std::ranges::generate(frequency, [&] { return std::sqrt(shape / variate) * rng.normal(); });
  const double logarithm = std::log(variate);
  const double wanted = std::exp(shape * logarithm - variate - log_gamma(shape));
  const double uniform = -log_range < logarithm && logarithm < 0 ? 1 / log_range : 0;
  return 2 * wanted / (wanted + uniform);
}

}  // namespace

std::size_t Kernel::coordinates() const {
  std::size_t count = 0;
  for (const Factor& factor : factors) {
    count += factor.coordinates;
  }
  return count;
}

void Kernel::correlate(ConstMatrix left, ConstMatrix right, Matrix into) const {
  fill_correlations(*this, left, right, into, Half::Both);
}

void Kernel::correlate(ConstMatrix points, Matrix into) const {
  fill_correlations(*this, points, points, into, Half::Lower);
}

dense::OwnedMatrix Kernel::root_at(ConstMatrix points) const {
  dense::OwnedMatrix root(points.columns, points.columns);
  correlate(points, root);
  for (std::size_t i = 0; i < root.rows; ++i) {
    root(i, i) += nugget;
  }
  dense::factor(root);
  return root;
}

dense::OwnedMatrix Kernel::slopes(ConstMatrix points, Matrix weights) const {
  for (std::size_t i = 0; i < weights.rows; ++i) {
    weights(i, i) = 0;
  }
  dense::OwnedMatrix all(points.rows, points.columns);
  std::size_t first = 0;
  for (const auto& [family, count] : factors) {
    const ConstMatrix own = points.rows_from(first, count);
    if (family == Family::Rbf) {
      pull_points(own, weights, -2, all.rows_from(first, count));
    } else {
      const dense::OwnedMatrix by_squares(weights.rows, weights.columns);
      squared_distances(own, own, by_squares, Half::Lower);
      for (std::size_t i = 0; i < weights.rows; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
          by_squares(i, j) = weights(i, j) * log_slope(family, by_squares(i, j));
        }
      }
      pull_points(own, by_squares, 4, all.rows_from(first, count));
    }
    first += count;
  }
  return all;
}

double Kernel::draw_frequency(Rng& rng, std::span<double> frequency) const {
  double weight = 1;
  for (const auto& [family, count] : factors) {
    weight *= family == Family::Rbf
                  ? draw_normal_frequency(rng, frequency.first(count))
                  : draw_student_frequency(freedom_of(family), rng, frequency.first(count));
    frequency = frequency.subspan(count);
  }
  return weight;
}

dense::OwnedMatrix points_at(ConstMatrix points, std::span<const std::int32_t> chosen) {
  dense::OwnedMatrix some(points.rows, chosen.size());
  for (std::size_t k = 0; k < points.rows; ++k) {
    std::ranges::transform(chosen, some.row(k).begin(),
                           [&](std::size_t point) { return points(k, point); });
  }
  return some;
}

}  // namespace cenote::math::process
