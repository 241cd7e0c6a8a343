#pragma once

#include <unordered_map>

#include "analysis/fourier/system.h"
#include "math/random.h"

namespace cenote::fourier {

/// Draws valid configurations uniformly, and measures each once at most. One whose measurement
/// fails counts as invalid.
class Survey {
 public:
  /// Failures count against the budget too.
  Survey(const System& system, std::uint64_t seed, std::size_t budget);

  /// In the order in which they were drawn.
  const std::vector<Measurement>& measured() const { return measured_; }
  std::size_t failures() const { return tried_.size() - measured_.size(); }
  /// The configurations that have not failed.
  double size() const { return system_.size() - failures(); }
  bool is_exhausted() const { return tried_.size() >= system_.size(); }

  /// Any configuration, whether measured before or not.
  Measurement sample();
  /// Draws new ones until so many are measured, or none is left, or the budget is spent.
  void measure_until(std::size_t count);
  void measure_all();

  /// The one that was given, or else that of the measurements.
  Range range() const;

 private:
  Configuration draw();
  std::optional<double> measure(const Configuration& configuration);

  const System& system_;
  std::size_t budget_;
  Rng rng_;
  std::unordered_map<Configuration, std::optional<double>> tried_;
  std::vector<Measurement> measured_;
};

}  // namespace cenote::fourier
