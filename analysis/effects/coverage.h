#pragma once

#include "analysis/effects/divergence_matrix.h"

/// Which workloads represent the others (Dorn et al., ICSE 2026).
namespace cenote {

struct CoverageThresholds {
  double covered = 0.5;     // a pair is covered by a divergence below this
  double least_gain = 0.1;  // of a practical step, as a share of the best single workload's loss

  void validate() const;
};

/// How well a set of workloads represents every pair of an option and a workload.
struct SetCoverage {
  double loss = 0;  // the sum, over the pairs, of the least divergence from a member
  double uncovered_loss = 0;
  std::size_t uncovered_pairs = 0;
  std::vector<std::string> uncovered_options;
};

struct Coverage {
  struct Step {
    std::string workload;
    SetCoverage after;
  };

  std::vector<Step> steps;  // their workloads are the complete set
  std::size_t practical_size = 0;
};

Coverage cover(const DivergenceMatrix& matrix, const CoverageThresholds& thresholds = {});

/// What one workload adds to all the others. Each covers itself, so that is its own influences.
struct Contribution {
  struct Option {
    std::string option;
    std::string nearest;  // of the other workloads
    double divergence;
    bool is_new;  // no other covers it
  };

  std::string workload;
  std::vector<Option> options;
};

Contribution contribution_of(const DivergenceMatrix& matrix, const std::string& workload,
                             const CoverageThresholds& thresholds = {});

}  // namespace cenote
