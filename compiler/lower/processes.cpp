#include "compiler/lower/processes.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/matrices.h"
#include "compiler/ir/sides.h"
#include "compiler/passes/row_groups.h"

namespace cenote::lowering {
namespace {

using ir::Expr;

/// The cost is cubic in them, and each chain holds several square matrices.
constexpr std::size_t most_inputs = 4000;

/// On the diagonal. A smooth kernel's matrix is singular but for rounding, and has no factor
/// without it.
constexpr double nugget = 1e-10;

/// One factor of a product of kernels.
struct Kernel {
  std::string name;
  Expr inputs;
  std::optional<ir::Axis> coordinate;  // over which distances are summed
  Expr period;
};

class ProcessLowering {
 public:
  ProcessLowering(const Symbol& symbol, const Dataset& data, Expressions& expressions,
                  ir::Graph& graph)
      : symbol_(symbol),
        data_(data),
        expressions_(expressions),
        graph_(graph),
        axis_(expressions.axis_of(symbol.dimensions[0])) {
    add_kernels(symbol.statement.kernel.value());
    if (const std::string& within = symbol.statement.within.text; !within.empty()) {
      level_ = expressions.position_of(within, {symbol.dimensions[0]});
    }
  }

  void apply_to(ir::Random& prior) const {
    const ir::Random::Process process = distinct_inputs();
    Expr correlation = graph_.literal(1);
    for (const Kernel& kernel : kernels_) {
      correlation = correlation * correlation_of(kernel, process);
    }
    const auto are_alike = [&](Expr by_input) {
      return equal(by_input, gather(by_input, {{process.input(), process.other}}));
    };
    if (level_) {
      correlation = correlation * are_alike(reindex(level_, process.first_with));
    }
    prior.arguments.push_back(correlation +
                              nugget * are_alike(positions_along(graph_, process.input())));
    prior.arguments.push_back(is_stored());
    prior.distribution = &ir::process_normal();
    prior.draw_axes = {axis_};
    prior.process = process;
  }

 private:
  void add_kernels(const ast::Expression& written) {
    if (!written.is_kernel()) {
      add_kernels(written.operands[0]);
      add_kernels(written.operands[1]);
      return;
    }
    Kernel kernel{written.name.text};
    std::vector<std::string> scope = symbol_.dimensions;
    if (const ast::Expression* bound = written.bound_dimension()) {
      const ir::Axis own = expressions_.axis_of(scope.emplace_back(bound->name.text));
      kernel.coordinate = graph_.add_axis(bound->name.text, std::max<std::size_t>(1, own.extent),
                                          ir::Axis::Rank::Inner);
      kernel.inputs = own.extent == 0 ? graph_.literal(0)
                                      : gather(expressions_.lower(written.operands[1], scope),
                                               {{own, *kernel.coordinate}});
    } else {
      kernel.inputs = expressions_.lower(written.operands[0], scope);
      kernel.period =
          written.operands.size() > 1 ? expressions_.lower(written.operands[1], scope) : Expr();
    }
    if (!has(kernel.inputs->axes, axis_) || (kernel.period && has(kernel.period->axes, axis_))) {
      throw UserError(written.name.span,
                      fmt::format("'{}' is a process over its first subscript, so a kernel's input "
                                  "must differ by {}, and a period must not",
                                  symbol_.name(), symbol_.dimensions[0]));
    }
    kernels_.push_back(kernel);
  }

  /// For each element its input, and for each input its first element.
  std::pair<Indices, Indices> elements_by_input() const {
    ir::Exprs roots(kernels_.size());
    std::ranges::transform(kernels_, roots.begin(), &Kernel::inputs);
    if (level_) {
      roots.push_back(level_);
    }
    // A coordinate's renaming hides the columns under it.
    for (Expr& root : roots) {
      root = root->op == ir::Op::Gather && has(root->operands[0]->axes, axis_) &&
                     !has(targets_of(root->maps), axis_)
                 ? root->operands[0]
                 : root;
    }
    const std::optional<passes::RowKeys> keys = passes::row_keys(roots, axis_);
    Indices each(axis_.extent);
    std::iota(each.begin(), each.end(), 0);
    if (!keys ||
        std::ranges::any_of(keys->columns, [&](Expr column) { return column->axes[0] != axis_; })) {
      return {each, each};
    }
    const passes::RowGroups groups = passes::groups_of_keys(graph_, axis_, *keys);
    each.resize(groups.axis().extent);
    std::ranges::transform(each, each.begin(),
                           [&](std::size_t input) { return groups.first_row.at(input); });
    return {groups.groups_by_row(), each};
  }

  ir::Random::Process distinct_inputs() const {
    auto [input_of, first_with] = elements_by_input();
    if (first_with.size() > most_inputs) {
      throw UserError(symbol_.statement.name.span,
                      fmt::format("'{}' has {} distinct inputs{}, and the limit of a process is "
                                  "{}; round them, or take a spline",
                                  symbol_.name(), first_with.size(),
                                  data_.has_stored_draws ? " with the fit's" : "", most_inputs));
    }
    const ir::Axis input = graph_.add_axis("input", first_with.size(), ir::Axis::Rank::Inner);
    return {graph_.index_map(input, axis_, std::move(input_of)),
            graph_.index_map(axis_, input, std::move(first_with)),
            graph_.add_axis("input_2", input.extent, ir::Axis::Rank::Inner)};
  }

  static Expr correlation_of(const Kernel& kernel, const ir::Random::Process& process) {
    const Expr points = reindex(kernel.inputs, process.first_with);
    const Expr difference = points - gather(points, {{process.input(), process.other}});
    const Expr squares = kernel.coordinate ? squared_distances(points, *kernel.coordinate, process)
                                           : square(difference);
    if (kernel.name == "rbf") {
      return exp(-0.5 * squares);
    }
    if (kernel.period) {
      return exp(-2 *
                 square(elementwise(ir::Op::Sin, {std::numbers::pi / kernel.period * difference})));
    }
    const Expr distance = kernel.coordinate ? sqrt(squares) : abs(difference);
    if (kernel.name == "matern12") {
      return exp(-distance);
    }
    const bool is_smoother = kernel.name == "matern52";
    const Expr scaled = std::sqrt(is_smoother ? 5 : 3) * distance;
    return (is_smoother ? 1 + scaled + 5.0 / 3 * squares : 1 + scaled) * exp(-scaled);
  }

  Expr is_stored() const {
    if (!data_.has_stored_draws || data_.unstored_processes.contains(symbol_.name())) {
      return graph_.literal(0);
    }
    Expr in_all = graph_.literal(1);
    for (const std::string& dimension : symbol_.dimensions) {
      const ir::Axis axis = expressions_.axis_of(dimension);
      if (const std::size_t seen = expressions_.training_extent(dimension); seen < axis.extent) {
        in_all =
            in_all * less(positions_along(graph_, axis), graph_.literal(static_cast<double>(seen)));
      }
    }
    return in_all;
  }

  const Symbol& symbol_;
  const Dataset& data_;
  Expressions& expressions_;
  ir::Graph& graph_;
  ir::Axis axis_;  // its first subscript
  std::vector<Kernel> kernels_;
  Expr level_;  // of the factor within which it is correlated; or nothing
};

}  // namespace

void make_process(ir::Random& prior, const Symbol& symbol, const Dataset& data,
                  Expressions& expressions) {
  ProcessLowering(symbol, data, expressions, *prior.arguments[0]->graph).apply_to(prior);
}

}  // namespace cenote::lowering
