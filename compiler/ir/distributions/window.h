#pragma once

#include <array>

#include "compiler/ir/distributions.h"
#include "compiler/ir/evaluate.h"
#include "math/hump.h"

namespace cenote::ir {

/// A distribution between two bounds, by quadrature of its density. That is slow beside its tails,
/// but right where they have no digits left: in a narrow window, or very far out.
class Window {
 public:
  struct Integrand {
    const Distribution* whole;  // no composite
    bool is_kernel;             // of its factors; otherwise its density

    auto operator<=>(const Integrand&) const = default;
  };

  /// This thread's.
  static const Window& of(const Integrand& integrand);
  explicit Window(const Integrand& integrand);

  /// The bounds, narrowed to the support, and for counts to whole numbers.
  Bounds within_support(const double* arguments, Bounds bounds) const;

  // Each is NaN if there is no mass.
  double log_integral(const double* arguments, Bounds bounds) const;
  /// Of the integrand times exp(t x).
  double log_integral_of_exp(const double* arguments, Bounds bounds, double t) const;
  /// The derivative of `log_integral` by the lower bound (0), the upper (1), or an argument (from
  /// 2).
  double slope(std::size_t by, const double* arguments, Bounds bounds) const;
  double mean(const double* arguments, Bounds bounds) const;
  double log_mean_exp(const double* arguments, Bounds bounds, double t) const;
  double draw(Rng& rng, const double* arguments, Bounds bounds) const;

 private:
  /// The function of the value that has no bounds, over which the integral runs.
  enum class Scale { Plain, Log, LogOdds };

  /// One use: the formulas' arguments, and where the mass lies.
  struct Setting {
    std::array<double, 5> inputs;  // the bounds, then the arguments
    Bounds bounds;
    math::Hump::Extent extent;
    Formula::Curve log_height;

    bool is_point() const { return extent.below + extent.above == 0; }
  };

  Expr log_height(Expr place, const Exprs& inputs) const;
  double place_of(double value) const;
  double value_at(double place) const;
  Setting set_up(const double* arguments, Bounds bounds) const;
  /// Of the integrand times exp(log_factor(offset)).
  template <typename LogFactor>
  static math::Hump hump_of(Setting& setting, double tolerance, const LogFactor& log_factor);
  static math::Hump hump_of(Setting& setting, double tolerance);

  Integrand integrand_;
  Scale scale_;
  Formula least_;
  Formula most_;
  Formula log_height_;
  mutable std::vector<Formula> slopes_;  // made when first needed
};

/// `by_tails` where `is_sound`, and elsewhere the log of the integral by a Window.
Expr by_quadrature_unless(Expr is_sound, Expr by_tails, const Window::Integrand& integrand,
                          const Interval& between, const Exprs& given);

/// The distribution's `unit_log_cdf`, as an expression.
Expr computed_log_cdf(const Distribution& whole, Expr shape, Expr z);

/// Op::LogWindow, which does no work where `is_sound`. `integrand` numbers a distribution and the
/// way to find its mass, and the last three are its arguments.
double log_window(double by, double is_sound, double integrand, double lower, double upper,
                  double first, double second, double third);

}  // namespace cenote::ir
