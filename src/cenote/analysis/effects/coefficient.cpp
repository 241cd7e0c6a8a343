#include "cenote/analysis/effects/coefficient.h"

#include <algorithm>

#include "cenote/compiler/autodiff/differentiate.h"
#include "cenote/compiler/check/law.h"
#include "cenote/compiler/ir/build.h"
#include "cenote/compiler/passes/pieces.h"

namespace cenote {
namespace {

using ir::Expr;

/// The argument that sets the typical response, from under any exp or inv_logit around it.
std::optional<std::pair<Expr, ir::Link>> predictor_of(const ir::Random& likelihood,
                                                      const ir::Distribution& law,
                                                      bool has_transforms) {
  const auto found = std::ranges::find_if(law.arguments, [&](const ir::Distribution::Argument& it) {
    const std::string_view name = it.name;
    return it.range == ir::Range::Real || name == "mean" || name == "probability" ||
           name == (law.is_discrete() ? "rate" : "scale");
  });
  if (found == law.arguments.end()) {
    return std::nullopt;
  }
  const Expr argument = likelihood.arguments[found - law.arguments.begin()];
  const Expr varying = passes::split_product(argument).varying;
  if (law.link == ir::Link::Identity && !has_transforms &&
      (varying->op == ir::Op::Exp || argument->op == ir::Op::InvLogit)) {
    return std::pair(varying->operands[0],
                     varying->op == ir::Op::Exp ? ir::Link::Log : ir::Link::Logit);
  }
  return found->range == ir::Range::Real ? std::optional(std::pair(argument, law.link))
                                         : std::nullopt;
}

/// The number that the first is of the second, if it is one throughout.
std::optional<double> ratio_of(std::span<const double> first, std::span<const double> second) {
  const double ratio = math::dot(first, second) / math::dot(second, second);
  Vector rest(first.size());
  math::add_scaled(rest, first, -ratio, second);
  return math::dot(rest, rest) < 1e-16 * math::dot(first, first) ? std::optional(ratio)
                                                                 : std::nullopt;
}

}  // namespace

std::optional<Coefficient> as_coefficient(const FitRecord& record, const Symbol& variable,
                                          const Symbol& block) {
  const Dataset dataset = to_dataset(record.model, record.data);
  const ir::Program program = lower(record.model, dataset);
  ir::Graph& graph = *program.graph;
  const ir::Random& likelihood = program.likelihoods[0];
  const auto predictor = predictor_of(likelihood, *Law(record.model.likelihoods[0]).distribution,
                                      !dataset.responses.at(likelihood.name).steps.empty());
  if (!predictor) {
    return std::nullopt;
  }
  const ir::Quantity& quantity =
      *std::ranges::find(program.saved, variable.name(), &ir::Quantity::name);
  const Expr free = graph.argument(variable.name(), ir::as_set(quantity.order));

  // The derivatives of a sum over rows with random weights, as it is and as it should be.
  Vector weights(record.data.rows);
  Rng rng(0);
  std::ranges::generate(weights, [&] { return rng.normal(); });
  const Expr weight = graph.data("weights", likelihood.axes, weights);
  const auto slope_of = [&](Expr by_row) {
    return differentiate(sum(by_row->axes | likelihood.axes, weight * by_row), {free})[0];
  };
  const Expr columns =
      graph.data(block.name(), {likelihood.axes[0], program.dimensions.at(block.dimensions[1])},
                 dataset.values.at(block.name()));
  ir::Bindings levels;
  for (const auto& [name, binding] : program.factor_of_row) {
    levels.push_back(binding);
  }
  const ir::Exprs slopes{slope_of(ir::substitute({predictor->first}, {{quantity.value, free}})[0]),
                         slope_of(gather(free, levels) * columns)};
  if (slopes[0]->varies) {
    return std::nullopt;
  }
  Machine machine(std::make_shared<const Executable>(program.graph, std::vector<ir::Exprs>{slopes},
                                                     ir::Exprs()),
                  record.constants);
  const std::optional<double> multiplier = ratio_of(machine[slopes[0]], machine[slopes[1]]);
  return multiplier ? std::optional(Coefficient{*multiplier, predictor->second}) : std::nullopt;
}

}  // namespace cenote
