#include "cenote/math/random.h"

#include <cmath>
#include <sstream>

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

namespace cenote {
namespace {

/// Beyond this a count is normal to within a double's precision, and may not fit an integer.
constexpr double huge_count = 1e15;

std::mt19937_64 seeded_engine(std::uint64_t seed, std::uint64_t purpose, std::uint64_t stream) {
  std::seed_seq words{seed, seed >> 32U, purpose, stream, stream >> 32U};
  return std::mt19937_64(words);
}

}  // namespace

Rng::Rng(std::uint64_t seed, Purpose purpose, std::uint64_t stream)
    : engine_(seeded_engine(seed, static_cast<std::uint64_t>(purpose), stream)) {}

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
  const double precision = gamma(freedom / 2) / (freedom / 2);
  return normal() / std::sqrt(precision);
}

double Rng::gamma(double shape) {
  return std::isfinite(shape) ? boost::random::gamma_distribution<>(shape)(engine_) : shape;
}

double Rng::beta(double first, double second) {
  // Through logarithms, since a gamma draw with a small shape underflows.
  const auto log_gamma_draw = [this](double shape) {
    const double larger = gamma(shape + 1);
    return std::log(larger) - exponential() / shape;
  };
  const double log_first = log_gamma_draw(first);
  return 1 / (1 + std::exp(log_gamma_draw(second) - log_first));
}

double Rng::binomial(double trials, double probability) {
  if (trials > huge_count) {
    return std::round(trials * probability +
                      std::sqrt(trials * probability * (1 - probability)) * normal());
  }
  return static_cast<double>(boost::random::binomial_distribution<std::int64_t>(
      static_cast<std::int64_t>(trials), probability)(engine_));
}

double Rng::poisson(double rate) {
  if (rate == 0) {
    return 0;
  }
  if (rate > huge_count) {
    return std::round(rate + std::sqrt(rate) * normal());
  }
  return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(engine_));
}

}  // namespace cenote
