#include "analysis/effects/coefficient.h"

#include <algorithm>

#include "compiler/autodiff/differentiate.h"
#include "compiler/check/law.h"
#include "compiler/codegen/executable.h"
#include "compiler/ir/build.h"
#include "compiler/lower.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "workflow/predict/first_response.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

using ir::Expr;

/// The number that the first is of the second, if it is one throughout.
std::optional<double> ratio_of(std::span<const double> first, std::span<const double> second) {
  const double ratio = math::dot(first, second) / math::dot(second, second);
  Vector rest(first.size());
  math::add_scaled(rest, first, -ratio, second);
  return math::dot(rest, rest) < 1e-16 * math::dot(first, first) ? std::optional(ratio)
                                                                 : std::nullopt;
}

/// What is left of an expression where `variable` is zero.
Expr without(Expr root, Expr variable) {
  const Expr zero = literal(root, 0);
  return ir::rewrite({root}, [&](Expr node, const ir::Exprs& operands) {
    const bool is_product = node->op == ir::Op::Multiply || node->op == ir::Op::Reduce;
    const bool vanishes = node == variable || (node->op == ir::Op::Divide && operands[0] == zero) ||
                          (is_product && std::ranges::count(operands, zero) > 0);
    return vanishes ? zero : rebuild(node, operands);
  })[0];
}

/// The expected value of a bounded or mixed likelihood is no plain function of its predictor.
bool follows_predictor(const ir::Distribution& law) {
  return !law.is_composite && (law.is_discrete() || !law.limits);
}

}  // namespace

std::optional<LinearPredictor> linear_predictor(const FitRecord& record,
                                                const ir::Program& program) {
  const ir::Random& likelihood = program.likelihoods[0];
  const ir::Distribution& law = *Law(record.model.likelihoods[0]).distribution;
  const auto found = std::ranges::find_if(law.arguments, [](const ir::Distribution::Argument& it) {
    return it.takes_linear_predictor() || it.role == ir::Role::Mean || it.role == ir::Role::Scale;
  });
  if (found == law.arguments.end()) {
    return std::nullopt;
  }
  const std::size_t position = found - law.arguments.begin();
  const Expr argument = likelihood.arguments[position];
  const Expr varying = passes::split_product(argument).varying;
  if (law.link == ir::Link::Identity && first_response(record).transforms.empty() &&
      (varying->op == ir::Op::Exp || argument->op == ir::Op::InvLogit)) {
    return LinearPredictor{varying->operands[0],
                           varying->op == ir::Op::Exp ? ir::Link::Log : ir::Link::Logit, position};
  }
  return found->range == ir::Range::Real
             ? std::optional(LinearPredictor{argument, law.link, position})
             : std::nullopt;
}

const ColumnData& first_response(const FitRecord& record) {
  return record.data.columns.at(record.model.likelihoods[0].name.text)[0];
}

bool is_in_percent(const FitRecord& record, ir::Link link) {
  return link == ir::Link::Log ||
         (link == ir::Link::Identity &&
          std::ranges::any_of(first_response(record).transforms, &Transform::is_log));
}

ir::Exprs arguments_behind_first(const Model& model, const ir::Program& program) {
  ir::Exprs all = uncensored(model, program, 0).arguments;
  for (const Mediator& mediator : mediators_of(model, program)) {
    std::ranges::copy(mediator.inputs(), std::back_inserter(all));
  }
  return all;
}

std::set<std::string> columns_read(const FitRecord& record, const ir::Exprs& roots, ir::Axis row) {
  std::set<std::string> read;
  // A gather of a block takes the columns of some labels.
  const auto add = [&](Expr leaf, const ir::IndexMaps& labels) {
    const Symbol* symbol = leaf->op == ir::Op::Data ? record.model.find(leaf->name) : nullptr;
    if (symbol == nullptr || !symbol->is_column() || !has(leaf->axes, row) ||
        record.model.is_response(leaf->name)) {
      return;
    }
    const bool is_derived = symbol->is_derived();
    const auto& columns = record.data.columns.at(is_derived ? symbol->source() : leaf->name);
    const bool is_whole = labels.empty() || is_derived;
    for (std::size_t i = 0; i < (is_whole ? columns.size() : labels[0].source.extent); ++i) {
      read.insert(columns[is_whole ? i : labels[0].at(i)].column);
    }
  };
  for (const Expr root : roots) {
    add(root, {});
  }
  for (const Expr node : nodes_by_row(roots, row)) {
    for (const Expr operand : node->operands) {
      add(operand, node->maps);
    }
  }
  return read;
}

std::optional<Coefficient> as_coefficient(const FitRecord& record, const Symbol& variable,
                                          const Symbol& block) {
  const Dataset dataset = to_dataset(record.model, record.data);
  const ir::Program program = passes::split_joint_priors(lower(record.model, dataset));
  ir::Graph& graph = *program.graph;
  const ir::Random& likelihood = program.likelihoods[0];
  const std::optional<LinearPredictor> predictor = linear_predictor(record, program);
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
  ir::IndexMaps levels;
  for (const auto& [name, map] : program.factor_of_row) {
    levels.push_back(map);
  }
  const ir::Exprs slopes{slope_of(ir::substitute({predictor->value}, {{quantity.value, free}})[0]),
                         slope_of(gather(free, levels) * columns)};
  if (slopes[0]->varies()) {
    return std::nullopt;
  }
  const std::vector<codegen::Function> functions{{"slopes", slopes}};
  Machine machine(std::make_shared<const Executable>(program.graph, functions, ir::Exprs()),
                  record.constants);
  const std::optional<double> multiplier = ratio_of(machine[slopes[0]], machine[slopes[1]]);
  if (!multiplier) {
    return std::nullopt;
  }
  ir::Exprs others = arguments_behind_first(record.model, program);
  if (follows_predictor(*Law(record.model.likelihoods[0]).distribution)) {
    others[predictor->argument] = without(others[predictor->argument], quantity.value);
  }
  return Coefficient{*multiplier, predictor->link,
                     columns_read(record, others, likelihood.axes[0])};
}

}  // namespace cenote
