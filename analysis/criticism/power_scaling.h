#pragma once

#include "workflow/storage/posterior.h"

/// How far a posterior moves as its prior or its likelihood is raised to a power near 1, without a
/// refit (Kallioinen, Paananen, Bürkner and Vehtari, 2024).
namespace cenote {

struct PowerScalingOptions {
  /// The parameters whose priors are scaled, or "all". Without any, those at the top of the
  /// hierarchy:
  /// its lower levels are meant to matter.
  std::vector<std::string> priors;
  double threshold = 0.05;
  std::size_t threads = 1;
};

struct Sensitivity {
  enum class Verdict { Fine, Conflict, WeakData };

  struct Element {
    std::string name;
    double to_prior;
    double to_likelihood;
    Verdict verdict;
  };

  std::vector<Element> elements;
  std::vector<std::string> notes;
};

Sensitivity power_scale(const Posterior& fit, const PowerScalingOptions& options);

}  // namespace cenote
