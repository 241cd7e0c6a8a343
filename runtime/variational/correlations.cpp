#include <algorithm>
#include <cmath>
#include <optional>

#include "math/dense.h"
#include "runtime/point.h"
#include "runtime/variational/normal.h"

namespace cenote::variational {
namespace {

namespace dense = math::dense;
using dense::OwnedMatrix;

/// Of the log density under a normal, in coordinates in which that normal is standard.
struct Expected {
  OwnedMatrix slope;      // one row
  OwnedMatrix curvature;  // less the identity, so that both are 0 at the best normal
};

/// With a row for each draw, and exactly the identity for their covariance.
OwnedMatrix white_variates(std::size_t draws, std::size_t size, Rng& rng) {
  OwnedMatrix variates(draws, size);
  std::generate_n(variates.cells, draws * size, [&] { return rng.normal(); });
  const OwnedMatrix root(size, size);
  dense::cross_products(variates, root);
  std::transform(root.cells, root.cells + size * size, root.cells,
                 [&](double sum) { return sum / static_cast<double>(draws); });
  dense::factor(root);
  dense::solve(dense::Side::Right, dense::Triangle{root}.transposed(), variates);
  return variates;
}

/// The curvature is the regression of the gradient on the position, which is exact for a normal.
/// Nothing if the density is not finite at some draw.
std::optional<Expected> expected_under(const Normal& normal, Density& density, Rng& rng) {
  const std::size_t size = normal.mean.size();
  const std::size_t pairs = 100 + 2 * size;
  const OwnedMatrix variates = white_variates(pairs, size, rng);
  const OwnedMatrix differences(pairs, size);
  const OwnedMatrix total(1, size);
  Point point(size);
  Vector signed_draw(size);
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    for (const double sign : {1, -1}) {
      std::ranges::transform(variates.row(pair), signed_draw.begin(),
                             [&](double variate) { return sign * variate; });
      normal.place(signed_draw, point.position);
      if (!point.evaluate(density)) {
        return std::nullopt;
      }
      math::multiply(point.gradient, point.gradient, normal.scale);
      math::add_scaled(differences.row(pair), sign / (2.0 * pairs), point.gradient);
      math::add_scaled(total.row(0), 1 / (2.0 * pairs), point.gradient);
    }
  }
  const dense::ConstMatrix mixing{normal.mixing.data(), size, size};
  Expected expected{{1, size}, {size, size}};
  dense::add_product(expected.slope, 1, total, mixing);
  const OwnedMatrix whitened(pairs, size);
  dense::add_product(whitened, 1, differences, mixing);
  dense::add_product(expected.curvature, -0.5, variates, whitened, dense::Use::AsItIs,
                     dense::Use::Transposed);
  dense::add_product(expected.curvature, -0.5, whitened, variates, dense::Use::AsItIs,
                     dense::Use::Transposed);
  for (std::size_t i = 0; i < size; ++i) {
    expected.curvature(i, i) -= 1;
  }
  return expected;
}

/// Whether along some direction the density has under this share of the normal's curvature.
bool is_too_narrow(const Expected& expected, double share) {
  const OwnedMatrix root(expected.curvature.rows, expected.curvature.rows);
  dense::copy(expected.curvature, root);
  for (std::size_t i = 0; i < root.rows; ++i) {
    root(i, i) += 1 - share;
  }
  dense::factor(root);
  return std::isnan(root(0, 0));
}

/// The new precision is 1 + share * curvature + (share * curvature)^2 / 2, which stays positive.
/// Returns how far a whole step would move the mean, in sds.
double take_step(Normal& normal, const Expected& expected, double share) {
  const std::size_t size = normal.mean.size();
  const std::span<double> cells(expected.curvature.cells, size * size);
  // A few draws far out in a tail must not shrink it at once.
  const auto [least, most] = math::range_of(cells);
  share /= std::max({1.0, -least / 2, most / 2});
  const OwnedMatrix root(size, size);
  math::add_scaled({root.cells, size * size}, share, cells);
  dense::add_outer_product(root, 1, share * share / 2, expected.curvature);
  for (std::size_t i = 0; i < size; ++i) {
    root(i, i) += 1;
  }
  dense::factor(root);
  const dense::Triangle upper = dense::Triangle{root}.transposed();

  dense::solve(dense::Side::Right, upper, {normal.mixing.data(), size, size});
  dense::solve(dense::Side::Right, upper, expected.slope);
  const std::span<double> step = expected.slope.row(0);
  const double length = std::sqrt(math::dot(step, step));
  const double longest = std::sqrt(static_cast<double>(size));
  std::ranges::transform(step, step.begin(), [&](double part) {
    return part * share * std::min(1.0, longest / length);
  });
  normal.place(step, normal.mean);
  return length / longest;
}

}  // namespace

/// It takes long steps while the normal still moves or widens, and then averages over short ones.
Fitted fit_correlations(Density& density, const Fitted& start, Rng& rng, const OnStep& on_step) {
  constexpr int most_steps = 80;
  constexpr int averaging_steps = 12;
  constexpr double small_move = 0.2;
  const std::size_t size = start.normal.mean.size();
  Fitted fitted{start.normal};
  fitted.normal.mixing.resize(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    fitted.normal.mixing[i * size + i] = 1;
  }
  int averaged = 0;
  for (int step = 0; step < most_steps && averaged < averaging_steps; ++step) {
    on_step(1.0 * step / most_steps);
    const std::optional<Expected> expected = expected_under(fitted.normal, density, rng);
    if (!expected) {
      return step > 0 ? Fitted{fitted.normal, start.has_settled} : start;
    }
    // The curvature of a density that is far from normal is noisy, so later steps ask for less.
    const bool widens = is_too_narrow(*expected, 0.6 * (1 - 1.0 * step / most_steps));
    const double move = take_step(fitted.normal, *expected, 1 / (2 + averaged / 2.0));
    averaged += averaged > 0 || (move < small_move && !widens) ? 1 : 0;
  }
  fitted.has_settled = averaged > 0;
  return fitted;
}

}  // namespace cenote::variational
