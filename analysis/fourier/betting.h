#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

namespace cenote::fourier {

/// A sequential test that a mean loss is below `bound`, for losses from 0 to 4. It bets on each
/// being below. If their mean is not, its wealth is a supermartingale, and the chance that it ever
/// reaches 1 / `risk` is at most `risk` (Ville's inequality; Waudby-Smith and Ramdas, 2024).
class Bet {
 public:
  /// `known` are the losses of the configurations that were learned from.
  Bet(double bound, double risk, std::span<const double> known = {});

  /// The loss of a configuration that is drawn from those not yet measured.
  void add(double loss);

  bool is_won() const { return is_won_; }
  /// It is too far behind to be worth more measurements.
  bool is_hopeless() const;

 private:
  double wealth() const;

  double bound_;
  double risk_;
  double excess_ = 0;  // of all losses so far, over the bound
  std::array<double, 3> wealths_{0.8, 0.1, 0.1};
  bool is_won_ = false;
};

/// The samples that a bet takes to win if every loss is 0.
std::size_t fewest_samples(double bound, double risk);

/// The least bound at which the bet on these losses is won, if one below 1 is: any constant in the
/// middle of the range does that well.
std::optional<double> least_bound(std::span<const double> losses, double risk,
                                  std::span<const double> known);

}  // namespace cenote::fourier
