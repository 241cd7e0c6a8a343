#include "compiler/passes/processes/dense_design.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/sparse/sparse_model.h"

namespace cenote::passes {
namespace {

using ir::Expr;

Expr columns_of(const LatentGaussian& latent, const ir::Random& prior, Expr scale) {
  ir::Graph& graph = *scale->graph;
  // A term may also sum over the effect's own axes, so the columns have new ones.
  ir::IndexMaps columns;
  for (const ir::Axis axis : prior.axes) {
    columns.push_back({axis, graph.add_axis("column", axis.extent, ir::Axis::Rank::Block)});
  }
  Expr design = graph.literal(0);
  for (const LinearTerm* term : latent.terms_with(prior.value)) {
    ir::IndexMaps maps;
    for (const ir::IndexMap& column : columns) {
      maps.push_back(map_onto(term->deviation->maps, column.target));
      maps.back().target = column.source;
    }
    const bool only_renames =
        sources_of(maps) == term->inner && maps.size() == term->inner.size() &&
        std::ranges::count(maps, nullptr, &ir::IndexMap::table) == std::ssize(maps);
    if (!only_renames) {
      design = design + scatter(multiplier_of(*term), term->inner, maps);
      continue;
    }
    for (ir::IndexMap& map : maps) {
      std::swap(map.target, map.source);
    }
    design = design + gather(multiplier_of(*term), maps);
  }
  return broadcast(design * gather(scale, columns),
                   sources_of(columns) | ir::Axes{latent.likelihoods[0].gaussian.row});
}

}  // namespace

DenseDesign::DenseDesign(const LatentGaussian& latent, bool (*is_taken)(const ir::Random&)) {
  const GaussianLikelihood& likelihood = latent.likelihoods[0].gaussian;
  shape.rows = likelihood.row.extent;
  ir::ExprMap locations;
  for (const ir::Random& prior : latent.effects) {
    locations[prior.value] = location_of(prior);
    if (!is_taken(prior)) {
      continue;
    }
    const auto [own_scale, mixing] = as_scale_mixture(prior);
    const Expr scale = own_scale ? own_scale : literal(prior.value, 1);
    blocks.push_back({prior, scale, mixing, columns_of(latent, prior, scale)});
    shape.blocks.push_back({size_of(prior.axes), !own_scale});
  }
  noise = likelihood.known_scale * likelihood.scale;
  const Expr offset = ir::substitute({likelihood.mean}, locations)[0];
  // The logarithm of no exposure is infinite, and that row's stand-in does without it.
  residual = likelihood.response -
             (may_be_infinite(offset).empty()
                  ? offset
                  : zero_where_zero(less(abs(offset), literal(offset, HUGE_VAL)), offset));
}

void DenseDesign::remove_priors(ir::Program& program) const {
  for (const Block& block : blocks) {
    remove_prior(program, block.prior.value, block.mixing);
  }
}

ir::ExprMap DenseDesign::values_from(std::span<const Expr> coefficients) const {
  ir::ExprMap values;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    values[blocks[i].prior.value] =
        location_of(blocks[i].prior) + blocks[i].scale * coefficients[i];
  }
  return values;
}

}  // namespace cenote::passes
