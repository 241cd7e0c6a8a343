#pragma once

#include <span>
#include <unordered_map>

#include "compiler/constants.h"
#include "compiler/ir/cursor.h"
#include "compiler/ir/node.h"

namespace cenote {

/// Computes single elements of small expressions, where compiling them would take far longer.
/// It gives NaN for what needs a primitive, a scatter or over a thousand operations.
class ElementEvaluator {
 public:
  explicit ElementEvaluator(const ConstantValues& constants) : constants_(constants) {}

  /// The values are read when they are needed, so they must outlive their use.
  void set(ir::Expr argument, std::span<const double> values) { arguments_[argument] = values; }

  /// `expr` as an array over `axes`, which include its own.
  double operator()(ir::Expr expr, const ir::Axes& axes, std::size_t element);

  /// The elements of arguments that the last call read, some perhaps twice.
  const std::vector<const double*>& arguments_read() const { return arguments_read_; }

 private:
  double value_of(ir::Expr expr);
  double summed(ir::Expr sum);

  const ConstantValues& constants_;
  std::unordered_map<ir::Expr, std::span<const double>> arguments_;
  ir::Cursor cursor_;
  std::vector<const double*> arguments_read_;
  std::size_t operations_left_ = 0;
};

}  // namespace cenote
