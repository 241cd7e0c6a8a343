#include "analysis/fourier/betting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cenote::fourier {
namespace {

constexpr double greatest_loss = 4;

/// What the greatest loss would take of each part of the wealth. Small losses favour a bold stake.
constexpr std::array stakes{0.98, 0.6, 0.25};

}  // namespace

Bet::Bet(double bound, double risk, std::span<const double> known) : bound_(bound), risk_(risk) {
  for (const double loss : known) {
    excess_ += loss - bound;
  }
}

void Bet::add(double loss) {
  // The space is finite. Its unmeasured part is only sure to be as bad as the whole while the
  // measured part is no worse than the bound.
  if (excess_ > 0) {
    wealths_.fill(0);
  }
  for (std::size_t i = 0; i < stakes.size(); ++i) {
    wealths_[i] *= 1 + stakes[i] * (bound_ - loss) / (greatest_loss - bound_);
  }
  excess_ += loss - bound_;
  is_won_ = is_won_ || wealth() * risk_ >= 1;
}

bool Bet::is_hopeless() const { return excess_ > 0 || wealth() < 0.25; }

double Bet::wealth() const { return std::reduce(wealths_.begin(), wealths_.end()); }

std::size_t fewest_samples(double bound, double risk) {
  std::size_t samples = 0;
  for (Bet bet(bound, risk); !bet.is_won(); bet.add(0)) {
    ++samples;
  }
  return samples;
}

std::optional<double> least_bound(std::span<const double> losses, double risk,
                                  std::span<const double> known) {
  const auto is_won = [&](double bound) {
    Bet bet(bound, risk, known);
    for (const double loss : losses) {
      bet.add(loss);
    }
    return bet.is_won();
  };
  double lost = 0;
  double won = 1;
  if (!is_won(won)) {
    return std::nullopt;
  }
  while (won - lost > 1e-4 * won) {
    const double middle = std::midpoint(lost, won);
    (is_won(middle) ? won : lost) = middle;
  }
  return won;
}

}  // namespace cenote::fourier
