#pragma once

#include "math/sparse/quadratic_form.h"

namespace cenote::math::sparse {

/// The change of variables x = mean + L'^-1 D^-1/2 z, where Q = L D L'. Under a LinearModel's
/// Gaussian, z is then standard normal, whatever the inputs are. It is computed in doubles alone:
/// the Jacobian is that of the map as it was rounded, so rounding makes no posterior wrong.
///
/// Each direction works in memory of its own, which must start as zeros.
class Whitening {
 public:
  Whitening(const QuadraticForm& form, const double* gram) : form_(form), gram_(gram) {}

  /// Arrays by variable and by input, at the start of a direction's memory. Input 0 is unused.
  struct Ports {
    double* variables;
    double* inputs;
  };
  Ports ports_in(double* memory) const { return {memory, memory + form_.model().variables}; }
  static std::size_t memory_size(const QuadraticForm& form);

  /// Reads z and the inputs from the ports, and leaves x in z's place. Returns the log Jacobian.
  double forward(double* memory) const;

  /// Reads a function's derivatives by x from the ports, and leaves there those by z and by the
  /// inputs. `by_log_jacobian` is that function's derivative by what `forward` returned.
  void reverse(const double* forward_memory, double by_log_jacobian, double* memory) const;

 private:
  const QuadraticForm& form_;
  const double* gram_;
};

}  // namespace cenote::math::sparse
