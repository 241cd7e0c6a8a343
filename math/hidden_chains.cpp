#include "math/hidden_chains.h"

#include <algorithm>
#include <cmath>

#include "math/special.h"

namespace cenote::math {
namespace {

/// Weights as they are. That keeps all digits while no move is nearly impossible, since every state
/// can then be reached from the likeliest.
struct Plain {
  static constexpr double zero = 0;
  static constexpr double one = 1;
  static double from_log(double x) { return x == 0 ? 1 : std::exp(x); }
  static double to_log(double x) { return std::log(x); }
  static double to_plain(double x) { return x; }
  static double plus(double a, double b) { return a + b; }
  static double times(double a, double b) { return a * b; }
  static double inverse(double a) { return 1 / a; }
  static bool is_moderate(double a) { return a > 1e-150 && a < 1e150; }
};

/// Weights as their logarithms, which is slower.
struct Logarithmic {
  static constexpr double zero = -HUGE_VAL;
  static constexpr double one = 0;
  static double from_log(double x) { return x; }
  static double to_log(double x) { return x; }
  static double to_plain(double x) { return std::exp(x); }
  static double plus(double a, double b) { return log_sum(a, b); }
  static double times(double a, double b) { return a + b; }
  static double inverse(double a) { return -a; }
  static bool is_moderate(double /*a*/) { return true; }
};

/// The passes over one chain at a time. A few states are unrolled, if `Known` is not 0.
template <typename Number, std::size_t Known>
class Passes {
 public:
  Passes(const HiddenChains& chains, const HiddenChains::Weights& weights, double* memory)
      : chains_(chains),
        log_local_(weights.local),
        moves_(memory),
        local_(moves_ + states() * states() * chains.matrices),
        filtered_(local_ + states() * chains.length),
        later_(filtered_ + states() * chains.length),
        onward_(later_ + states()) {
    for (std::size_t matrix = 0; matrix < chains.matrices; ++matrix) {
      for (std::size_t cell = 0; cell < states() * states(); ++cell) {
        moves_[matrix * states() * states() + cell] =
            Number::from_log(weights.moves[cell * chains.matrices + matrix]);
      }
    }
  }

  /// Finds the probability of each state given the steps so far, and returns the log of the sum.
  double forward(std::size_t first) {
    first_ = first;
    double log_total = 0;
    double product = Number::one;
    for (std::size_t step = 0; step < chains_.length; ++step) {
      log_total += load_local(step);
      product = Number::times(product, filter(step));
      if (!Number::is_moderate(product)) {
        log_total += Number::to_log(product);
        product = Number::one;
      }
    }
    return log_total + Number::to_log(product);
  }

  /// Hands `take` the probability of each state given all steps. It adds those of the moves to
  /// `move_slopes`, unless that is null.
  template <typename Take>
  void backward(const Take& take, double* move_slopes) {
    std::fill_n(later_, states(), Number::one);
    for (std::size_t step = chains_.length; step-- > 0;) {
      for (std::size_t k = 0; k < states(); ++k) {
        take(k * chains_.elements + element(step),
             Number::times(filtered_[step * states() + k], later_[k]), Number());
        onward_[k] = Number::times(local_[step * states() + k], later_[k]);
      }
      if (step > 0) {
        step_back(step, move_slopes);
      }
    }
  }

  void draw(std::span<const double> codes, Rng& rng, double* path) {
    std::size_t state = 0;
    for (std::size_t step = chains_.length; step-- > 0;) {
      double total = Number::zero;
      for (std::size_t k = 0; k < states(); ++k) {
        const double onward =
            step + 1 < chains_.length ? moves_into(step + 1)[k * states() + state] : Number::one;
        later_[k] = Number::times(filtered_[step * states() + k], onward);
        total = Number::plus(total, later_[k]);
      }
      for (std::size_t k = 0; k < states(); ++k) {
        later_[k] = Number::to_plain(Number::times(later_[k], Number::inverse(total)));
      }
      state = rng.categorical({later_, states()});
      path[element(step)] = codes[state];
    }
  }

 private:
  std::size_t states() const { return Known > 0 ? Known : chains_.states; }
  std::size_t element(std::size_t step) const { return first_ + step * chains_.stride; }
  const double* moves_into(std::size_t step) const {
    return moves_ + chains_.matrix_of[element(step)] * states() * states();
  }

  /// Over the largest, whose logarithm it returns.
  double load_local(std::size_t step) {
    const double* own = log_local_ + element(step);
    double largest = own[0];
    for (std::size_t k = 1; k < states(); ++k) {
      largest = std::max(largest, own[k * chains_.elements]);
    }
    for (std::size_t k = 0; k < states(); ++k) {
      local_[step * states() + k] = Number::from_log(own[k * chains_.elements] - largest);
    }
    return largest;
  }

  /// Returns the step's share of the sum, by which it divides the local weights too.
  double filter(std::size_t step) {
    double* now = filtered_ + step * states();
    double* local = local_ + step * states();
    double total = Number::zero;
    for (std::size_t k = 0; k < states(); ++k) {
      double reached = step > 0 ? Number::zero : Number::one;
      for (std::size_t j = 0; step > 0 && j < states(); ++j) {
        reached = Number::plus(
            reached, Number::times((now - states())[j], moves_into(step)[j * states() + k]));
      }
      now[k] = Number::times(reached, local[k]);
      total = Number::plus(total, now[k]);
    }
    const double inverse = Number::inverse(total);
    for (std::size_t k = 0; k < states(); ++k) {
      now[k] = Number::times(now[k], inverse);
      local[k] = Number::times(local[k], inverse);
    }
    return total;
  }

  void step_back(std::size_t step, double* move_slopes) {
    const double* moves = moves_into(step);
    const std::size_t matrix = chains_.matrix_of[element(step)];
    for (std::size_t j = 0; j < states(); ++j) {
      double total = Number::zero;
      for (std::size_t k = 0; k < states(); ++k) {
        const double through = Number::times(moves[j * states() + k], onward_[k]);
        total = Number::plus(total, through);
        if (move_slopes != nullptr) {
          move_slopes[(j * states() + k) * chains_.matrices + matrix] +=
              Number::to_plain(Number::times(filtered_[(step - 1) * states() + j], through));
        }
      }
      later_[j] = total;
    }
  }

  const HiddenChains& chains_;
  const double* log_local_;
  std::size_t first_ = 0;
  double* moves_;     // by matrix
  double* local_;     // by step
  double* filtered_;  // by step
  double* later_;     // the weight of all later steps, given each state
  double* onward_;    // the same with that of this step
};

/// Calls `use` with the quickest passes that keep their digits.
template <typename Use>
void with_passes(const HiddenChains& chains, const HiddenChains::Weights& weights, double* memory,
                 const Use& use) {
  constexpr double least_log_move = -200;
  const std::span moves(weights.moves, chains.states * chains.states * chains.matrices);
  if (std::ranges::any_of(moves, [](double move) { return move < least_log_move; })) {
    use(Passes<Logarithmic, 0>(chains, weights, memory));
  } else if (chains.states == 2) {
    use(Passes<Plain, 2>(chains, weights, memory));
  } else {
    use(Passes<Plain, 0>(chains, weights, memory));
  }
}

}  // namespace

std::size_t HiddenChains::memory_size() const {
  return states * (states * matrices + 2 * length + 2);
}

double HiddenChains::sum(const Weights& weights, double* local_slopes, double* move_slopes,
                         double* memory) const {
  std::fill_n(move_slopes, states * states * matrices, 0);
  double total = 0;
  with_passes(*this, weights, memory, [&](auto passes) {
    for (const std::int32_t first : firsts) {
      total += passes.forward(first);
      passes.backward([&](std::size_t cell, double value,
                          auto number) { local_slopes[cell] = number.to_plain(value); },
                      move_slopes);
    }
  });
  return total;
}

void HiddenChains::find_log_probabilities(const Weights& weights, double* found,
                                          double* memory) const {
  Passes<Logarithmic, 0> passes(*this, weights, memory);
  for (const std::int32_t first : firsts) {
    passes.forward(first);
    passes.backward([&](std::size_t cell, double value, Logarithmic) { found[cell] = value; },
                    nullptr);
  }
}

void HiddenChains::draw(const Weights& weights, std::span<const double> codes, Rng& rng,
                        double* path, double* memory) const {
  with_passes(*this, weights, memory, [&](auto passes) {
    for (const std::int32_t first : firsts) {
      passes.forward(first);
      passes.draw(codes, rng, path);
    }
  });
}

}  // namespace cenote::math
