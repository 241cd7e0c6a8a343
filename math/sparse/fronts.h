#pragma once

#include <algorithm>
#include <array>

#include "math/sparse/cholesky.h"
#include "math/sparse/large_fronts.h"

/// The dense work on one family's fronts.
namespace cenote::math::sparse {

/// Most fronts are tiny, and their loops cost more than their arithmetic unless they are unrolled.
/// So the usual sizes are compiled in, and the square over the border is then a local variable.
template <std::size_t Pivots, std::size_t Border>
struct FixedSize {
  explicit FixedSize(const Family& /*family*/) {}

  static constexpr std::size_t pivots = Pivots;
  static constexpr std::size_t border = Border;
  static constexpr std::size_t local_scratch = Border * Border + Pivots + Border;
};

struct AnySize {
  explicit AnySize(const Family& family) : pivots(family.pivots), border(family.border.size()) {}

  std::size_t pivots;
  std::size_t border;
  static constexpr std::size_t local_scratch = 0;
};

/// T is what holds one entry of all fronts of a batch.
template <typename Scalar, typename T, typename Size>
class Fronts {
 public:
  Fronts(const Family& family, Scalar* scratch)
      : family_(family), size_(family), scratch_(scratch) {}

  /// The fronts add their updates up, so that those are scattered only once.
  void eliminate(Scalar* matrix) {
    T* panel = viewed_as<T>(matrix + family_.first_slot);
    for_each_of_border([](T& update, std::int32_t /*slot*/) { update = T{}; });
    if constexpr (may_be_wide) {
      for (std::size_t batch = 0; batch < wide_batches(); batch += batches_at_once) {
        eliminate_batches(panel, size_.border, square());
        panel += batches_at_once * panel_size();
      }
    }
    for (std::size_t batch = wide_batches(); batch < family_.batches;
         ++batch, panel += panel_size()) {
      for_range(0, size_.pivots, [&](std::size_t p) {
        T* column = panel + p * height();
        const T inverse = column[p] = reciprocal(column[p]);
        std::size_t first = p + 1;
        if constexpr (may_be_wide) {
          for (; first + columns_at_once <= height(); first += columns_at_once) {
            update_columns(columns_from(panel, first), column + first, inverse, height() - first);
          }
        }
        for_range(first, height(), [&](std::size_t q) {
          const T ratio = column[q] * inverse;
          subtract_scaled(from_diagonal(panel, q), ratio, column + q, height() - q);
          column[q] = ratio;
        });
      });
    }
    for_each_of_border([&](const T& update, std::int32_t slot) { matrix[slot] += total(update); });
  }

  void invert(const Scalar* factored, Scalar* inverse, const Seed<Scalar>& seed) {
    const bool is_seeded = seed.right != nullptr;
    const T of_determinant = repeated<T>(Scalar{seed.of_log_determinant});
    const T* factor = viewed_as<T>(factored + family_.first_slot);
    T* panel = viewed_as<T>(inverse + family_.first_slot);
    for_each_of_border([&](T& entry, std::int32_t slot) { entry = repeated<T>(inverse[slot]); });
    if constexpr (may_be_wide) {
      for (std::size_t batch = 0; batch < wide_batches(); batch += batches_at_once) {
        multiply_batches(factor + batch * panel_size(), size_.border, square(),
                         panel + batch * panel_size());
      }
    }
    T* right = by_row();
    for_range(0, size_.border, [&](std::size_t row) {
      right[size_.pivots + row] = is_seeded ? repeated<T>(seed.right[family_.border[row]]) : T{};
    });
    for (std::size_t batch = 0; batch < family_.batches; ++batch) {
      for_range(0, size_.pivots, [&](std::size_t from_last) {
        const std::size_t p = size_.pivots - 1 - from_last;
        const std::size_t own = batch * size_.pivots + p;
        const T* ratios = factor + p * height();
        T* column = panel + p * height();
        right[p] = is_seeded ? viewed_as<T>(seed.right + family_.first_place)[own] : T{};
        const T weight =
            is_seeded ? viewed_as<T>(seed.left + family_.first_place)[own] * ratios[p] : T{};
        const T on_diagonal = weight * right[p] + of_determinant * ratios[p];
        if (batch < wide_batches()) {
          for_range(1, height(), [&](std::size_t q) { column[q] = weight * right[q] - column[q]; });
        } else {
          for_range(p + 1, height(), [&](std::size_t q) { column[q] = weight * right[q]; });
          subtract_product(panel, ratios, p + 1, column);
        }
        column[p] = on_diagonal - dot(column + p + 1, ratios + p + 1, height() - p - 1);
      });
      panel += panel_size();
      factor += panel_size();
    }
  }

  void solve_backward(const Scalar* factored, Scalar* x) {
    T* known = by_row();
    for_range(0, size_.border, [&](std::size_t row) {
      known[size_.pivots + row] = repeated<T>(x[family_.border[row]]);
    });
    const T* panel = viewed_as<T>(factored + family_.first_slot);
    T* own = viewed_as<T>(x + family_.first_place);
    for (std::size_t batch = family_.batches; batch > 0; --batch) {
      for_range(0, size_.pivots, [&](std::size_t from_last) {
        const std::size_t p = size_.pivots - 1 - from_last;
        own[p] = known[p] =
            own[p] - dot(panel + p * height() + p + 1, known + p + 1, height() - p - 1);
      });
      panel += panel_size();
      own += size_.pivots;
    }
  }

  void solve_forward(const Scalar* factored, Scalar* x) {
    T* updates = by_row();
    for_range(0, height(), [&](std::size_t row) { updates[row] = T{}; });
    const T* panel = viewed_as<T>(factored + family_.first_slot);
    T* own = viewed_as<T>(x + family_.first_place);
    for (std::size_t batch = family_.batches; batch > 0; --batch) {
      for_range(0, size_.pivots, [&](std::size_t p) {
        const T solved = own[p] = own[p] + updates[p];
        updates[p] = T{};
        subtract_scaled(updates + p + 1, solved, panel + p * height() + p + 1, height() - p - 1);
      });
      panel += panel_size();
      own += size_.pivots;
    }
    for_range(0, size_.border, [&](std::size_t row) {
      x[family_.border[row]] += total(updates[size_.pivots + row]);
    });
  }

 private:
  static constexpr bool is_fixed = Size::local_scratch > 0;
  static constexpr bool has_lanes_along_rows = std::is_same_v<T, double> && !is_fixed;

  static constexpr bool may_be_wide = std::is_same_v<T, Lanes> && !is_fixed;

  /// How many of the first batches are taken several at a time.
  std::size_t wide_batches() const {
    return may_be_wide && size_.pivots == 1 ? family_.batches - family_.batches % batches_at_once
                                            : 0;
  }

  template <typename Body>
  static void for_range(std::size_t first, std::size_t end, const Body& body) {
    if constexpr (is_fixed) {
#pragma GCC unroll 16
      for (std::size_t i = first; i < end; ++i) {
        body(i);
      }
    } else {
      for (std::size_t i = first; i < end; ++i) {
        body(i);
      }
    }
  }

  /// target -= factor * source
  static void subtract_scaled(T* target, T factor, const T* source, std::size_t count) {
    std::size_t done = 0;
    if constexpr (has_lanes_along_rows) {
      for (; done + lane_count <= count; done += lane_count) {
        *Lanes::over(target + done) -= factor * *Lanes::over(source + done);
      }
    }
    for_range(done, count, [&](std::size_t i) { target[i] = target[i] - factor * source[i]; });
  }

  static T dot(const T* a, const T* b, std::size_t count) {
    T sum{};
    std::size_t done = 0;
    if constexpr (has_lanes_along_rows) {
      Lanes sums{};
      for (; done + lane_count <= count; done += lane_count) {
        sums += *Lanes::over(a + done) * *Lanes::over(b + done);
      }
      sum = total(sums);
    }
    for_range(done, count, [&](std::size_t i) { sum = sum + a[i] * b[i]; });
    return sum;
  }

  /// result -= symmetric * vector, over the rows and columns from `first` on.
  void subtract_product(T* panel, const T* vector, std::size_t first, T* result) {
    if constexpr (may_be_wide) {
      for (; first + columns_at_once <= height(); first += columns_at_once) {
        subtract_product_of_columns(columns_from(panel, first), vector + first, height() - first,
                                    result + first);
      }
    }
    for_range(first, height(), [&](std::size_t q) {
      const T* column = from_diagonal(panel, q);
      const std::size_t length = height() - q;
      result[q] = result[q] - dot(column, vector + q, length);
      subtract_scaled(result + q + 1, vector[q], column + 1, length - 1);
    });
  }

  std::size_t height() const { return size_.pivots + size_.border; }
  std::size_t panel_size() const { return size_.pivots * height(); }
  T* square() { return is_fixed ? local_.data() : viewed_as<T>(scratch_); }
  /// A vector over the front's rows.
  T* by_row() { return square() + size_.border * size_.border; }

  /// A front's lower triangle is its panel, and then the square. This is column q of it.
  T* from_diagonal(T* panel, std::size_t q) {
    return q < size_.pivots ? panel + q * (height() + 1)
                            : square() + (q - size_.pivots) * (size_.border + 1);
  }

  std::array<T*, columns_at_once> columns_from(T* panel, std::size_t first) {
    std::array<T*, columns_at_once> columns{};
    for (std::size_t i = 0; i < columns_at_once; ++i) {
      columns[i] = from_diagonal(panel, first + i);
    }
    return columns;
  }

  /// Calls `visit(entry, slot)` for the square's lower triangle.
  template <typename Visit>
  void for_each_of_border(const Visit& visit) {
    const std::int32_t* slot = family_.update_slots.data();
    for_range(0, size_.border, [&](std::size_t column) {
      for_range(column, size_.border,
                [&](std::size_t row) { visit(square()[column * size_.border + row], *slot++); });
    });
  }

  const Family& family_;
  Size size_;
  Scalar* scratch_;
  std::array<T, Size::local_scratch> local_;
};

}  // namespace cenote::math::sparse
