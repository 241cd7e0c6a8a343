#pragma once

#include <span>

#include "math/random.h"
#include "support/numbers.h"

namespace cenote::math {

/// Discrete variables in independent Markov chains of one length, which may be 1.
///
/// The log weight of a path is the sum of `local[state][element]` over its elements, and of
/// `moves[earlier state][state][matrix]` over all but the first.
struct HiddenChains {
  std::size_t states = 0;
  std::size_t elements = 0;
  std::size_t matrices = 0;  // 0 if the length is 1
  std::size_t length = 1;
  std::size_t stride = 1;  // from an element to the next of its chain
  Indices firsts;          // of each chain
  Indices matrix_of;       // each element

  struct Weights {
    const double* local;
    const double* moves;
  };

  std::size_t memory_size() const;

  /// The log of the sum over all paths, by the forward algorithm, and its derivatives.
  double sum(const Weights& weights, double* local_slopes, double* move_slopes,
             double* memory) const;
  /// Of each state of each element, with all their digits however small they are.
  void find_log_probabilities(const Weights& weights, double* found, double* memory) const;
  /// One path of each chain, exactly. A state is written as its code.
  void draw(const Weights& weights, std::span<const double> codes, Rng& rng, double* path,
            double* memory) const;
};

}  // namespace cenote::math
