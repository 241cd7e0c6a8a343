#include "runtime/adapt/warp.h"

#include <cmath>

#include "math/lanes.h"
#include "math/log_of_product.h"
#include "support/moments.h"

namespace cenote {

Bend::Straightened Bend::straighten(double position, double gradient) const {
  const double shifted = position - centre - bend * width;
  const double rest = 1 - bend * bend;
  const double y = (shifted + bend * std::sqrt(shifted * shifted + rest * width * width)) / rest;
  const double radius = std::sqrt(y * y + width * width);
  const double slope = 1 - bend * y / radius;
  return {y, gradient * slope - bend * width * width / (radius * radius * radius * slope), slope};
}

Bend fit_bend(std::span<const double> positions, std::span<const double> gradients) {
  Moments draws;
  for (const double position : positions) {
    draws.add(position);
  }
  if (!std::isnormal(draws.variance())) {
    return {};
  }
  const auto loss = [&](const Bend& bend) {
    double sum = 0;
    double squares = 0;
    double gradient_squares = 0;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const Bend::Straightened point = bend.straighten(positions[i], gradients[i]);
      sum += point.position;
      squares += point.position * point.position;
      gradient_squares += point.gradient * point.gradient;
    }
    return (squares - sum * sum / draws.count()) * gradient_squares;
  };
  Bend best{draws.mean(), std::sqrt(draws.variance())};
  double least = loss(best);
  // Start with no bend, and step in whichever direction lowers the loss until it rises again.
  for (const double step : {0.15, -0.15}) {
    for (Bend trial = best; std::abs(trial.bend += step) < 0.8;) {
      const double value = loss(trial);
      if (!(value < least)) {
        break;
      }
      least = value;
      best = trial;
    }
    if (best.bend != 0) {
      break;
    }
  }
  return best;
}

void Warp::push_back(const Bend& bend) {
  centres_.push_back(bend.centre);
  widths_.push_back(bend.width);
  bends_.push_back(bend.bend);
}

double Warp::apply(std::span<double> position, Slopes& slopes) const {
  math::run_vectorised([&] {
#ifndef __clang__
#pragma GCC ivdep  // the arrays do not overlap, and GCC gives up on checking so many
#endif
    for (std::size_t i = 0; i < bends_.size(); ++i) {
      const double y = position[i];
      const double width = widths_[i];
      const double bend = bends_[i];
      const double radius = std::sqrt(y * y + width * width);
      const double lean = radius - bend * y;
      const double inverse = 1 / (radius * radius * lean);
      position[i] = centres_[i] + (y - bend * (radius - width));
      slopes.slope[i] = lean * lean * radius * inverse;
      slopes.log_slope_gradient[i] = -bend * width * width * inverse;
    }
  });
  math::LogOfProduct jacobian;
  for (std::size_t i = 0; i < bends_.size(); ++i) {
    jacobian.multiply(slopes.slope[i]);
  }
  return jacobian.value();
}

double Warp::straighten(std::span<double> position, std::span<double> gradient) const {
  math::LogOfProduct jacobian;
  for (std::size_t i = 0; i < bends_.size(); ++i) {
    const Bend::Straightened point =
        Bend{centres_[i], widths_[i], bends_[i]}.straighten(position[i], gradient[i]);
    position[i] = point.position;
    gradient[i] = point.gradient;
    jacobian.multiply(point.slope);
  }
  return jacobian.value();
}

}  // namespace cenote
