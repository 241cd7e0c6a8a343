#pragma once

#include "analysis/fourier/model.h"
#include "analysis/fourier/sparse/learn.h"
#include "analysis/fourier/system.h"

namespace cenote::fourier {

enum class Method { Sparse, Progressive };

inline constexpr double default_error = 0.1;

struct Options {
  Method method = Method::Sparse;
  /// The mean squared error to certify, on the range's scale. Without one, the sparse method learns
  /// from all that there is, and certifies what it can.
  std::optional<double> error;
  double confidence = 0.95;
  double growth = 2;
  /// The most configurations to measure.
  std::optional<std::size_t> budget;
  LearnOptions learning;
  /// Called before each round, with the configurations that it is expected to measure.
  std::function<void(std::size_t)> announce = [](std::size_t) {};

  void validate() const;
  /// Without an error or a budget a program would be run in every configuration, so it then gets
  /// the default error.
  Options for_a_program() const;
};

Result learn(const System& system, const Options& options);

}  // namespace cenote::fourier
