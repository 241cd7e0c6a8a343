#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/first_point.h"
#include "runtime/modes/climb.h"
#include "runtime/variational/normal.h"

namespace cenote::variational {
namespace {

constexpr std::size_t pairs_of_draws = 16;
constexpr std::size_t evaluations_a_round = 150;
constexpr std::size_t most_rounds = 8;

/// The evidence lower bound of normals near one. Its position is their means' distances from that
/// one's in its scales, and then the logarithms of their scales over its.
class Bound : public Density {
 public:
  Bound(Density& density, const std::vector<Vector>& variates, const Normal& origin,
        std::function<void()> on_call)
      : density_(density), variates_(variates), origin_(origin), on_call_(std::move(on_call)) {}

  std::size_t dimension() const override { return 2 * density_.dimension(); }

  Normal normal_at(std::span<const double> position) const {
    Normal normal = origin_;
    for (std::size_t i = 0; i < normal.mean.size(); ++i) {
      normal.mean[i] += origin_.scale[i] * position[i];
      normal.scale[i] *= std::exp(position[normal.mean.size() + i]);
    }
    return normal;
  }

  double log_density_gradient(std::span<const double> position,
                              std::span<double> gradient) override {
    on_call_();
    const std::size_t size = density_.dimension();
    const Normal normal = normal_at(position);
    const double share = 1.0 / static_cast<double>(variates_.size());
    double bound = math::mean(position.last(size)) * static_cast<double>(size);
    std::ranges::fill(gradient.first(size), 0);
    std::ranges::fill(gradient.last(size), 1);
    Point point(size);
    for (const Vector& draw : variates_) {
      normal.place(draw, point.position);
      if (!point.evaluate(density_)) {
        return -HUGE_VAL;
      }
      bound += share * point.log_density;
      for (std::size_t i = 0; i < size; ++i) {
        gradient[i] += share * point.gradient[i] * origin_.scale[i];
        gradient[size + i] += share * point.gradient[i] * normal.scale[i] * draw[i];
      }
    }
    return bound;
  }

 private:
  Density& density_;
  const std::vector<Vector>& variates_;
  const Normal& origin_;
  std::function<void()> on_call_;
};

/// Along each coordinate their mean is exactly 0, and their variance 1.
std::vector<Vector> balanced_variates(std::size_t size, Rng& rng) {
  std::vector<Vector> variates(2 * pairs_of_draws, Vector(size));
  Vector own(pairs_of_draws);
  for (std::size_t i = 0; i < size; ++i) {
    std::ranges::generate(own, [&] { return rng.normal(); });
    const double sd = std::sqrt(math::dot(own, own) / pairs_of_draws);
    for (std::size_t pair = 0; pair < pairs_of_draws; ++pair) {
      variates[2 * pair][i] = own[pair] / sd;
      variates[2 * pair + 1][i] = -own[pair] / sd;
    }
  }
  return variates;
}

/// Narrows the normal until the density is finite at all its draws.
Point finite_start(Bound& bound) {
  constexpr int most_halvings = 60;
  Point point(bound.dimension());
  for (int i = 0; !point.evaluate(bound); ++i) {
    if (i == most_halvings) {
      throw NoStartingPoint();
    }
    std::ranges::fill(std::span(point.position).last(bound.dimension() / 2),
                      -(i + 1) * std::numbers::ln2);
  }
  return point;
}

}  // namespace

/// Each round climbs in the scales that the last one found.
Fitted fit_at_fixed_draws(Density& density, Normal start, Rng& rng, const OnStep& on_step) {
  constexpr double negligible_gain = 0.1;
  const std::vector<Vector> variates = balanced_variates(density.dimension(), rng);
  Fitted fitted{std::move(start)};
  double calls = 0;
  for (std::size_t round = 0; round < most_rounds && !fitted.has_settled; ++round) {
    Bound bound(density, variates, fitted.normal,
                [&] { on_step(std::min(1.0, ++calls / (most_rounds * evaluations_a_round))); });
    const Point first = finite_start(bound);
    const Peak peak = climb_to_highest(bound, first, evaluations_a_round);
    fitted.normal = bound.normal_at(peak.point.position);
    fitted.has_settled = peak.point.log_density - first.log_density < negligible_gain;
  }
  return fitted;
}

}  // namespace cenote::variational
