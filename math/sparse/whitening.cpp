#include "math/sparse/whitening.h"

#include <cmath>

#include "math/log_of_product.h"
#include "math/sparse/cholesky.h"

namespace cenote::math::sparse {
namespace {

/// One direction's memory. Double may be const.
template <typename Double>
struct Arrays {
  Arrays(const QuadraticForm& form, Double* memory)
      : variables(memory),
        inputs(variables + form.model().variables),
        matrix(memory + aligned(form.model().variables + form.model().inputs)),
        by_place(matrix + aligned(form.pattern().slots())),
        deviations(by_place + aligned(form.pattern().places())),
        scratch(deviations + aligned(form.pattern().places())) {}

  Double* variables;
  Double* inputs;
  Double* matrix;      // forward the factor, and in reverse the derivatives by its slots
  Double* by_place;    // forward x, and in reverse L^-1 times the derivatives by x
  Double* deviations;  // D^-1/2
  Double* scratch;
};

/// Returns the sum of the deviations' logarithms.
double find_deviations(const Cholesky<double>& cholesky, double* deviations) {
  using std::sqrt;
  LogsOfLanes logarithms;
  cholesky.for_each_pivot([&]<typename T>(std::size_t place, const T& variance, const T& /*mean*/) {
    *array_of<T>(deviations + place) = sqrt(variance);
    logarithms.multiply(variance);
  });
  return 0.5 * logarithms.value();
}

}  // namespace

std::size_t Whitening::memory_size(const QuadraticForm& form) {
  const Pattern& pattern = form.pattern();
  return aligned(form.model().variables + form.model().inputs) + aligned(pattern.slots()) +
         2 * aligned(pattern.places()) + pattern.scratch_size();
}

double Whitening::forward(double* memory) const {
  return run_vectorised([&] {
    const Pattern& pattern = form_.pattern();
    const Arrays<double> own(form_, memory);
    own.inputs[0] = 1;
    form_.assemble(gram_, own.inputs, own.matrix);
    const auto cholesky = Cholesky<double>::factor(pattern, own.matrix, own.scratch);
    const double log_jacobian = find_deviations(cholesky, own.deviations);

    std::fill_n(own.by_place, pattern.places(), 0.0);
    pattern.for_each_variable([&](std::size_t variable, std::size_t place) {
      own.by_place[place] = own.variables[variable] * own.deviations[place];
    });
    own.by_place[pattern.places() - 1] = -1;
    cholesky.solve_backward(own.by_place);
    pattern.for_each_variable([&](std::size_t variable, std::size_t place) {
      own.variables[variable] = own.by_place[place];
    });
    return log_jacobian;
  });
}

void Whitening::reverse(const double* forward_memory, double by_log_jacobian,
                        double* memory) const {
  run_vectorised([&] {
    const Pattern& pattern = form_.pattern();
    const Arrays<const double> forward(form_, forward_memory);
    const Arrays<double> own(form_, memory);
    const Cholesky<double> cholesky(pattern, forward.matrix, own.scratch);

    std::fill_n(own.by_place, pattern.places(), 0.0);
    pattern.for_each_variable([&](std::size_t variable, std::size_t place) {
      own.by_place[place] = own.variables[variable];
    });
    cholesky.solve_forward(own.by_place);
    pattern.for_each_variable([&](std::size_t variable, std::size_t place) {
      own.variables[variable] = own.by_place[place] * forward.deviations[place];
    });

    own.matrix[pattern.diagonal().back()] = 0;
    cholesky.invert(own.matrix, {by_log_jacobian, own.by_place, forward.by_place});
    form_.differentiate(gram_, forward.inputs, own.matrix, own.inputs);
  });
}

}  // namespace cenote::math::sparse
