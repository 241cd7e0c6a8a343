#pragma once

#include <array>
#include <vector>

#include "compiler/codegen/executable.h"
#include "support/moments.h"

namespace cenote {

/// An ir::Centring as arrays of one shape, which generated code reads or fills.
struct CentringArrays {
  ir::Expr weight;
  ir::Expr sampled;
  ir::Expr gradient;
  ir::Expr location;
  ir::Expr log_scale;
  ir::Expr standardised;
};

/// Finds, for each element of one parameter, the centring under which its draws are closest to
/// an independent normal: the least product of their variance and their gradients'.
class CentringLearner {
 public:
  explicit CentringLearner(const CentringArrays& arrays);

  /// Both need a machine that has just filled the arrays.
  void observe(Machine& machine);
  /// Sets the weights, moves the sampled coordinates so that the parameter stays where it is,
  /// and forgets the draws. Returns whether a weight changed.
  bool update(Machine& machine);

  template <typename Archive>
  void serialize(Archive& archive) {
    for (Element& element : elements_) {
      archive(element.coordinate, element.gradient);
    }
  }

 private:
  static constexpr std::size_t candidates = 5;  // weights from 0 to 1 in equal steps

  struct Element {
    std::array<Moments, candidates> coordinate;
    std::array<Moments, candidates> gradient;
  };

  CentringArrays arrays_;
  std::vector<Element> elements_;
};

}  // namespace cenote
