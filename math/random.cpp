#include "math/random.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

namespace cenote {
namespace {

/// Beyond this shape, rate or number of trials, the acceptance tests of Boost's rejection samplers
/// lose their precision.
constexpr double huge = 1e8;

std::mt19937_64 seeded_engine(std::uint64_t seed, std::uint64_t purpose, std::uint64_t stream) {
  std::seed_seq words{seed, seed >> 32U, purpose, stream, stream >> 32U};
  return std::mt19937_64(words);
}

}  // namespace

Rng::Rng(std::uint64_t seed, Purpose purpose, std::uint64_t stream)
    : engine_(seeded_engine(seed, static_cast<std::uint64_t>(purpose), stream)) {}

std::size_t Rng::categorical(std::span<const double> weights) {
  double left = uniform() * std::reduce(weights.begin(), weights.end());
  std::size_t chosen = 0;
  for (std::size_t i = 0; i < weights.size() && left > 0; ++i) {
    chosen = weights[i] > 0 ? i : chosen;
    left -= weights[i];
  }
  return chosen;
}

std::string Rng::state() const {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << engine_;
  return text.str();
}

void Rng::restore(const std::string& state) {
  std::istringstream text(state);
  text.imbue(std::locale::classic());
  text >> engine_;
}

double Rng::normal() { return boost::random::normal_distribution<>()(engine_); }

double Rng::exponential() { return boost::random::exponential_distribution<>()(engine_); }

double Rng::laplace() {
  const double size = exponential();
  return uniform() < 0.5 ? -size : size;
}

double Rng::logistic() {
  const double p = uniform();
  return std::log(p / (1 - p));
}

double Rng::student_t(double freedom) {
  const double shape = freedom / 2;
  if (shape < small_shape) {
    const double log_precision = log_gamma(shape) - std::log(shape);
    return normal() * std::exp(-log_precision / 2);
  }
  const double precision = gamma(shape) / shape;
  return normal() / std::sqrt(precision);
}

double Rng::gamma(double shape) {
  if (shape <= huge) {
    return boost::random::gamma_distribution<>(shape)(engine_);
  }
  // The cube root is normal (Wilson and Hilferty), with an error of the order of 1 / shape.
  const double root = 1 - 1 / (9 * shape) + normal() / (3 * std::sqrt(shape));
  return shape * root * root * root;
}

double Rng::log_gamma(double shape) {
  const double larger = gamma(shape + 1);
  return std::log(larger) - exponential() / shape;
}

double Rng::beta(double first, double second) {
  const double log_first = log_gamma(first);
  return 1 / (1 + std::exp(log_gamma(second) - log_first));
}

double Rng::binomial(double trials, double probability) {
  // A trial succeeds if its uniform draw is below the probability. The median of those draws has a
  // beta distribution. Comparing it with the probability decides half of the trials at once.
  double successes = 0;
  while (trials > huge) {
    const double half = std::floor(trials / 2);
    const double middle = beta(half, trials - half + 1);
    if (middle <= probability) {
      successes += half;
      trials -= half;
      probability = (probability - middle) / (1 - middle);
    } else {
      trials = half - 1;
      probability /= middle;
    }
  }
  return successes + static_cast<double>(boost::random::binomial_distribution<std::int64_t>(
                         static_cast<std::int64_t>(trials), probability)(engine_));
}

double Rng::poisson(double rate) {
  // Count the events of a Poisson process up to the time `rate`. The first `many` take a
  // gamma-distributed time, which is ten sds short of `rate`, so they are counted at once.
  double events = 0;
  while (rate > huge && std::isfinite(rate)) {
    const double many = std::floor(rate - 10 * std::sqrt(rate));
    events += many;
    rate = std::max(0.0, rate - gamma(many));
  }
  if (rate == 0 || !std::isfinite(rate)) {
    return events + rate;
  }
  return events +
         static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(engine_));
}

}  // namespace cenote
