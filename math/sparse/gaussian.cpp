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
        inverse_(matrix_ + aligned(pattern_.slots())),
        vector_(inverse_ + aligned(pattern_.slots())),
        scratch_(vector_ + aligned(pattern_.places())),
        cholesky_(pattern_, matrix_, scratch_) {
    form.assemble(gram, inputs, matrix_);
    std::ranges::transform(pattern_.diagonal(), vector_,
                           [&](std::int32_t slot) { return matrix_[slot]; });
    Cholesky<Scalar>::factor(pattern_, matrix_, scratch_);
    read_pivots();
  }

  static std::size_t memory_size(const Pattern& pattern) {
    return 2 * aligned(pattern.slots()) + aligned(pattern.places()) + pattern.scratch_size();
  }

  double log_integral() const { return -0.5 * (log_determinant_ + unexplained()); }

  /// Far from the posterior the log density is so large that a double cannot hold it to within
  /// `tolerance`. It then need only have most of a double's digits.
  bool is_accurate(double tolerance) const {
    constexpr double unit_roundoff = std::is_same_v<Scalar, double> ? 0x1p-53 : 0x1p-105;
    return unit_roundoff * sensitivity_ < tolerance + 1e-13 * unexplained() &&
           std::isfinite(log_integral());
  }

  void differentiate(double* by_input) {
    inverse_[pattern_.diagonal().back()] = Scalar{1};
    cholesky_.invert(inverse_);
    form_.differentiate(gram_, inputs_, inverse_, by_input);
  }

  void draw(Rng& rng, double* variables) {
    std::fill_n(vector_, pattern_.places(), Scalar{});
    pattern_.for_each_variable([&](std::size_t /*variable*/, std::size_t place) {
      vector_[place] = {rng.normal() * std::sqrt(rounded(matrix_[pattern_.diagonal()[place]]))};
    });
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
  Scalar* inverse_;
  Scalar* vector_;  // first Q's diagonal, and then a draw
  Scalar* scratch_;
  Cholesky<Scalar> cholesky_;
  double log_determinant_ = 0;
  double sensitivity_ = 0;
};

/// The inputs, their derivatives and the variables.
std::size_t ports_size(const QuadraticForm& form) {
  return aligned(2 * form.model().inputs + form.model().variables);
}

}  // namespace

Gaussian::Gaussian(const QuadraticForm& form, const double* gram, double* memory)
    : form_(form), gram_(gram), memory_(memory) {
  inputs()[0] = 1;
}

std::size_t Gaussian::memory_size(const QuadraticForm& form) {
  return ports_size(form) + Factor<double>::memory_size(form.pattern());
}

/// Returns whether there was one.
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
  if (attempt(memory_ + ports_size(form_), tolerance)) {
    return true;
  }
  std::vector<DoubleDouble> extended(Factor<DoubleDouble>::memory_size(form_.pattern()));
  return attempt(extended.data(), last_tolerance);
}

double Gaussian::log_integral() {
  double* by_input = memory_ + form_.model().inputs;
  double result = not_a_number;
  const bool has_succeeded = with_accurate_factor([&](auto& factor) {
    result = factor.log_integral();
    factor.differentiate(by_input);
  });
  if (!has_succeeded) {
    std::fill_n(by_input, form_.model().inputs, not_a_number);
  }
  return result;
}

const double* Gaussian::draw(Rng& rng) {
  if (!with_accurate_factor([&](auto& factor) { factor.draw(rng, variables()); })) {
    std::fill_n(variables(), form_.model().variables, not_a_number);
  }
  return variables();
}

}  // namespace cenote::math::sparse
