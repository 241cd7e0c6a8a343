#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "support/numbers.h"

namespace cenote::ir {

/// An index variable. Arrays are laid out, and loops nested, in the order of their axes, so the
/// last axis is the one that vector code runs along.
struct Axis {
  enum class Rank { Outer, Row, Factor, Block, Inner };
  Rank rank = Rank::Row;
  int id = -1;
  std::size_t extent = 0;

  bool operator==(const Axis&) const = default;
  bool operator<(const Axis& other) const {
    return rank != other.rank ? rank < other.rank : id < other.id;
  }
};

/// A sorted set of axes.
using Axes = std::vector<Axis>;

Axes as_set(Axes axes);
Axes operator|(const Axes& a, const Axes& b);
Axes operator-(const Axes& a, const Axes& b);
bool has(const Axes& axes, Axis axis);
std::size_t size_of(const Axes& axes);

/// For each position along one axis, a position along another: the setting of each row, say.
struct IndexTable {
  Indices entries;  // followed by vector_slack zeros
  bool is_onto = false;
};

/// `target = table[source]`, or `target = source` without a table.
struct IndexMap {
  Axis target;
  Axis source;
  const IndexTable* table = nullptr;

  bool operator==(const IndexMap&) const = default;
  std::size_t at(std::size_t position) const {
    return table != nullptr ? table->entries[position] : position;
  }
};

using IndexMaps = std::vector<IndexMap>;

Axes targets_of(const IndexMaps& maps);
Axes sources_of(const IndexMaps& maps);
/// How `target` is found; an axis that no map names stands for itself.
IndexMap map_onto(const IndexMaps& maps, Axis target);

enum class Op {
  // Leaves.
  Literal,
  Data,      // an array known when compiling
  Constant,  // a `const`: known to `prepare`, never to a pass
  Argument,  // set before each call: a parameter, a centring weight, stored draws
  // Element by element; an operand is repeated along the axes that it lacks.
  Add,
  Subtract,
  Multiply,
  Divide,
  Negate,
  Power,
  Exp,
  Expm1,
  Log,
  Log1p,
  Sqrt,
  Abs,
  Floor,
  Tanh,
  Sin,
  Cos,
  Atan2,  // y, x
  Erf,
  InvLogit,
  Lgamma,
  Digamma,
  LogGammaPeak,  // a log a - a - lgamma(a)
  LogGammaPeakSlope,
  ExpExcess,  // x, exp(x): exp(x) - 1 - x, as math::exp_excess
  LogNormalCdf,
  // The first operand of these is 0, or the number of the operand to differentiate by.
  LogStudentCdf,  // freedom, z
  LogGammaP,      // shape, log x: the regularised incomplete gamma function
  LogGammaQ,      // its complement
  LogBetaI,       // a, b, the log odds of x: the regularised incomplete beta function
  LogWindow,      // a mass by quadrature, as distributions/window.h says

  Min,
  Max,
  Less,
  LessEqual,
  Equal,
  NotEqual,
  Select,
  Broadcast,  // its operand, as an array in memory with exactly these axes
  // Across axes.
  Gather,  // its operand, with each map's target replaced by its source
  Reduce,  // a sum over `summed`; with maps, a scatter-add onto their targets
  Call,    // a primitive, which has no value but its results
  Result,
};

inline constexpr std::size_t most_operands = 8;  // of an element-by-element operation

enum class Sign { Any, NonNegative, Positive };

/// How often a node must be computed. It has the latest stage of its operands.
enum class Stage {
  Prepare,   // once, from the data and the constants
  Sweep,     // when a move begins: it reads what other moves change, and this one holds fixed
  Gradient,  // in every call
};

class Graph;
class Primitive;
struct Node;

/// An immutable expression: a function of its free axes. Equal expressions are one node.
class Expr {
 public:
  Expr() = default;
  explicit Expr(const Node* node) : node_(node) {}

  const Node* operator->() const { return node_; }
  const Node& operator*() const { return *node_; }
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Expr&) const = default;

 private:
  const Node* node_ = nullptr;
};

using Exprs = std::vector<Expr>;

struct Node {
  Op op = Op::Literal;
  Exprs operands;
  Axes axes;
  double literal = 0;
  std::string name;                            // of a leaf
  std::shared_ptr<const Numbers> data;         // Data
  IndexMaps maps;                              // Gather and Reduce
  Axes summed;                                 // Reduce
  std::shared_ptr<const Primitive> primitive;  // Call
  std::size_t result = 0;                      // Result
  Sign sign = Sign::Any;
  Stage stage = Stage::Prepare;  // given for an Argument, and otherwise derived

  // Filled in by the graph.
  Graph* graph = nullptr;
  std::size_t id = 0;  // larger than its operands'

  /// From call to call, so that `prepare` cannot compute it.
  bool varies() const { return stage != Stage::Prepare; }
  bool is_leaf() const { return op <= Op::Argument; }
  bool is_elementwise() const { return op >= Op::Add && op <= Op::Broadcast; }
  bool is_literal(double value) const { return op == Op::Literal && literal == value; }
  /// The axes that computing it runs over.
  Axes domain() const;
};

}  // namespace cenote::ir

template <>
struct std::hash<cenote::ir::Expr> {
  std::size_t operator()(cenote::ir::Expr expr) const { return expr->id; }
};
