#include "math/sparse/cholesky.h"

#include <ranges>
#include <utility>

#include "math/sparse/fronts.h"

namespace cenote::math::sparse {
namespace {

// The sizes that are compiled in: an intercept, or one with a slope, below a few other effects.
// That is slow to compile, so it is done for AVX2 alone.
constexpr std::size_t most_fixed_pivots = 2;
constexpr std::size_t most_fixed_border = 9;

template <typename Scalar, typename T, typename Size, typename Work>
[[gnu::noinline]] void run_on(const Family& family, Scalar* scratch, const Work& work) {
  const auto on_fronts = [&] {
    Fronts<Scalar, T, Size> fronts(family, scratch);
    work(fronts);
  };
  if constexpr (std::is_same_v<Size, AnySize>) {
    run_vectorised(on_fronts);
  } else {
    run_with_avx2(on_fronts);
  }
}

template <typename T, typename Work, std::size_t... Number>
constexpr auto runners_by_size(std::index_sequence<Number...> /*numbers*/) {
  return std::array{
      &run_on<double, T, FixedSize<Number / most_fixed_border + 1, Number % most_fixed_border + 1>,
              Work>...};
}

template <typename Scalar, typename T, typename Work>
void run_in_size(const Family& family, Scalar* scratch, const Work& work) {
  if constexpr (std::is_same_v<Scalar, double>) {
    if (family.pivots <= most_fixed_pivots && family.border.size() <= most_fixed_border &&
        has_avx2()) {
      static constexpr auto runners = runners_by_size<T, Work>(
          std::make_index_sequence<most_fixed_pivots * most_fixed_border>());
      runners[(family.pivots - 1) * most_fixed_border + family.border.size() - 1](family, scratch,
                                                                                  work);
      return;
    }
  }
  run_on<Scalar, T, AnySize>(family, scratch, work);
}

/// Calls `work` with the Fronts of each family.
template <typename Scalar, typename Families, typename Work>
void for_each_family(const Families& families, Scalar* scratch, const Work& work) {
  for (const Family& family : families) {
    if (family.lanes == 1) {
      run_in_size<Scalar, Scalar>(family, scratch, work);
    } else {
      run_in_size<Scalar, BatchOf<Scalar>>(family, scratch, work);
    }
  }
}

}  // namespace

template <typename Scalar>
Cholesky<Scalar> Cholesky<Scalar>::factor(const Pattern& pattern, Scalar* matrix, Scalar* scratch) {
  for_each_family(pattern.families(), scratch, [=](auto& fronts) { fronts.eliminate(matrix); });
  return {pattern, matrix, scratch};
}

template <typename Scalar>
void Cholesky<Scalar>::solve_backward(Scalar* x) const {
  for_each_family(std::views::reverse(pattern_.families()), scratch_,
                  [&](auto& fronts) { fronts.solve_backward(matrix_, x); });
}

template <typename Scalar>
void Cholesky<Scalar>::solve_forward(Scalar* x) const {
  for_each_family(pattern_.families(), scratch_,
                  [&](auto& fronts) { fronts.solve_forward(matrix_, x); });
}

template <typename Scalar>
void Cholesky<Scalar>::invert(Scalar* inverse, const Seed<Scalar>& seed) const {
  for_each_family(std::views::reverse(pattern_.families()), scratch_,
                  [&](auto& fronts) { fronts.invert(matrix_, inverse, seed); });
}

template class Cholesky<double>;
template class Cholesky<DoubleDouble>;

}  // namespace cenote::math::sparse
