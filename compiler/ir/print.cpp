#include "compiler/ir/print.h"

#include <array>

#include <fmt/format.h>

#include "compiler/ir/graph.h"
#include "compiler/ir/primitive.h"
#include "support/text.h"

namespace cenote::ir {
namespace {

constexpr std::array op_names = {"literal",
                                 "data",
                                 "const",
                                 "argument",
                                 "add",
                                 "subtract",
                                 "multiply",
                                 "divide",
                                 "negate",
                                 "power",
                                 "exp",
                                 "expm1",
                                 "log",
                                 "log1p",
                                 "sqrt",
                                 "abs",
                                 "floor",
                                 "tanh",
                                 "sin",
                                 "cos",
                                 "atan2",
                                 "erf",
                                 "inv_logit",
                                 "lgamma",
                                 "digamma",
                                 "log_gamma_peak",
                                 "log_gamma_peak_slope",
                                 "exp_excess",
                                 "log_normal_cdf",
                                 "log_student_cdf",
                                 "log_gamma_p",
                                 "log_gamma_q",
                                 "log_beta_i",
                                 "log_window",
                                 "min",
                                 "max",
                                 "less",
                                 "less_equal",
                                 "equal",
                                 "not_equal",
                                 "select",
                                 "broadcast",
                                 "gather",
                                 "sum",
                                 "call",
                                 "result"};
static_assert(op_names.size() == static_cast<std::size_t>(Op::Result) + 1);

std::string axis_list(const Graph& graph, const Axes& axes) {
  std::vector<std::string> names;
  for (const Axis& axis : axes) {
    names.push_back(graph.name_of(axis));
  }
  return names.empty() ? "" : "[" + join(names, ", ") + "]";
}

}  // namespace

std::string name_of(Op op) { return op_names[static_cast<std::size_t>(op)]; }

std::string print(const std::vector<std::pair<std::string, Expr>>& roots) {
  std::unordered_map<Expr, std::string> names;
  Exprs exprs;
  for (const auto& root : roots) {
    exprs.push_back(root.second);
  }
  std::string text;
  std::size_t lines = 0;
  for (const Expr node : reachable(exprs)) {
    if (node->is_leaf()) {
      names[node] =
          node->op == Op::Literal ? fmt::format("{}", node->literal) : printable(node->name);
      continue;
    }
    const Graph& graph = *node->graph;
    std::vector<std::string> parts;
    for (const Expr operand : node->operands) {
      parts.push_back(names[operand]);
    }
    if (!node->summed.empty()) {
      parts.push_back("over " + axis_list(graph, node->summed));
    }
    for (const IndexMap& map : node->maps) {
      parts.push_back(graph.name_of(map.target) + " of " + graph.name_of(map.source));
    }
    if (node->op == Op::Result) {
      parts.push_back(std::to_string(node->result));
    }
    names[node] = fmt::format("%{}", ++lines);
    text += fmt::format("{}{} = {}({})\n", names[node], axis_list(graph, node->axes),
                        node->primitive ? node->primitive->name() : name_of(node->op),
                        join(parts, ", "));
  }
  for (const auto& [name, root] : roots) {
    text += fmt::format("{}: {}\n", printable(name), names[root]);
  }
  return text;
}

}  // namespace cenote::ir
