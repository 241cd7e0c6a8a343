#pragma once

#include "measure/solver.h"

namespace cenote::tuning {

/// The configurations that meet a space's requirements. Only a small space is enumerated.
class ValidSpace {
 public:
  /// An empty one is a UserError that names the requirements in conflict.
  explicit ValidSpace(const Space& space);

  const Space& space() const { return space_; }
  /// One valid configuration in each combination of the settings that has any. A `setting` is a
  /// position in it.
  const std::vector<Configuration>& settings() const { return settings_; }
  bool contains(const Configuration& configuration) const;

  /// All of one setting, in order; null if the space is not enumerated.
  const std::vector<Configuration>* all(std::size_t setting) const {
    return all_.empty() ? nullptr : &all_[setting];
  }
  Configuration draw(std::size_t setting, Rng& rng);
  /// Up to `count` that differ little from a valid one. Some may repeat.
  std::vector<Configuration> near(const Configuration& centre, std::size_t count, Rng& rng) const;

 private:
  struct Tied {
    Cluster cluster;
    std::shared_ptr<ClusterSolver> solver;  // once chance has failed
  };

  void enumerate(const std::vector<Configuration>& settings);
  std::optional<Configuration> draw_in(Configuration configuration, Rng& rng);
  bool meets(const Cluster& cluster, const std::vector<Value>& values) const;
  bool draw_by_chance(const Cluster& cluster, Configuration& configuration, Rng& rng) const;
  std::optional<Configuration> step_from(Configuration configuration, Rng& rng) const;
  std::vector<Configuration> nearest_listed(const Configuration& centre, std::size_t count,
                                            Rng& rng) const;
  [[noreturn]] void refuse_as_empty() const;

  const Space& space_;
  std::vector<Tied> tied_;
  std::vector<Configuration> settings_;
  std::vector<std::vector<Configuration>> all_;
};

}  // namespace cenote::tuning
