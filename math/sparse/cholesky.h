#pragma once

#include <algorithm>
#include <ranges>
#include <utility>

#include "math/sparse/batch.h"
#include "math/sparse/pattern.h"

namespace cenote::math::sparse {

/// Q = L D L' with a unit lower triangular L, in place and in doubles or DoubleDoubles. A pivot's
/// slot then holds 1 / D, and the response's slot holds what the variables leave unexplained: the
/// least value of (x, -1)' Q (x, -1).
template <typename Scalar>
class Cholesky {
 public:
  /// Both arrays are the caller's: a matrix, and the pattern's `scratch_size`.
  Cholesky(const Pattern& pattern, Scalar* matrix, Scalar* scratch)
      : pattern_(pattern), matrix_(matrix), scratch_(scratch) {}

  void factor() {
    for (const Family& family : pattern_.families()) {
      in_its_type(family, [&]<typename T>(T*) { eliminate<T>(family); });
    }
  }

  /// Solves L' x = x for the variables, given the response's element.
  void solve_backward(Scalar* x) const {
    for (const Family& family : pattern_.families() | std::views::reverse) {
      in_its_type(family, [&]<typename T>(T*) { substitute_backward<T>(family, x); });
    }
  }

  /// Solves L x = x.
  void solve_forward(Scalar* x) const {
    for (const Family& family : pattern_.families()) {
      in_its_type(family, [&]<typename T>(T*) { substitute_forward<T>(family, x); });
    }
  }

  /// Adds left[p] / D[p] * right[a] to row a of each pivot's column of the result.
  struct Seed {
    const Scalar* left = nullptr;
    const Scalar* right = nullptr;
  };

  /// The factorisation's reverse sweep (Takahashi's recurrence), from the response's slot of
  /// `inverse`. From a 0 there, it gives the entries of Q^-1 that the pattern has. From a 1 it
  /// gives those of Q^-1 + x x', with the minimum x from above. That is -2 times the derivative of
  /// the log marginal density by Q.
  void invert(Scalar* inverse, const Seed& seed = {}) const {
    for (const Family& family : pattern_.families() | std::views::reverse) {
      in_its_type(family, [&]<typename T>(T*) { invert_family<T>(family, inverse, seed); });
    }
  }

  /// Calls `visit(place, diagonal, response's row)` for each column, with numbers or with batches.
  template <typename Visit>
  void for_each_pivot(const Visit& visit) const {
    for (const Family& family : pattern_.families()) {
      in_its_type(family, [&]<typename T>(T*) {
        const std::size_t height = family.height();
        const T* column = at<T>(matrix_, family.first_slot);
        std::size_t place = family.first_place;
        for (std::size_t batch = 0; batch < family.batches; ++batch) {
          for (std::size_t p = 0; p < family.pivots; ++p, column += height, place += family.lanes) {
            visit(place, column[p], column[height - 1]);
          }
        }
      });
    }
  }

 private:
  template <typename Work>
  static void in_its_type(const Family& family, const Work& work) {
    if (family.lanes == 1) {
      work(static_cast<Scalar*>(nullptr));
    } else {
      work(static_cast<BatchOf<Scalar>*>(nullptr));
    }
  }

  template <typename T>
  static T* at(Scalar* array, std::size_t offset) {
    return reinterpret_cast<T*>(array + offset);
  }
  template <typename T>
  static const T* at(const Scalar* array, std::size_t offset) {
    return reinterpret_cast<const T*>(array + offset);
  }

  /// The lower triangle over a front's pivots and border: its panel, then a square in the scratch.
  template <typename T>
  struct Triangle {
    T* panel;
    T* square;
    std::size_t pivots;
    std::size_t height;

    /// Column q, from its diagonal down.
    T* from_diagonal(std::size_t q) const {
      return q < pivots ? panel + q * (height + 1) : square + (q - pivots) * (height - pivots + 1);
    }

    /// Calls `visit(entry, slot)` for the border's entries.
    template <typename Visit>
    void for_each_of_border(const Family& family, const Visit& visit) const {
      const std::int32_t* slot = family.update_slots.data();
      for (std::size_t q = pivots; q < height; ++q) {
        T* column = from_diagonal(q);
        for (std::size_t row = 0; row < height - q; ++row) {
          visit(column[row], *slot++);
        }
      }
    }
  };

  template <typename T>
  Triangle<T> first_front(const Family& family, Scalar* matrix) const {
    return {at<T>(matrix, family.first_slot), at<T>(scratch_, 0), family.pivots, family.height()};
  }

  /// The family's fronts add their updates up, so that those are scattered only once.
  template <typename T>
  void eliminate(const Family& family) {
    Triangle<T> front = first_front<T>(family, matrix_);
    const std::size_t height = front.height;
    std::fill_n(front.square, family.border.size() * family.border.size(), T{});
    for (std::size_t batch = family.batches; batch > 0; --batch) {
      for (std::size_t p = 0; p < front.pivots; ++p) {
        T* column = front.panel + p * height;
        const T inverse = column[p] = reciprocal(column[p]);
        for (std::size_t q = p + 1; q < height; ++q) {
          const T ratio = column[q] * inverse;
          subtract_scaled(front.from_diagonal(q), ratio, column + q, height - q);
          column[q] = ratio;
        }
      }
      front.panel += front.pivots * height;
    }
    Scalar* matrix = matrix_;
    front.for_each_of_border(
        family, [&](const T& update, std::int32_t slot) { matrix[slot] += total(update); });
  }

  template <typename T>
  void invert_family(const Family& family, Scalar* inverse, const Seed& seed) const {
    Triangle<T> front = first_front<T>(family, inverse);
    const std::size_t pivots = front.pivots;
    const std::size_t height = front.height;
    front.for_each_of_border(
        family, [&](T& entry, std::int32_t slot) { entry = repeated<T>(inverse[slot]); });
    T* right = front.square + family.border.size() * family.border.size();
    if (seed.right != nullptr) {
      gather_border(family, seed.right, right);
    }
    const T* factor = at<T>(matrix_, family.first_slot);
    for (std::size_t batch = 0; batch < family.batches; ++batch) {
      for (std::size_t p = pivots; p-- > 0;) {
        const T* ratios = factor + p * height;
        T* column = front.panel + p * height;
        if (seed.right != nullptr) {
          const std::size_t own = batch * pivots + p;
          right[p] = at<T>(seed.right, family.first_place)[own];
          const T weight = at<T>(seed.left, family.first_place)[own] * ratios[p];
          std::transform(right + p, right + height, column + p,
                         [&](const T& element) { return weight * element; });
        } else {
          std::fill(column + p, column + height, T{});
        }
        subtract_product(front, ratios, p + 1, column);
        column[p] = column[p] + ratios[p] - dot(column + p + 1, ratios + p + 1, height - p - 1);
      }
      front.panel += pivots * height;
      factor += pivots * height;
    }
  }

  /// result -= symmetric * vector, over the rows and columns from `first` on.
  template <typename T>
  static void subtract_product(const Triangle<T>& symmetric, const T* vector, std::size_t first,
                               T* result) {
    for (std::size_t q = first; q < symmetric.height; ++q) {
      const T* column = symmetric.from_diagonal(q);
      const std::size_t length = symmetric.height - q;
      result[q] = result[q] - dot(column, vector + q, length);
      subtract_scaled(result + q + 1, vector[q], column + 1, length - 1);
    }
  }

  /// Into a vector over the front's rows.
  template <typename T>
  static void gather_border(const Family& family, const Scalar* x, T* by_row) {
    std::ranges::transform(family.border, by_row + family.pivots,
                           [&](std::int32_t place) { return repeated<T>(x[place]); });
  }

  template <typename T>
  void substitute_backward(const Family& family, Scalar* x) const {
    const std::size_t pivots = family.pivots;
    const std::size_t height = family.height();
    T* by_row = at<T>(scratch_, 0);
    gather_border(family, x, by_row);
    const T* panel = at<T>(matrix_, family.first_slot);
    T* own = at<T>(x, family.first_place);
    for (std::size_t batch = family.batches; batch > 0; --batch) {
      for (std::size_t p = pivots; p-- > 0;) {
        own[p] = by_row[p] =
            own[p] - dot(panel + p * height + p + 1, by_row + p + 1, height - p - 1);
      }
      panel += pivots * height;
      own += pivots;
    }
  }

  template <typename T>
  void substitute_forward(const Family& family, Scalar* x) const {
    const std::size_t pivots = family.pivots;
    const std::size_t height = family.height();
    T* by_row = at<T>(scratch_, 0);
    std::fill_n(by_row, height, T{});
    const T* panel = at<T>(matrix_, family.first_slot);
    T* own = at<T>(x, family.first_place);
    for (std::size_t batch = family.batches; batch > 0; --batch) {
      for (std::size_t p = 0; p < pivots; ++p) {
        own[p] = own[p] + std::exchange(by_row[p], T{});
        subtract_scaled(by_row + p + 1, own[p], panel + p * height + p + 1, height - p - 1);
      }
      panel += pivots * height;
      own += pivots;
    }
    for (std::size_t row = 0; row < family.border.size(); ++row) {
      x[family.border[row]] += total(by_row[pivots + row]);
    }
  }

  const Pattern& pattern_;
  Scalar* matrix_;
  Scalar* scratch_;
};

}  // namespace cenote::math::sparse
