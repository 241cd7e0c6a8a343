#include "math/sparse/gaussian.h"

#include <cmath>
#include <limits>

#include "math/log_of_product.h"
#include "math/sparse/cholesky.h"

namespace cenote::math::sparse {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Q's factor at some inputs, in the caller's memory.
template <typename Scalar>
class Factor {
 public:
  Factor(const QuadraticForm& form, const double* gram, const double* inputs, Scalar* memory)
      : form_(form),
        pattern_(form.pattern()),
        gram_(gram),
        inputs_(inputs),
        matrix_(memory),
        vector_(matrix_ + aligned(pattern_.slots())),
        scratch_(vector_ + aligned(pattern_.places())),
        cholesky_(pattern_, matrix_, scratch_) {
    form.assemble(gram, inputs, matrix_);
    std::ranges::transform(pattern_.diagonal(), vector_,
                           [&](std::int32_t slot) { return matrix_[slot]; });
    Cholesky<Scalar>::factor(pattern_, matrix_, scratch_);
    read_pivots();
  }

  static std::size_t memory_size(const Pattern& pattern) {
    return aligned(pattern.slots()) + aligned(pattern.places()) + pattern.scratch_size();
  }

  double log_integral() const { return -0.5 * (log_determinant_ + unexplained()); }

  /// Far from the posterior the log density is so large that a double cannot hold it to within
  /// `tolerance`. It then need only have most of a double's digits.
  bool is_accurate(double tolerance) const {
    constexpr double unit_roundoff = std::is_same_v<Scalar, double> ? 0x1p-53 : 0x1p-105;
    return unit_roundoff * sensitivity_ + form_.rounding_of_sums(gram_, inputs_) <
               tolerance + 1e-13 * unexplained() &&
           std::isfinite(log_integral());
  }

  void draw(Rng* rng, double* variables) {
    std::fill_n(vector_, pattern_.places(), Scalar{});
    if (rng != nullptr) {
      pattern_.for_each_variable([&](std::size_t /*variable*/, std::size_t place) {
        vector_[place] = {rng->normal() * std::sqrt(rounded(matrix_[pattern_.diagonal()[place]]))};
      });
    }
    vector_[pattern_.places() - 1] = Scalar{-1};
    cholesky_.solve_backward(vector_);
    pattern_.for_each_variable([&](std::size_t variable, std::size_t place) {
      variables[variable] = rounded(vector_[place]);
    });
  }

 private:
  double unexplained() const { return rounded(matrix_[pattern_.diagonal().back()]); }

  /// To first order, relative errors e in Q's entries change the log density by e times the sum of
  /// Q[j][j] * (variance + mean^2) over the variables. The conditional variances and means that the
  /// factor holds stand in for the marginal ones here.
  void read_pivots() {
    LogsOfLanes logarithms;
    Lanes of_batches{};
    sensitivity_ = form_.magnitude_of_response(gram_, inputs_);
    cholesky_.for_each_pivot([&]<typename T>(std::size_t place, const T& variance, const T& mean) {
      const auto diagonal = rounded(*viewed_as<T>(vector_ + place));
      const auto term = diagonal * (rounded(variance) + rounded(mean) * rounded(mean));
      if constexpr (std::is_same_v<T, Scalar>) {
        sensitivity_ += term;
      } else {
        of_batches += term;
      }
      logarithms.multiply(rounded(variance));
    });
    sensitivity_ += total(of_batches);
    log_determinant_ = -logarithms.value();
  }

  const QuadraticForm& form_;
  const Pattern& pattern_;
  const double* gram_;
  const double* inputs_;
  Scalar* matrix_;
  Scalar* vector_;  // first Q's diagonal, and then a draw
  Scalar* scratch_;
  Cholesky<Scalar> cholesky_;
  double log_determinant_ = 0;
  double sensitivity_ = 0;
};

/// `factored` and `memory` are each as large as a Factor's.
template <typename Scalar>
void differentiate_factor(const QuadraticForm& form, const double* gram, const double* inputs,
                          const Scalar* factored, Scalar* memory, double* by_input) {
  const Pattern& pattern = form.pattern();
  memory[pattern.diagonal().back()] = Scalar{1};
  Cholesky<Scalar>(pattern, factored, memory + aligned(pattern.slots())).invert(memory);
  form.differentiate(gram, inputs, memory, by_input);
}

/// Memory holds the inputs, the digits that the last factor needed, the variables, and the factor.
struct Offsets {
  explicit Offsets(const QuadraticForm& form)
      : digits(form.model().inputs),
        variables(digits + 1),
        factor(aligned(variables + form.model().variables)) {}

  std::size_t digits;
  std::size_t variables;
  std::size_t factor;
};

constexpr double digits_of_double = 16;
constexpr double digits_of_two_doubles = 32;

std::vector<DoubleDouble> extended_memory(const QuadraticForm& form) {
  return std::vector<DoubleDouble>(Factor<DoubleDouble>::memory_size(form.pattern()));
}

}  // namespace

Gaussian::Gaussian(const QuadraticForm& form, const double* gram, double* memory)
    : form_(form), gram_(gram), memory_(memory) {
  inputs()[0] = 1;
}

std::size_t Gaussian::memory_size(const QuadraticForm& form) {
  return Offsets(form).factor + Factor<double>::memory_size(form.pattern());
}

/// Calls `use` with a factor in doubles, or else in 32 digits. Returns false if neither is
/// accurate.
template <typename Use>
bool Gaussian::with_accurate_factor(const Use& use) {
  constexpr double tolerance = 1e-5;
  constexpr double last_tolerance = 1e-2;
  const auto attempt = [&]<typename Scalar>(Scalar* memory, double allowed) {
    return run_vectorised([&] {
      Factor<Scalar> factor(form_, gram_, inputs(), memory);
      const bool is_accurate = factor.is_accurate(allowed);
      if (is_accurate) {
        use(factor);
      }
      return is_accurate;
    });
  };
  const Offsets offsets(form_);
  double& digits = memory_[offsets.digits];
  if (attempt(memory_ + offsets.factor, tolerance)) {
    digits = digits_of_double;
  } else {
    digits = attempt(extended_memory(form_).data(), last_tolerance) ? digits_of_two_doubles : 0;
  }
  return digits > 0;
}

double Gaussian::log_integral() {
  double result = not_a_number;
  with_accurate_factor([&](auto& factor) { result = factor.log_integral(); });
  return result;
}

void Gaussian::differentiate(const QuadraticForm& form, const double* gram,
                             const double* of_integral, double* memory) {
  const Offsets offsets(form);
  const double* inputs = of_integral;
  run_vectorised([&] {
    if (of_integral[offsets.digits] == digits_of_double) {
      differentiate_factor(form, gram, inputs, of_integral + offsets.factor,
                           memory + offsets.factor, memory);
    } else if (of_integral[offsets.digits] == digits_of_two_doubles) {
      std::vector<DoubleDouble> factored = extended_memory(form);  // the first was not kept
      form.assemble(gram, inputs, factored.data());
      Cholesky<DoubleDouble>::factor(form.pattern(), factored.data(),
                                     factored.data() + aligned(form.pattern().slots()));
      differentiate_factor(form, gram, inputs, factored.data(), extended_memory(form).data(),
                           memory);
    } else {
      std::fill_n(memory, form.model().inputs, not_a_number);
    }
  });
}

const double* Gaussian::draw(Rng* rng) {
  double* variables = memory_ + Offsets(form_).variables;
  if (!with_accurate_factor([&](auto& factor) { factor.draw(rng, variables); })) {
    std::fill_n(variables, form_.model().variables, not_a_number);
  }
  return variables;
}

}  // namespace cenote::math::sparse
