#include "compiler/starts/starts.h"

#include <algorithm>
#include <cmath>

#include "compiler/starts/least_squares.h"
#include "support/moments.h"

namespace cenote {
namespace {

class StartBuilder {
 public:
  StartBuilder(ModelDensity& density, const Noise& noise, Rng& rng)
      : form_(density.form()),
        noise_(noise),
        rng_(rng),
        position_(density.dimension()),
        evaluate_(noise.at(density, position_)) {
    std::ranges::generate(position_, [&] { return 4 * rng.uniform() - 2; });
  }

  const Vector& position() const { return position_; }

  void draw_from_prior() {
    choose_values([&](const ir::Random& prior, std::size_t element) {
      Vector arguments;
      for (const ir::Expr argument : prior.arguments) {
        arguments.push_back(evaluate_(argument, prior.axes, element));
      }
      const ir::Distribution& distribution = *prior.distribution;
      return distribution.is_proper() && !distribution.first_invalid(arguments)
                 ? distribution.draw(rng_, arguments.data())
                 : NAN;
    });
  }

  /// Any parameter may stand for a typical response, so three in four are tried as such.
  void take_responses(const ir::Observed& likelihood) {
    bool is_taken = false;
    choose_values([&](const ir::Random& /*prior*/, std::size_t element) {
      is_taken = element == 0 ? rng_.below(4) != 0 : is_taken;
      return is_taken ? any_response(likelihood) : NAN;
    });
  }

  /// Returns the size of what is left of the response, or NaN.
  double fit_location(const ir::Observed& likelihood) {
    return fit_by_least_squares(likelihood, evaluate_, position_, rng_);
  }

  double fraction_of_spread(const ir::Observed& likelihood) {
    return 0.2 * spread_of(likelihood) * std::pow(30, -rng_.uniform());
  }

  /// Gives all the noise's coordinates the one value that brings its scale nearest to the target.
  /// Returns whether the likelihood has a scale to set.
  bool aim_noise_at(double target, const ir::Observed& likelihood) {
    constexpr int farthest = 60;
    if (likelihood.scales.empty()) {
      return false;
    }
    const std::size_t row = rng_.below(likelihood.row.extent);
    int best = 0;
    double least_miss = INFINITY;
    for (int value = -farthest; value <= farthest; ++value) {
      set_noise(value);
      const double scale = evaluate_(likelihood.scales[0], {likelihood.row}, row);
      // Where a floor keeps the scale from the target, the nearest value that reaches the floor.
      if (const double miss = std::abs(std::log(scale / target)) + 0.01 * std::abs(value);
          miss < least_miss) {
        best = value;
        least_miss = miss;
      }
    }
    set_noise(best);
    return true;
  }

 private:
  void set_noise(double value) {
    for (const std::size_t i : noise_.coordinates()) {
      position_[i] = value;
    }
  }

  /// On the scale of the linear predictor.
  double any_response(const ir::Observed& likelihood) {
    const double value =
        evaluate_(likelihood.response, {likelihood.row}, rng_.below(likelihood.row.extent));
    return likelihood.link == ir::Link::Identity ? value : std::log(value);
  }

  double spread_of(const ir::Observed& likelihood) {
    constexpr int rows = 50;
    Moments moments;
    for (int i = 0; i < rows; ++i) {
      moments.add(any_response(likelihood));
    }
    return std::sqrt(moments.variance());
  }

  /// Sets each element to what `choose` gives, parents first. One that is outside its support, or
  /// NaN, leaves the coordinate as it was.
  template <typename Choose>
  void choose_values(const Choose& choose) {
    double* coordinate = position_.data();
    for (const auto& [prior, support] : form_.priors) {
      Vector& values = values_.emplace_back(size_of(prior.axes));
      evaluate_.set(prior.value, values);
      for (std::size_t i = 0; i < values.size(); ++i, ++coordinate) {
        values[i] = choose(prior, i);
        const auto log_distance = [&](ir::Expr end, double sign) {
          return end ? std::log(sign * (values[i] - evaluate_(end, prior.axes, i))) : 0;
        };
        // The inverse of passes::constrain.
        const double above = log_distance(support.lower, 1);
        const double below = log_distance(support.upper, -1);
        const double bounded = support.lower ? above - below : below;
        const double free = support.lower || support.upper ? bounded : values[i];
        *coordinate = std::isfinite(free) ? free : *coordinate;
      }
    }
  }

  const passes::Lowered& form_;
  const Noise& noise_;
  Rng& rng_;
  Vector position_;
  ElementEvaluator evaluate_;
  std::vector<Vector> values_;
};

}  // namespace

SearchStart search_start(ModelDensity& density, const Noise& noise, StartKind kind, Rng& rng) {
  const std::vector<ir::Observed>& observed = density.form().program.observed;
  StartBuilder builder(density, noise, rng);
  bool holds_noise = false;
  if (kind == StartKind::Prior || (kind != StartKind::NearOrigin && observed.empty())) {
    builder.draw_from_prior();
  } else if (kind != StartKind::NearOrigin) {
    const ir::Observed& likelihood = observed[rng.below(observed.size())];
    if (kind == StartKind::Responses) {
      builder.take_responses(likelihood);
    }
    const double left = kind == StartKind::LeastSquares ? builder.fit_location(likelihood) : NAN;
    holds_noise =
        builder.aim_noise_at(left > 0 ? left : builder.fraction_of_spread(likelihood), likelihood);
  }
  return {builder.position(), holds_noise};
}

}  // namespace cenote
