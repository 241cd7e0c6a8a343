#pragma once

#include "analysis/tuning/beliefs.h"

namespace cenote::tuning {

/// The contenders for one group of settings, and how much measuring each is expected to gain.
class Contest {
 public:
  struct Offer {
    double gain = -HUGE_VAL;
    std::size_t contender = 0;
  };

  Contest(const ValidSpace& valid, std::vector<std::size_t> settings)
      : valid_(valid), settings_(std::move(settings)) {}

  const std::vector<std::size_t>& settings() const { return settings_; }
  const std::vector<Contender>& contenders() const { return contenders_; }

  /// Its options join, unless they have already, or are not valid in each of the settings.
  void enter(const Configuration& configuration);
  /// The contender with its options, if there is one.
  const Contender* find(const Configuration& configuration) const;
  /// Judges those that joined any of them since the last time.
  static void judge(std::span<Contest> contests, const Beliefs& beliefs);

  /// The best of those that succeeded and never failed; null if there is none. One that meets the
  /// conditions comes before any other.
  const Contender* leader() const;
  /// Up to `count` to search around.
  std::vector<Configuration> most_promising(std::size_t count) const;

  /// The contender with the greatest expected improvement that can still be measured.
  Offer best_offer() const;
  /// What to run for it. Later offers are as if its outcome were known.
  Configuration take(std::size_t contender);

 private:
  double expected_improvement(const Contender& contender) const;
  void set_the_bar();
  void lower_the_bar(const Contender& contender);

  const ValidSpace& valid_;
  std::vector<std::size_t> settings_;
  std::vector<Contender> contenders_;
  std::map<Configuration, std::size_t> positions_;  // by the configuration in the first setting
  std::size_t judged_ = 0;
  std::vector<double> bar_;  // in each draw, the least cost that is in hand
};

}  // namespace cenote::tuning
