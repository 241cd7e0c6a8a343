#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// Dense linear algebra by OpenBLAS, on the calling thread alone. Matrices are laid out row by row.
namespace cenote::math::dense {

template <typename Number>
struct View {
  Number* cells;
  std::size_t rows;
  std::size_t columns;
  std::size_t stride = columns;  // from one row to the next

  Number& operator()(std::size_t row, std::size_t column) const {
    return cells[row * stride + column];
  }
  std::span<Number> row(std::size_t number) const { return {cells + number * stride, columns}; }
  View rows_from(std::size_t first, std::size_t count) const {
    return {cells + first * stride, count, columns, stride};
  }
  View columns_from(std::size_t first, std::size_t count) const {
    return {cells + first, rows, count, stride};
  }
  // NOLINTNEXTLINE(google-explicit-constructor): as a pointer becomes one to const
  operator View<const double>() const { return {cells, rows, columns, stride}; }
};
using Matrix = View<double>;
using ConstMatrix = View<const double>;

/// A matrix with memory of its own, which starts as zeros.
class OwnedMatrix : public Matrix {
 public:
  OwnedMatrix(std::size_t row_count, std::size_t column_count)
      : Matrix{nullptr, row_count, column_count}, memory_(row_count * column_count) {
    cells = memory_.data();
  }
  OwnedMatrix(OwnedMatrix&&) = default;
  OwnedMatrix(const OwnedMatrix&) = delete;
  OwnedMatrix& operator=(const OwnedMatrix&) = delete;

 private:
  std::vector<double> memory_;
};

enum class Use { AsItIs, Transposed };
enum class Side { Left, Right };

struct Triangle {
  ConstMatrix matrix;
  bool is_lower = true;
  Use use = Use::AsItIs;

  Triangle transposed() const { return {matrix, is_lower, Use::Transposed}; }
};

void copy(ConstMatrix source, Matrix target);

/// Replaces a symmetric matrix by its lower Cholesky factor; by NaN if it is not positive definite.
void factor(Matrix matrix);
/// Replaces the adjoint of that factor by one of the matrix (Murray, 2016). It is not symmetric,
/// and only its sum with its transpose has a meaning.
void reverse_factor(ConstMatrix factor, Matrix adjoint);
/// Replaces that factor by the lower triangle of the matrix's inverse.
void invert_from_factor(Matrix matrix);
/// Copies the lower triangle onto the upper one.
void mirror(Matrix matrix);
/// Leaves the R of a tall matrix's QR decomposition in its upper triangle.
void triangulate(Matrix matrix);

/// Multiplies `target` by the triangle, or by its inverse, on one side.
void multiply(Side side, const Triangle& triangle, Matrix target);
void solve(Side side, const Triangle& triangle, Matrix target);
/// Writes the lower triangle of the columns' products.
void cross_products(ConstMatrix columns, Matrix target);
/// In the lower triangle, target = kept * target + factor * matrix * matrix'.
void add_outer_product(Matrix target, double kept, double factor, ConstMatrix matrix);
/// target = left * symmetric, of which the lower triangle is read
void multiply_by_symmetric(ConstMatrix left, ConstMatrix symmetric, Matrix target);
/// target += factor * left * right
void add_product(Matrix target, double factor, ConstMatrix left, ConstMatrix right,
                 Use use_of_right = Use::AsItIs, Use use_of_left = Use::AsItIs);

}  // namespace cenote::math::dense
