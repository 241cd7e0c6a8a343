#pragma once

#include "workflow/bound_model.h"
#include "workflow/simulate/simulator.h"

namespace cenote {

struct SimulateOptions {
  std::size_t draws = 1;
  std::uint64_t seed = 0;
  std::size_t threads = 1;

  void validate() const;
};

/// Tables as a model says that they could be.
struct Simulation {
  std::vector<std::string> columns;   // of the responses
  std::vector<LabelledShape> shapes;  // of the elements
  std::vector<Simulator::Draw> draws;
  std::vector<std::string> notes;
  /// For each response that is a factor, its labels. Its values are their `codes_of_labels`.
  std::vector<std::vector<std::string>> labels;
};

/// Each draw has parameters of its own from the prior, but for those whose values are given, by
/// the name of a parameter or of an element.
Simulation simulate_from_prior(const BoundModel& design,
                               const std::map<std::string, double>& values,
                               const SimulateOptions& options);

/// Each is of another of the fit's draws. They have no elements.
Simulation simulate_from_posterior(const Posterior& fit, const Table& table,
                                   const SimulateOptions& options);

/// The gaps of an optional response are part of the design, unless it has no value at all.
void keep_gaps(const FitRecord& record, std::vector<Vector>& responses);

}  // namespace cenote
