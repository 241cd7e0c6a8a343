#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "math/double_double.h"
#include "math/sparse/pattern.h"
#include "math/vectors.h"

namespace cenote::math::sparse {

/// An index for each cell of a design: that of its row plus that of its column.
struct Lookup {
  Indices by_row;  // empty for zeros
  Indices by_column;

  std::int32_t at(std::size_t row, std::size_t column = 0) const {
    return (by_row.empty() ? 0 : by_row[row]) + by_column[column];
  }
};

/// Minus twice the log density of a linear Gaussian model, but for constants:
///
///     sum over rows of  weight * (sum over cells of  design * factor * variable)^2
///         + sum over blocks of  (variables - mean)' precision (variables - mean)
///
/// The response is one more variable, whose value is -1. Designs and means are *data*, which change
/// seldom. Weights, factors and precisions are *inputs*, which change in every call; they are
/// numbered through one vector, whose element 0 is the number 1.
struct LinearModel {
  /// Some columns of a design. Their data lie row by row.
  struct Term {
    Lookup variable;
    Lookup factor;
  };

  struct Rows {
    std::size_t count;
    Lookup weight;
    std::vector<Term> terms;
  };

  /// Where a design of the response changes often, the caller sums its products with each term's
  /// design, over groups of rows that agree in every lookup. Each sum adds to the form
  ///
  ///     2 * weight * (sum * factor * variable) * (response's factor * response)
  struct Sums {
    std::size_t groups;
    Lookup weight;
    Term term;
    Lookup factor_of_response;
  };

  /// Blocks of `width` variables. A block's precision is that many inputs squared, row by row, of
  /// which the lower triangle is read.
  struct Prior {
    std::size_t width;
    Indices variables;
    Indices precision_of_block;
    bool has_mean;  // then it has data, in the order of `variables`
  };

  std::size_t variables = 0;
  std::size_t inputs = 1;
  std::vector<Rows> rows;
  std::vector<Sums> sums;
  std::vector<Prior> priors;

  /// The rows have one array for each term. The rest has one for each Sums, and then one for each
  /// prior with a mean.
  using Data = std::span<const double* const>;

  std::int32_t response() const { return static_cast<std::int32_t>(variables); }
};

/// The matrix Q of a LinearModel, as a linear function of products of three inputs: a weight or
/// precision, and two factors. The coefficients of that function, the *Gram values*, are sums over
/// the rows, so a call costs no more with more rows unless those have inputs of their own.
class QuadraticForm {
 public:
  /// Null if a gradient would take more than about `most_operations` multiplications, or if the
  /// rows are so many and so wide that preparing would take too long.
  static std::unique_ptr<QuadraticForm> analyse(LinearModel model, double most_operations);

  const LinearModel& model() const { return model_; }
  const Pattern& pattern() const { return pattern_; }
  double operations_a_gradient() const;

  /// In doubles. The values are summed and kept to 32 digits.
  std::size_t gram_size() const { return 2 * values(); }
  void sum_rows(LinearModel::Data of_rows, double* gram) const;
  /// Adds the rest to what `sum_rows` wrote. That is quick, so its data may change often.
  void add_rest(LinearModel::Data of_rest, double* gram) const;

  /// Writes Q. Scalar is double or DoubleDouble.
  template <typename Scalar>
  void assemble(const double* gram, const double* inputs, Scalar* matrix) const;

  /// The size of the terms whose sum is the response's diagonal entry.
  double magnitude_of_response(const double* gram, const double* inputs) const;
  /// What that entry may be off by in any precision, because Sums have only a double's digits.
  double rounding_of_sums(const double* gram, const double* inputs) const;

  /// Writes the derivatives by the inputs, from what Cholesky::invert left in `by_slot`. It spoils
  /// that.
  template <typename Scalar>
  void differentiate(const double* gram, const double* inputs, Scalar* by_slot,
                     double* by_input) const;

 private:
  using Product = std::array<std::int32_t, 3>;

  /// The slots that one product adds to are `slots_` from the end of the one before, up to `end`.
  struct Contribution {
    Product product;
    std::size_t end;
  };

  QuadraticForm(LinearModel model, Pattern pattern);
  bool find_contributions(double most_entries);
  void find_values_of_rest();
  double magnitude_of_contributions(const double* gram, const double* inputs,
                                    bool needs_factors) const;
  std::size_t values() const { return pattern_.slots() + slots_.size(); }

  template <typename Scalar>
  Scalar value_at(const double* gram, std::size_t i) const {
    if constexpr (std::is_same_v<Scalar, double>) {
      return gram[i];
    } else {
      return {gram[i], gram[values() + i]};
    }
  }

  template <typename Scalar>
  static Scalar value_of(const Product& product, const double* inputs) {
    return Scalar{inputs[product[0]]} * Scalar{inputs[product[1]]} * Scalar{inputs[product[2]]};
  }

  LinearModel model_;
  Pattern pattern_;
  /// This product, usually 1 / sigma^2, adds to nearly every slot. It has the first Gram values,
  /// one for each slot, and needs no index.
  Product common_{};
  std::vector<Contribution> contributions_;  // of all other products
  Indices slots_;
  // In the order of their visits: for the rows' monomials with another product, and for all the
  // rest.
  Indices value_of_monomial_;
  Indices value_in_rest_;
};

template <typename Scalar>
void QuadraticForm::assemble(const double* gram, const double* inputs, Scalar* matrix) const {
  const std::size_t dense = pattern_.slots();
  const auto common = value_of<Scalar>(common_, inputs);
  for (std::size_t slot = 0; slot < dense; ++slot) {
    matrix[slot] = common * value_at<Scalar>(gram, slot);
  }
  std::size_t entry = 0;
  for (const auto [product, end] : contributions_) {
    for (const auto multiplier = value_of<Scalar>(product, inputs); entry < end; ++entry) {
      matrix[slots_[entry]] += multiplier * value_at<Scalar>(gram, dense + entry);
    }
  }
  for (const std::int32_t slot : pattern_.padding()) {
    matrix[slot] = Scalar{1};
  }
}

template <typename Scalar>
void QuadraticForm::differentiate(const double* gram, const double* inputs, Scalar* by_slot,
                                  double* by_input) const {
  // The derivative by an entry is -1/2 of its slot, and a slot off the diagonal is two entries.
  for (const std::int32_t slot : pattern_.diagonal()) {
    by_slot[slot] = Scalar{0.5} * by_slot[slot];
  }
  std::fill_n(by_input, model_.inputs, 0.0);
  const auto add = [&](const Product& product, const Scalar& by_product) {
    const auto [a, b, c] = product;
    by_input[a] -= rounded(by_product) * inputs[b] * inputs[c];
    by_input[b] -= rounded(by_product) * inputs[a] * inputs[c];
    by_input[c] -= rounded(by_product) * inputs[a] * inputs[b];
  };
  const std::size_t dense = pattern_.slots();
  Scalar sum{};
  if constexpr (std::is_same_v<Scalar, double>) {
    sum = common_ == Product{}
              ? 0
              : math::dot({by_slot, dense}, {gram, dense});  // input 0 is a constant
  } else {
    for (std::size_t slot = 0; slot < dense; ++slot) {
      sum += by_slot[slot] * value_at<Scalar>(gram, slot);
    }
  }
  add(common_, sum);
  std::size_t entry = 0;
  for (const auto [product, end] : contributions_) {
    for (sum = Scalar{}; entry < end; ++entry) {
      sum += by_slot[slots_[entry]] * value_at<Scalar>(gram, dense + entry);
    }
    add(product, sum);
  }
}

}  // namespace cenote::math::sparse
