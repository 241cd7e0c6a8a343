#pragma once

#include <cstddef>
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

struct CallNodes {
  Exprs operands;
  Exprs results;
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

  /// For a primitive that a density may call: each operand's adjoint, from those of the results,
  /// which are the literal 0 where a result is unused. It gives nothing for an operand that must
  /// not depend on parameters.
  virtual Exprs reverse(const CallNodes& /*call*/, const Exprs& /*adjoints*/) const { return {}; }
};

/// The axes of a result that is only some doubles of memory.
inline Axes memory_axes(Graph& graph, std::size_t size) {
  return {graph.add_axis("memory", size, Axis::Rank::Inner)};
}

}  // namespace cenote::ir
