#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>

namespace cenote {

/// A seeded stream of random draws. The distributions are Boost's, which unlike the standard
/// library's are the same everywhere and keep no state.
class Rng {
 public:
  /// Each purpose has streams of its own, so that one use never shifts another's draws.
  enum class Purpose : std::uint32_t {
    Sampling,
    Recovery,
    NewLevels,
    Noise,
    Splits,
    Candidates,
    Configurations,
    Patterns,
    Simulation,
    Paths
  };

  explicit Rng(std::uint64_t seed, Purpose purpose = Purpose::Sampling, std::uint64_t stream = 0);

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  /// A whole number from 0 to `count` - 1.
  std::size_t below(std::size_t count) { return engine_() % count; }
  double normal();
  double exponential();
  double laplace();
  double logistic();
  double student_t(double freedom);
  double gamma(double shape);
  /// The logarithm of such a draw. Below `small_shape`, the draw itself may underflow.
  double log_gamma(double shape);
  static constexpr double small_shape = 0.1;
  double beta(double first, double second);
  double binomial(double trials, double probability);
  double poisson(double rate);
  /// A position, with a chance in proportion to its weight. One with a weight of 0 is never drawn.
  std::size_t categorical(std::span<const double> weights);

  std::string state() const;
  void restore(const std::string& state);

  /// Puts the items in a random order, the same with every standard library.
  template <typename Items>
  void shuffle(Items& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace cenote
