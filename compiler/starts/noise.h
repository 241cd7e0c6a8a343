#pragma once

#include "compiler/compiled_model.h"
#include "compiler/starts/element_evaluator.h"
#include "math/vectors.h"

namespace cenote {

/// A likelihood whose scale has fallen below the rounding of its response.
struct ExactFit {
  const ir::Observed* likelihood;
  std::size_t row;
  /// What the log density gains each time that the scale falls by a factor of e. It is minus
  /// infinity where that gain dwindles, as under a prior that only reaches far.
  double gain;
};

/// The scales of a model's likelihoods, as functions of the sampled coordinates.
class Noise {
 public:
  Noise(const passes::Lowered& form, ConstantValues constants);

  /// The coordinates that the scales depend on.
  const std::vector<std::size_t>& coordinates() const { return coordinates_; }

  /// An evaluator for the density's expressions at this position, which must outlive it.
  ElementEvaluator at(ModelDensity& density, std::span<const double> position) const;

  std::optional<ExactFit> exact_fit(ModelDensity& density, const Vector& position) const;

 private:
  /// One of the rows that share a scale.
  struct Probe {
    const ir::Observed* likelihood;
    ir::Expr scale;
    std::size_t row;
    double rounding;
  };

  void add_probes(const ir::Observed& likelihood, ir::Expr scale);
  double gain_from_less_noise(ModelDensity& density, Vector position, const Probe& probe) const;

  const passes::Lowered& form_;
  ConstantValues constants_;
  std::vector<std::size_t> coordinates_;
  std::vector<Probe> probes_;
};

}  // namespace cenote
