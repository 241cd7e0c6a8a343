#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/graph.h"
#include "math/random.h"

namespace cenote::ir {

/// Dense arrays for one call of a primitive.
struct CallFrame {
  const double* const* operands;
  double* const* results;
  Rng* rng;  // null in `prepare` and in a density
};

/// An operation on whole arrays that generated code calls. It keeps no state and may run on
/// several threads at once; memory to work in is one more result.
class Primitive {
 public:
  virtual ~Primitive() = default;

  virtual std::string name() const = 0;
  virtual std::vector<Axes> result_axes() const = 0;
  virtual void run(const CallFrame& frame) const = 0;
  virtual bool is_random() const { return false; }

  /// For a primitive whose first result is linear in its one operand: the transposed map.
  virtual std::shared_ptr<const Primitive> transpose() const { return nullptr; }

  /// For a primitive whose first result is a scalar: which result holds that scalar's derivative
  /// with respect to an operand.
  virtual std::optional<std::size_t> derivative_result(std::size_t /*operand*/) const {
    return std::nullopt;
  }
};

/// The axes of a result that is only some doubles of memory.
inline Axes memory_axes(Graph& graph, std::size_t size) {
  return {graph.add_axis("memory", size, Axis::Rank::Inner)};
}

}  // namespace cenote::ir
