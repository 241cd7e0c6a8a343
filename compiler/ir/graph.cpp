#include "compiler/ir/graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/ir/primitive.h"
#include "support/error.h"

namespace cenote::ir {
namespace {

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

std::size_t hash_of(const Node& node) {
  constexpr std::size_t prime = 1'000'003;
  std::size_t hash =
      static_cast<std::size_t>(node.op) + bits_of(node.literal) + prime * node.result;
  for (const Expr operand : node.operands) {
    hash = hash * prime + operand->id;
  }
  return hash;
}

bool same(const Node& a, const Node& b) {
  return a.op == b.op && a.operands == b.operands && a.axes == b.axes &&
         bits_of(a.literal) == bits_of(b.literal) && a.maps == b.maps && a.summed == b.summed &&
         a.primitive == b.primitive && a.result == b.result;
}

Sign sign_of_literal(double value) {
  if (value > 0) {
    return Sign::Positive;
  }
  return value == 0 ? Sign::NonNegative : Sign::Any;
}

/// In exact arithmetic; what underflows to zero fails in the density that takes its logarithm.
Sign sign_of(const Node& node) {
  const auto of = [&](std::size_t i) { return node.operands[i]->sign; };
  switch (node.op) {
    case Op::Literal:
      return sign_of_literal(node.literal);
    case Op::Exp:
    case Op::InvLogit:
      return Sign::Positive;
    case Op::Sqrt:
    case Op::Abs:
      return std::max(of(0), Sign::NonNegative);
    case Op::Add:
      return std::min(of(0), of(1)) == Sign::Any ? Sign::Any : std::max(of(0), of(1));
    case Op::Multiply:
      return node.operands[0] == node.operands[1] ? std::max(of(0), Sign::NonNegative)
                                                  : std::min(of(0), of(1));
    case Op::Divide:
    case Op::Min:
      return std::min(of(0), of(1));
    case Op::Max:
      return std::max(of(0), of(1));
    case Op::Select:
      return std::min(of(1), of(2));
    case Op::Power:
    case Op::Log1p:
    case Op::Broadcast:
    case Op::Gather:
      return of(0);
    case Op::Reduce:
      return node.maps.empty() ? of(0) : std::min(of(0), Sign::NonNegative);
    default:
      return Sign::Any;
  }
}

}  // namespace

std::shared_ptr<Graph> Graph::with_same_axes() const {
  auto other = std::make_shared<Graph>();
  other->axis_names_ = axis_names_;
  other->tables_ = tables_;
  return other;
}

Axis Graph::add_axis(std::string name, std::size_t extent, Axis::Rank rank) {
  ensure(extent > 0 || rank == Axis::Rank::Block, "only a block can be empty");
  axis_names_.push_back(std::move(name));
  return {rank, static_cast<int>(axis_names_.size() - 1), extent};
}

IndexMap Graph::index_map(Axis target, Axis source, Indices entries) {
  ensure(entries.size() == source.extent, "an index table has an entry for each source position");
  bool is_identity = target.extent == source.extent;
  std::vector<bool> hit(target.extent);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    is_identity = is_identity && std::cmp_equal(entries[i], i);
    hit.at(entries[i]) = true;
  }
  if (is_identity) {
    return {target, source};
  }
  const auto [entry, is_new] = tables_->try_emplace({target.extent, entries});
  if (is_new) {
    entries.resize(source.extent + vector_slack);
    entry->second = {std::move(entries), std::ranges::count(hit, false) == 0};
  }
  return {target, source, &entry->second};
}

IndexMap Graph::compose(const IndexMap& outer, const IndexMap& inner) {
  if (outer.table == nullptr) {
    return {outer.target, inner.source, inner.table};
  }
  if (inner.table == nullptr) {
    return {outer.target, inner.source, outer.table};
  }
  Indices entries(inner.source.extent);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i] = outer.table->entries[inner.at(i)];
  }
  return index_map(outer.target, inner.source, std::move(entries));
}

Expr Graph::literal(double value) { return intern({.op = Op::Literal, .literal = value}); }

Expr Graph::data(std::string name, Axes axes, std::shared_ptr<const Numbers> values) {
  ensure(values->size() == size_of(axes), "data fill their axes");
  return add({.op = Op::Data,
              .axes = std::move(axes),
              .name = std::move(name),
              .data = std::move(values)});
}

Expr Graph::data(std::string name, Axes axes, std::span<const double> values) {
  return data(std::move(name), std::move(axes), std::make_shared<const Numbers>(values));
}

Expr Graph::constant(std::string name) {
  return add({.op = Op::Constant, .name = std::move(name)});
}

Expr Graph::argument(std::string name, Axes axes, Sign sign, Stage stage) {
  ensure(stage != Stage::Prepare, "an argument is set after `prepare` has run");
  return add({.op = Op::Argument,
              .axes = std::move(axes),
              .name = std::move(name),
              .sign = sign,
              .stage = stage});
}

Expr Graph::intern(Node node) {
  const std::size_t hash = hash_of(node);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (same(*entry->second, node)) {
      return entry->second;
    }
  }
  node.sign = sign_of(node);
  return by_hash_.emplace(hash, add(std::move(node)))->second;
}

Expr Graph::add(Node node) {
  node.graph = this;
  node.id = nodes_.size();
  if (node.op != Op::Argument) {
    node.stage = node.primitive && node.primitive->is_random() ? Stage::Gradient : Stage::Prepare;
  }
  for (const Expr operand : node.operands) {
    node.stage = std::max(node.stage, operand->stage);
  }
  return Expr(&nodes_.emplace_back(std::move(node)));
}

Exprs reachable(const Exprs& roots, const std::function<bool(Expr)>& enter) {
  ExprSet seen;
  Exprs found;
  const auto visit = [&](Expr expr) {
    if (seen.insert(expr).second) {
      found.push_back(expr);
    }
  };
  std::ranges::for_each(roots, visit);
  for (std::size_t next = 0; next < found.size();) {
    const Expr expr = found[next++];
    if (!enter || enter(expr)) {
      std::ranges::for_each(expr->operands, visit);
    }
  }
  std::ranges::sort(found, {}, [](Expr expr) { return expr->id; });
  return found;
}

ExprSet dependents(const Exprs& roots, const ExprSet& leaves) {
  ExprSet found;
  const auto is_found = [&](Expr expr) { return found.contains(expr); };
  for (const Expr expr : reachable(roots)) {
    if (leaves.contains(expr) || std::ranges::any_of(expr->operands, is_found)) {
      found.insert(expr);
    }
  }
  return found;
}

}  // namespace cenote::ir
