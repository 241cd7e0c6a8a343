#include "compiler/lower/processes.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/ir/matrices.h"
#include "compiler/ir/sides.h"
#include "compiler/passes/row_groups.h"
#include "math/vectors.h"

namespace cenote::lowering {
namespace {

using ir::Expr;

/// One factor of a product of kernels.
struct Kernel {
  std::string name;
  Expr inputs;
  std::optional<ir::Axis> coordinate;  // over which distances are summed
  Expr period;

  math::process::Kernel::Factor factor() const {
    using enum math::process::Family;
    static const std::map<std::string, math::process::Family> families{{"rbf", Rbf},
                                                                       {"periodic", Rbf},
                                                                       {"matern12", Matern12},
                                                                       {"matern32", Matern32},
                                                                       {"matern52", Matern52}};
    return {families.at(name), coordinate ? coordinate->extent : period ? 2 : 1};
  }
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
    const Expr points = points_of(process);
    prior.arguments.insert(prior.arguments.end(), {correlations(points, process), points});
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
      if (own.extent == 0) {  // as where every column was constant, so all inputs are alike
        kernel.inputs = graph_.literal(0);
        kernels_.push_back(kernel);
        return;
      }
      kernel.inputs =
          gather(expressions_.lower(written.operands[1], scope), {{own, *kernel.coordinate}});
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
    math::process::Kernel product;
    std::ranges::transform(kernels_, std::back_inserter(product.factors), &Kernel::factor);
    const Vector levels = level_ ? known_values(level_).value() : Vector(axis_.extent);
    Indices level_of_input(first_with.size());
    std::ranges::transform(first_with, level_of_input.begin(), [&](std::size_t element) {
      return static_cast<std::int32_t>(levels[element]);
    });
    const ir::Axis coordinate =
        graph_.add_axis("coordinate", product.coordinates(), ir::Axis::Rank::Inner);
    const ir::Axis input = graph_.add_axis("input", first_with.size(), ir::Axis::Rank::Inner);
    return {graph_.index_map(input, axis_, std::move(input_of)),
            graph_.index_map(axis_, input, std::move(first_with)),
            graph_.add_axis("input_2", input.extent, ir::Axis::Rank::Inner),
            coordinate,
            product,
            level_of_input,
            {symbol_.name(), symbol_.statement.name.span}};
  }

  /// The factors' coordinates, one after another. A periodic kernel is an `rbf` on a circle.
  Expr points_of(const ir::Random::Process& process) const {
    Expr points = graph_.literal(0);
    std::size_t first = 0;
    const auto along = [&](std::size_t offset) {
      return indicator(graph_, process.coordinate, first + offset);
    };
    for (const Kernel& kernel : kernels_) {
      const Expr own = reindex(kernel.inputs, process.first_with);
      if (kernel.coordinate) {
        points = points + among_coordinates(own, *kernel.coordinate, process.coordinate, first);
      } else if (kernel.period) {
        const Expr angle = 2 * std::numbers::pi / kernel.period * own;
        points = points + along(0) * elementwise(ir::Op::Cos, {angle}) +
                 along(1) * elementwise(ir::Op::Sin, {angle});
      } else {
        points = points + (process.coordinate.extent > 1 ? along(0) * own : own);
      }
      first += kernel.factor().coordinates;
    }
    return points;
  }

  Expr among_coordinates(Expr values, ir::Axis own, ir::Axis all, std::size_t first) const {
    Indices positions(own.extent);
    std::iota(positions.begin(), positions.end(), first);
    return own.extent == all.extent
               ? gather(values, {{own, all}})
               : scatter(values, {own}, {graph_.index_map(all, own, positions)});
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
