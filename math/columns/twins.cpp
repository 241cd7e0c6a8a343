// Comparing all pairs of columns in full would cost rows x columns^2. So each column is summed into
// a short sketch, and signed by the side of random planes that the sketch lies on (Charikar, 2002).
// The share of signs that differ is then about the angle between two columns, over pi.

#include "math/columns/twins.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

#include "math/lanes.h"
#include "math/random.h"

namespace cenote::math::columns {
namespace {

constexpr std::size_t sketch_size = 256;
constexpr std::size_t planes = 128;
using Signature = std::bitset<planes>;

constexpr double least_correlation = 0.8;
/// That correlation gives 26 on average, and none gives 64 with an sd of 6.
constexpr std::size_t most_different_signs = 34;
constexpr std::size_t most_twins = 32;

/// Of the centred columns, with length 1 unless they are constant.
std::vector<Vector> sketches_of(std::span<const double> block, std::size_t count, Rng& rng) {
  const std::size_t rows = block.size() / count;
  std::vector<Vector> buckets(std::min(rows, sketch_size), Vector(count));
  Vector signs(buckets.size());
  Vector means(count);
  for (std::size_t row = 0; row < rows; ++row) {
    const double sign = rng.below(2) == 0 ? 1 : -1;
    add_scaled(buckets[row % sketch_size], sign, block.subspan(row * count, count));
    add_scaled(means, 1.0 / rows, block.subspan(row * count, count));
    signs[row % sketch_size] += sign;
  }
  std::vector<Vector> sketches(count, signs);
  for (std::size_t j = 0; j < count; ++j) {
    for (std::size_t i = 0; i < signs.size(); ++i) {
      sketches[j][i] = buckets[i][j] - signs[i] * means[j];
    }
    const double length = std::sqrt(dot(sketches[j], sketches[j]));
    const bool is_constant = !(length > 1e-9 * std::abs(means[j]) * std::sqrt(rows));
    for (double& value : sketches[j]) {
      value = is_constant ? 0 : value / length;
    }
  }
  return sketches;
}

std::vector<Signature> signatures_of(const std::vector<Vector>& sketches, Rng& rng) {
  std::vector<Vector> normals(planes, Vector(sketches[0].size()));
  for (Vector& normal : normals) {
    std::ranges::generate(normal, [&] { return rng.normal(); });
  }
  std::vector<Signature> signatures(sketches.size());
  for (std::size_t j = 0; j < sketches.size(); ++j) {
    for (std::size_t plane = 0; plane < planes; ++plane) {
      signatures[j][plane] = dot(normals[plane], sketches[j]) > 0;
    }
  }
  return signatures;
}

/// The processors with AVX2 count bits in one instruction.
std::vector<std::size_t> alike(const std::vector<Signature>& signatures, std::size_t column,
                               std::span<const std::size_t> others) {
  std::vector<std::size_t> found;
  run_vectorised([&] {
    for (const std::size_t other : others) {
      const std::size_t different = (signatures[column] ^ signatures[other]).count();
      if (std::min(different, planes - different) <= most_different_signs) {
        found.push_back(other);
      }
    }
  });
  return found;
}

}  // namespace

Twins find_twins(std::span<const double> block, std::size_t count) {
  Rng rng(0, Rng::Purpose::Patterns);
  const std::vector<Vector> sketches = sketches_of(block, count, rng);
  const std::vector<Signature> signatures = signatures_of(sketches, rng);
  Twins twins(count);
  std::vector<std::size_t> found(count);
  const auto add = [&](std::size_t column, Twin twin) {
    // Of too many it keeps a random sample, so that a large family stays connected.
    if (++found[column] <= most_twins) {
      twins[column].push_back(twin);
    } else if (const std::size_t slot = rng.below(found[column]); slot < most_twins) {
      twins[column][slot] = twin;
    }
  };
  std::vector<std::size_t> varying(count);
  std::iota(varying.begin(), varying.end(), 0);
  std::erase_if(varying, [&](std::size_t j) { return dot(sketches[j], sketches[j]) == 0; });
  for (std::size_t i = 0; i < varying.size(); ++i) {
    const std::size_t j = varying[i];
    for (const std::size_t k : alike(signatures, j, std::span(varying).first(i))) {
      if (const double product = dot(sketches[j], sketches[k]);
          std::abs(product) > least_correlation) {
        add(j, {k, std::copysign(1.0, product)});
        add(k, {j, std::copysign(1.0, product)});
      }
    }
  }
  return twins;
}

}  // namespace cenote::math::columns
