#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/node.h"

namespace cenote::ir {

/// Owns nodes, axes and index tables. It only grows, so an Expr lives as long as its graph.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// A graph without nodes, in which this one's axes and index maps hold too.
  std::shared_ptr<Graph> with_same_axes() const;

  Axis add_axis(std::string name, std::size_t extent, Axis::Rank rank);
  const std::string& name_of(Axis axis) const { return axis_names_[axis.id]; }

  /// `target = entries[source]`. Equal tables are shared, and the identity needs none.
  IndexMap index_map(Axis target, Axis source, Indices entries);
  /// `outer`, with its source replaced as `inner` says.
  IndexMap compose(const IndexMap& outer, const IndexMap& inner);

  std::size_t size() const { return nodes_.size(); }
  Expr node(std::size_t id) const { return Expr(&nodes_[id]); }

  Expr literal(double value);
  Expr data(std::string name, Axes axes, std::shared_ptr<const Numbers> values);
  Expr data(std::string name, Axes axes, std::span<const double> values);
  Expr constant(std::string name);
  Expr argument(std::string name, Axes axes, Sign sign = Sign::Any, Stage stage = Stage::Gradient);

  /// The node equal to this one, added if it is new. The builders in build.h come through here.
  Expr intern(Node node);

 private:
  using IndexTables = std::map<std::pair<std::size_t, Indices>, IndexTable>;

  Expr add(Node node);

  std::vector<std::string> axis_names_;
  std::shared_ptr<IndexTables> tables_ = std::make_shared<IndexTables>();
  std::deque<Node> nodes_;
  std::unordered_multimap<std::size_t, Expr> by_hash_;
};

using ExprSet = std::unordered_set<Expr>;
using ExprMap = std::unordered_map<Expr, Expr>;

/// The roots and all that they depend on, operands first. With `enter`, only the operands of
/// nodes that it accepts are followed.
Exprs reachable(const Exprs& roots, const std::function<bool(Expr)>& enter = nullptr);

/// Those nodes under the roots that depend on one of `leaves`, or are one.
ExprSet dependents(const Exprs& roots, const ExprSet& leaves);

}  // namespace cenote::ir
