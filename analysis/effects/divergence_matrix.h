#pragma once

#include "analysis/effects/influences.h"

namespace cenote {

/// K[option, workload, representative]: the divergence of an option's influence under a workload
/// from that under the representative.
struct DivergenceMatrix {
  DivergenceMatrix(std::vector<std::string> option_labels, std::vector<std::string> workload_labels)
      : options(std::move(option_labels)),
        workloads(std::move(workload_labels)),
        values(pairs() * workloads.size()) {}

  /// Of an option and a workload. They are numbered option by option.
  std::size_t pairs() const { return options.size() * workloads.size(); }
  double& at(std::size_t pair, std::size_t representative) {
    return values[pair * workloads.size() + representative];
  }
  double at(std::size_t pair, std::size_t representative) const {
    return values[pair * workloads.size() + representative];
  }

  std::vector<std::string> options;
  std::vector<std::string> workloads;
  Vector values;
  std::vector<std::string> notes;
};

DivergenceMatrix divergence_matrix(const Posterior& fit, const EffectOptions& options = {});

/// From the columns option, workload, represented_by and kld. A workload's divergence from itself
/// may be left out.
DivergenceMatrix read_divergence_matrix(const Table& table);

}  // namespace cenote
