#pragma once

#include <functional>
#include <span>

#include "analysis/fourier/model.h"

namespace cenote::fourier {

struct LearnOptions {
  std::uint64_t seed = 1;
  std::size_t threads = 1;
  /// Called now and then, by any thread; it may throw.
  std::function<void()> tick = [] {};
};

struct Learned {
  Spectrum spectrum;
  Errors errors;  // by cross-validation
};

/// A sparse spectrum of measurements that are in random order, by regression: of their logarithms,
/// if that predicts better.
Learned learn_sparse(std::span<const Measurement> measurements, const Range& range,
                     const LearnOptions& options);

}  // namespace cenote::fourier
