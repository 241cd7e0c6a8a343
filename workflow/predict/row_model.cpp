#include "workflow/predict/row_model.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/build.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

/// An axis of a parameter whose unseen levels have no population to be drawn from.
struct Unpooled {
  std::size_t seen;
  std::size_t extent;
  std::size_t stride;

  /// The element of a seen level that stands in for this one.
  std::size_t stand_in(std::size_t element, std::size_t draw) const {
    const std::size_t level = element / stride % extent;
    return level < seen ? element : element - (level - draw % seen) * stride;
  }
};

/// An intercept with a fixed prior has no population, even where a parameter multiplies its
/// exponential, as a gamma's shape does.
bool is_bare_exponent(const ir::Program& program, const ir::Random& prior) {
  if (std::ranges::any_of(prior.arguments, [](ir::Expr argument) { return argument->varies(); })) {
    return false;
  }
  ir::Exprs exponentials = ir::reachable(all_arguments(program.likelihoods));
  std::erase_if(exponentials, [](ir::Expr node) { return node->op != ir::Op::Exp; });
  const ir::Exprs unscaled = ir::reachable(exponentials, [](ir::Expr node) {
    return node->op != ir::Op::Multiply || !node->operands[0]->varies() ||
           !node->operands[1]->varies();
  });
  return std::ranges::count(unscaled, prior.value) > 0;
}

}  // namespace

ModelData with_rows(const Model& model, const ModelData& data, const std::vector<std::size_t>& rows,
                    const ModelData* before) {
  const std::size_t leading = before != nullptr ? before->rows : 0;
  ModelData part{.rows = leading + rows.size(),
                 .centres = data.centres,
                 .text_columns = data.text_columns,
                 .dropped = data.dropped,
                 .exclusive_pairs = data.exclusive_pairs,
                 .renamed_indicators = data.renamed_indicators};
  for (const auto& [name, factor] : data.factors) {
    Indices of_row = leading > 0 ? before->factors.at(name).levels.of_row : Indices();
    of_row.resize(part.rows);
    std::ranges::transform(rows, of_row.begin() + static_cast<std::ptrdiff_t>(leading),
                           [&all = factor.levels.of_row](std::size_t row) { return all[row]; });
    part.factors[name] = {factor.column, {factor.levels.labels, of_row}, factor.parent_levels};
  }
  for (const auto& [name, columns] : data.columns) {
    std::vector<ColumnData>& taken = part.columns[name];
    if (!model.at(name).is_per_row()) {
      taken = columns;
      continue;
    }
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const Numbers* first = leading > 0 ? &before->columns.at(name)[j].values : nullptr;
      Numbers values(part.rows);
      for (std::size_t i = 0; i < part.rows; ++i) {
        values.set(i, i < leading ? (*first)[i] : columns[j].values[rows[i - leading]]);
      }
      taken.push_back({columns[j].column, std::move(values), columns[j].transforms});
    }
  }
  return part;
}

Routine drawing(const ir::Distribution& law, const ir::Exprs& arguments, std::uint64_t stream) {
  const auto draw = [&law](const double* given, Rng* rng) {
    const bool can_draw = law.is_proper() && !law.first_invalid({given, law.arguments.size()});
    return can_draw ? law.draw(*rng, given) : std::nan("");
  };
  return {arguments, draw, stream};
}

RowModel::RowModel(const Posterior& fit, const ModelData& data, std::size_t training_rows)
    : fit_(fit),
      data_(data),
      training_rows_(training_rows),
      program_(lower_after_training(fit.record(), data, training_rows)) {}

ir::Expr RowModel::call(Routine routine, ir::Axes axes) {
  for (const ir::Expr operand : routine.operands) {
    axes = axes | operand->axes;
  }
  const ir::Expr result = graph().argument("routine", axes);
  routines_.emplace(result, std::move(routine));
  return result;
}

Routine RowModel::routine_for(const ir::Random& prior) const {
  const LabelledShape& stored = fit_.shape(prior.variable());
  std::vector<std::int64_t> elements = stored_elements(graph(), prior, stored, training_rows_);
  Routine routine;
  std::vector<Unpooled> unpooled;
  if (std::ranges::count(elements, -1) > 0) {
    const bool is_stepwise = prior.cycle || prior.increases_along;
    if (!is_stepwise) {
      routine = drawing(*prior.distribution, prior.arguments, prior.value->id);
    }
    ir::for_each_stride(prior.axes, [&](ir::Axis axis, std::size_t stride) {
      const auto factor = fit_.record().data.factors.find(graph().name_of(axis));
      if (factor != fit_.record().data.factors.end() &&
          (is_stepwise || !has_population(program_, prior, axis) ||
           is_bare_exponent(program_, prior))) {
        unpooled.push_back({factor->second.levels.labels.size(), axis.extent, stride});
      }
    });
  }
  routine.stored = &stored;
  routine.source = [elements = std::move(elements), unpooled](std::size_t element,
                                                              std::size_t draw) {
    for (const Unpooled& axis : unpooled) {
      element = axis.stand_in(element, draw);
    }
    return elements[element];
  };
  if (!routine.compute) {
    routine.compute = [](const double*, Rng*) { return std::nan(""); };
  }
  return routine;
}

Interpreter RowModel::interpreter(const ir::Exprs& roots, std::size_t batch, std::uint64_t seed) {
  const auto routine_of = [&](ir::Expr argument) -> const Routine& {
    if (!routines_.contains(argument)) {
      routines_.emplace(
          argument, routine_for(*std::ranges::find(program_.priors, argument, &ir::Random::value)));
    }
    return routines_.at(argument);
  };
  return {fit_, roots, row(), routine_of, batch, seed};
}

ir::Exprs nodes_by_row(const ir::Exprs& roots, ir::Axis row) {
  const auto is_by_row = [&](ir::Expr node) { return has(node->axes, row); };
  ir::Exprs nodes = ir::reachable(roots, is_by_row);
  std::erase_if(nodes, std::not_fn(is_by_row));
  return nodes;
}

ir::Exprs substitute_by_row(const ir::Exprs& roots, ir::Axis row, const ir::ExprMap& replacements) {
  return ir::rewrite(roots, [&](ir::Expr node, const ir::Exprs& operands) {
    if (const auto found = replacements.find(node); found != replacements.end()) {
      return found->second;
    }
    return has(node->axes, row) ? ir::rebuild(node, operands) : node;
  });
}

}  // namespace cenote
