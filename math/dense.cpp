// Fortran lays matrices out column by column, so it sees the transpose of each of ours: sides and
// triangles change places.

#include "math/dense.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <f77blas.h>

extern "C" {
// OpenBLAS has all of LAPACK, but its own header declares only a part. Debian's lacks the last too.
// NOLINTBEGIN(readability-identifier-naming, readability-redundant-declaration): their names
void dgelqf_(blasint* rows, blasint* columns, double* matrix, blasint* stride, double* reflectors,
             double* work, blasint* work_size, blasint* status);
void openblas_set_num_threads(int threads);
// NOLINTEND(readability-identifier-naming, readability-redundant-declaration)
}

namespace cenote::math::dense {
namespace {

/// A matrix as Fortran takes it: transposed, and with nothing const.
struct Fortran {
  explicit Fortran(ConstMatrix matrix)
      : cells(const_cast<double*>(matrix.cells)),
        rows(static_cast<blasint>(matrix.columns)),
        columns(static_cast<blasint>(matrix.rows)),
        stride(std::max(1, static_cast<blasint>(matrix.stride))) {
    // Chains are the threads. Under OpenMP the setting is each thread's own.
    [[maybe_unused]] thread_local const bool is_alone = (openblas_set_num_threads(1), true);
  }

  double* cells;
  blasint rows;
  blasint columns;
  blasint stride;
};

template <typename Routine>
void with_triangle(const Routine& routine, Side side, const Triangle& triangle, Matrix target) {
  Fortran a(triangle.matrix);
  Fortran b(target);
  char own_side = side == Side::Left ? 'R' : 'L';
  char half = triangle.is_lower ? 'U' : 'L';
  char use = triangle.use == Use::Transposed ? 'T' : 'N';
  char diagonal = 'N';
  double one = 1;
  routine(&own_side, &half, &use, &diagonal, &b.rows, &b.columns, &one, a.cells, &a.stride, b.cells,
          &b.stride);
}

void update_rank(char use, ConstMatrix matrix, Matrix target, double kept, double factor) {
  Fortran a(matrix);
  Fortran c(target);
  char half = 'U';
  dsyrk_(&half, &use, &c.rows, use == 'N' ? &a.columns : &a.rows, &factor, a.cells, &a.stride,
         &kept, c.cells, &c.stride);
}

}  // namespace

void copy(ConstMatrix source, Matrix target) {
  for (std::size_t row = 0; row < source.rows; ++row) {
    std::copy_n(source.cells + row * source.stride, source.columns,
                target.cells + row * target.stride);
  }
}

void factor(Matrix matrix) {
  Fortran a(matrix);
  char half = 'U';
  blasint status = 0;
  dpotrf_(&half, &a.rows, a.cells, &a.stride, &status);
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    double* const cells = &matrix(row, 0);
    std::fill(cells + (status == 0 ? row + 1 : 0), cells + matrix.columns,
              status == 0 ? 0 : std::nan(""));
  }
}

void reverse_factor(ConstMatrix factor, Matrix adjoint) {
  const Triangle lower{factor};
  multiply(Side::Left, lower.transposed(), adjoint);
  for (std::size_t i = 0; i < adjoint.rows; ++i) {
    adjoint(i, i) /= 2;
    std::fill_n(&adjoint(i, i) + 1, adjoint.rows - i - 1, 0);
  }
  solve(Side::Left, lower.transposed(), adjoint);
  solve(Side::Right, lower, adjoint);
}

void invert_from_factor(Matrix matrix) {
  Fortran a(matrix);
  char half = 'U';
  char diagonal = 'N';
  blasint status = 0;
  dtrtri_(&half, &diagonal, &a.rows, a.cells, &a.stride, &status);
  dlauum_(&half, &a.rows, a.cells, &a.stride, &status);
}

void mirror(Matrix matrix) {
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      matrix(j, i) = matrix(i, j);
    }
  }
}

void triangulate(Matrix matrix) {
  constexpr blasint block = 32;
  Fortran a(matrix);
  blasint work_size = block * a.rows;
  thread_local std::vector<double> work;
  work.resize(a.rows + work_size);
  blasint status = 0;
  dgelqf_(&a.rows, &a.columns, a.cells, &a.stride, work.data(), &work[a.rows], &work_size, &status);
}

void multiply(Side side, const Triangle& triangle, Matrix target) {
  with_triangle(dtrmm_, side, triangle, target);
}

void solve(Side side, const Triangle& triangle, Matrix target) {
  with_triangle(dtrsm_, side, triangle, target);
}

void cross_products(ConstMatrix columns, Matrix target) { update_rank('N', columns, target, 0, 1); }

void add_outer_product(Matrix target, double kept, double factor, ConstMatrix matrix) {
  update_rank('T', matrix, target, kept, factor);
}

void multiply_by_symmetric(ConstMatrix left, ConstMatrix symmetric, Matrix target) {
  Fortran a(symmetric);
  Fortran b(left);
  Fortran c(target);
  char side = 'L';
  char half = 'U';
  double one = 1;
  double zero = 0;
  dsymm_(&side, &half, &c.rows, &c.columns, &one, a.cells, &a.stride, b.cells, &b.stride, &zero,
         c.cells, &c.stride);
}

void add_product(Matrix target, double factor, ConstMatrix left, ConstMatrix right,
                 Use use_of_right, Use use_of_left) {
  Fortran a(right);
  Fortran b(left);
  Fortran c(target);
  char use = use_of_right == Use::Transposed ? 'T' : 'N';
  char other_use = use_of_left == Use::Transposed ? 'T' : 'N';
  double one = 1;
  dgemm_(&use, &other_use, &c.rows, &c.columns, other_use == 'T' ? &b.columns : &b.rows, &factor,
         a.cells, &a.stride, b.cells, &b.stride, &one, c.cells, &c.stride);
}

}  // namespace cenote::math::dense
