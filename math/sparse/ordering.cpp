#include "math/sparse/ordering.h"

#include <algorithm>
#include <functional>
#include <random>
#include <utility>

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

#include "math/sparse/numbering.h"

namespace cenote::math::sparse {
namespace {

using Graph = Eigen::SparseMatrix<float, Eigen::ColMajor, std::int32_t>;

/// Variables that are in the same cliques, such as a level's intercept and slope, are one node of
/// the graph. They are found by a hash; a collision would only cost some fill.
std::vector<FewIndices> group_into_nodes(std::size_t variables, const Cliques& cliques) {
  std::vector<std::uint64_t> hashes(variables);
  std::mt19937_64 tokens;  // NOLINT(bugprone-random-generator-seed): the order must be repeatable
  cliques([&](std::span<const std::int32_t> clique) {
    const std::uint64_t token = tokens();
    for (const std::int32_t variable : clique) {
      hashes[variable] += token;
    }
  });
  std::vector<FewIndices> nodes;
  nodes.reserve(variables);
  Numbering<std::uint64_t, std::identity> seen;
  Indices node_of_number;
  for (std::size_t variable = 0; variable < variables; ++variable) {
    const std::size_t number = seen.number_of(hashes[variable]);
    const bool is_new = number == node_of_number.size();
    node_of_number.resize(seen.keys().size(), static_cast<std::int32_t>(nodes.size()));
    const bool is_alone = is_new || hashes[variable] == 0;  // 0: it is in no clique
    (is_alone ? nodes.emplace_back() : nodes[node_of_number[number]])
        .push_back(static_cast<std::int32_t>(variable));
  }
  return nodes;
}

Graph graph_of(const std::vector<FewIndices>& nodes, std::size_t variables,
               const Cliques& cliques) {
  const auto count = static_cast<std::int32_t>(nodes.size());
  Indices node_of(variables);
  std::vector<Eigen::Triplet<float, std::int32_t>> edges;
  for (std::int32_t node = 0; node < count; ++node) {
    for (const std::int32_t variable : nodes[node]) {
      node_of[variable] = node;
    }
    edges.emplace_back(node, node, 1);  // Eigen's ordering takes a node without one for dense
  }
  Indices members;
  Indices previous;
  cliques([&](std::span<const std::int32_t> clique) {
    members.clear();
    for (const std::int32_t variable : clique) {
      members.push_back(node_of[variable]);
    }
    std::ranges::sort(members);
    members.erase(std::ranges::unique(members).begin(), members.end());
    for (std::size_t i = members == previous ? members.size() : 0; i < members.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        edges.emplace_back(members[i], members[j], 1);
      }
    }
    std::swap(members, previous);
  });
  Graph lower(count, count);
  lower.setFromTriplets(edges.begin(), edges.end());
  return lower + Graph(lower.transpose());
}

/// Eliminates the graph's nodes in a given order, on their pattern alone. Nodes are numbered by
/// their step here, so a node's parent in the elimination tree is the first of its border.
class SymbolicElimination {
 public:
  SymbolicElimination(const Graph& graph, const std::vector<FewIndices>& nodes,
                      std::span<const std::int32_t> order)
      : graph_(graph), nodes_(nodes), order_(order), step_of_(order.size()), steps_(order.size()) {
    for (std::size_t step = 0; step < order.size(); ++step) {
      step_of_[order[step]] = static_cast<std::int32_t>(step);
    }
  }

  /// Returns whether it stayed within the limit.
  bool run(double most_operations) {
    double operations = 0;
    for (std::int32_t step = 0; std::cmp_less(step, steps_.size()); ++step) {
      Step& own = steps_[step];
      own.pivots = nodes_[order_[step]];
      find_border(step);
      operations += operations_of_front(own.pivots.size(), own.border_size + 1);
      if (operations > most_operations) {
        return false;
      }
      absorb_child(own);
      if (!own.border.empty()) {
        steps_[own.border.front()].children.push_back(step);
      }
    }
    return true;
  }

  std::vector<Front> fronts() const {
    std::vector<Front> fronts;
    fronts.reserve(steps_.size());
    for (const Step& step : steps_) {
      if (step.pivots.empty()) {
        continue;
      }
      Front& front = fronts.emplace_back(Front{step.pivots});
      for (const std::int32_t later : step.border) {
        const FewIndices& variables = nodes_[order_[later]];
        front.border.insert(front.border.end(), variables.begin(), variables.end());
      }
    }
    return fronts;
  }

 private:
  struct Step {
    FewIndices pivots;            // variables; none once its parent has absorbed it
    FewIndices border;            // steps
    std::size_t border_size = 0;  // in variables
    std::size_t zeros = 0;        // in its panel, that absorbing has made explicit
    FewIndices children;
    std::int32_t last_seen_by = -1;
  };

  void find_border(std::int32_t step) {
    Step& own = steps_[step];
    const auto add = [&](std::int32_t other) {
      if (other > step && std::exchange(steps_[other].last_seen_by, step) != step) {
        own.border.push_back(other);
        own.border_size += nodes_[order_[other]].size();
      }
    };
    for (Graph::InnerIterator edge(graph_, order_[step]); edge; ++edge) {
      add(step_of_[edge.index()]);
    }
    for (const std::int32_t child : own.children) {
      std::ranges::for_each(steps_[child].border, add);
    }
    std::ranges::sort(own.border);
  }

  /// Makes one front of a node and its widest child, if that adds few zeros. A dense block then
  /// needs no index tables. Children of equal width are left apart, since they may share lanes.
  void absorb_child(Step& parent) {
    constexpr double largest_share_of_zeros = 0.15;
    if (parent.children.empty()) {
      return;
    }
    const auto width = [&](std::int32_t child) { return steps_[child].border_size; };
    Step& child = steps_[*std::ranges::max_element(parent.children, {}, width)];
    const std::size_t height = parent.pivots.size() + parent.border_size;
    const std::size_t zeros = child.zeros + child.pivots.size() * (height - child.border_size);
    const std::size_t pivots = child.pivots.size() + parent.pivots.size();
    const double entries = pivots * (0.5 * pivots + parent.border_size);
    if (std::ranges::count(parent.children, child.border_size, width) > 1 ||
        zeros > largest_share_of_zeros * entries) {
      return;
    }
    child.pivots.insert(child.pivots.end(), parent.pivots.begin(), parent.pivots.end());
    parent.pivots = std::exchange(child.pivots, {});
    parent.zeros = zeros;
    child.border = {};
  }

  const Graph& graph_;
  const std::vector<FewIndices>& nodes_;
  std::span<const std::int32_t> order_;
  Indices step_of_;
  std::vector<Step> steps_;
};

}  // namespace

std::optional<std::vector<Front>> order_into_fronts(std::size_t variables, const Cliques& cliques,
                                                    double most_operations) {
  const std::vector<FewIndices> nodes = group_into_nodes(variables, cliques);
  const Graph graph = graph_of(nodes, variables, cliques);
  // Each edge is in some node's border, and the work is least if all borders are equal.
  const double edges = 0.5 * static_cast<double>(graph.nonZeros() - graph.rows());
  if (0.5 * edges * edges > most_operations * static_cast<double>(graph.rows())) {
    return std::nullopt;
  }
  Eigen::AMDOrdering<std::int32_t>::PermutationType order;
  Eigen::AMDOrdering<std::int32_t>()(graph.selfadjointView<Eigen::Lower>(), order);
  SymbolicElimination elimination(graph, nodes, {order.indices().data(), nodes.size()});
  return elimination.run(most_operations) ? std::optional(elimination.fronts()) : std::nullopt;
}

}  // namespace cenote::math::sparse
