#include "compiler/passes/gaussian/regression_form.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/pieces.h"
#include "math/regression.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// The rows that each group keeps when folded, in order of size.
std::vector<double> folded_heights(const RegressionForm& form) {
  std::vector<double> heights(form.groups.axis().extent);
  const auto width = static_cast<double>(form.columns() + 1);
  for (const std::int32_t group : form.groups.groups_by_row()) {
    heights[group] = std::min(heights[group] + 1, width);
  }
  std::ranges::sort(heights, std::greater<>());
  return heights;
}

ColumnBlock& block_for(std::vector<ColumnBlock>& blocks, const LinearTerm& term,
                       std::optional<LinearTerm> ColumnBlock::* free_slot) {
  const auto found = std::ranges::find_if(blocks, [&](const ColumnBlock& block) {
    return block.design == term.design && block.inner == term.inner &&
           (free_slot == nullptr || !(block.*free_slot));
  });
  return found != blocks.end() ? *found : blocks.emplace_back(ColumnBlock{term.design, term.inner});
}

Expr plus(Expr sum, Expr more) { return sum ? sum + more : more; }

/// Columns that carry no integrated effect still widen every matrix. As an offset they cost a pass
/// over the rows instead.
RegressionForm with_sampled_blocks_as_offset(RegressionForm form) {
  std::erase_if(form.blocks, [&](const ColumnBlock& block) {
    if (block.local || block.shared) {
      return false;
    }
    const Expr mean = gather(block.mean, {form.groups.group_of_row});
    form.offset = plus(form.offset, sum(block.inner, block.design * mean));
    form.offset_columns += size_of(block.inner);
    return true;
  });
  return form;
}

std::optional<RegressionForm> arrange_in(const GaussianLikelihood& likelihood,
                                         const std::vector<LinearTerm>& terms,
                                         const RowGroups& groups) {
  if (!groups.keeps_constant(likelihood.scale)) {
    return std::nullopt;
  }
  RegressionForm form{likelihood, groups, {}, literal(likelihood.mean, 0)};
  for (const LinearTerm& term : terms) {
    if (term.deviation) {
      const auto slot =
          has(term.deviation->axes, likelihood.row) ? &ColumnBlock::local : &ColumnBlock::shared;
      block_for(form.blocks, term, slot).*slot = term;
    } else if (!term.factor->varies()) {
      form.known_offset = form.known_offset + sum(term.inner, term.design * term.factor);
    } else if (groups.keeps_constant(term.factor)) {
      ColumnBlock& block = block_for(form.blocks, term, nullptr);
      block.mean = plus(block.mean, groups.per_group(term.factor));
    } else {
      form.offset = plus(form.offset, sum(term.inner, term.design * term.factor));
      form.offset_columns += size_of(term.inner);
    }
  }
  if (form.blocks.empty()) {
    return std::nullopt;
  }
  const RegressionForm narrow = with_sampled_blocks_as_offset(form);
  return !narrow.blocks.empty() && narrow.cost() < form.cost() ? narrow : form;
}

}  // namespace

std::size_t RegressionForm::columns() const {
  std::size_t count = 0;
  for (const ColumnBlock& block : blocks) {
    count += size_of(block.inner);
  }
  return count;
}

bool RegressionForm::has_local() const {
  return std::ranges::any_of(blocks,
                             [](const ColumnBlock& block) { return block.local.has_value(); });
}

bool RegressionForm::has_shared() const {
  return std::ranges::any_of(blocks,
                             [](const ColumnBlock& block) { return block.shared.has_value(); });
}

double RegressionForm::plain_cost() const {
  return 2.0 * likelihood.row.extent * (columns() + offset_columns + 1);
}

double RegressionForm::folded_cost() const {
  double operations = 0;
  for (const double rows : folded_heights(*this)) {
    operations += rows * (2.0 * (columns() + 1) - rows);
  }
  return operations;
}

/// Folded rows are doubles where plain ones may be bytes, so they must save a fair share.
bool RegressionForm::gains_from_folding() const {
  constexpr double largest_share_of_cost = 0.75;
  const bool has_one_row_each = groups.axis().extent == likelihood.row.extent;
  return !offset && !has_one_row_each && folded_cost() <= largest_share_of_cost * plain_cost();
}

double RegressionForm::cost() const {
  const auto width = static_cast<double>(columns() + 1);
  const std::vector<double> heights = folded_heights(*this);
  double operations = folded_cost() +
                      (offset ? plain_cost() + 2.0 * likelihood.row.extent * width : 0) +
                      (has_shared() ? width * width * width / 2 : 0);
  const std::size_t lanes = math::lanes_for(heights.size(), columns());
  const bool is_plain = heights.size() == 1 && !has_local();
  for (std::size_t first = 0; first < heights.size(); first += lanes) {
    const double rows = heights[first];
    const double local = has_local() ? rows * rows * (width - rows / 2) : 0;
    const double shared =
        has_shared() ? width * width * ((is_plain ? 0 : width) + rows / 2) / 2 : 0;
    operations += lanes * (local + shared);
  }
  return operations;
}

ir::Exprs effects_of(const RegressionForm& form) {
  ir::Exprs effects;
  for (const ColumnBlock& block : form.blocks) {
    for (const std::optional<LinearTerm>* term : {&block.local, &block.shared}) {
      if (*term) {
        effects.push_back((*term)->effect());
      }
    }
  }
  return effects;
}

Expr known_and_sampled_mean(const ir::Program& program, const RegressionForm& form,
                            const ColumnBlock& block) {
  Expr mean = block.mean ? block.mean : program.graph->literal(0);
  for (const std::optional<LinearTerm>& term : {block.local, block.shared}) {
    const Expr location =
        term ? location_of(*std::ranges::find(program.priors, term->effect(), &ir::Random::value))
             : Expr();
    if (location && !location->varies() && !location->is_literal(0)) {
      mean = mean + form.groups.per_group(term->factor * gather(location, term->deviation->maps));
    }
  }
  return mean;
}

std::optional<RegressionForm> arrange(const GaussianLikelihood& likelihood,
                                      const std::vector<LinearTerm>& terms,
                                      const std::optional<ir::IndexMap>& factor) {
  ir::Graph& graph = *likelihood.mean->graph;
  ir::Axes inner;
  for (const LinearTerm& term : terms) {
    inner = inner | term.inner;
  }
  const auto grouped_by = [&](const ir::IndexMaps& factors) {
    return arrange_in(likelihood, terms, groups_before(graph, likelihood.row, factors, inner));
  };
  if (factor) {
    return grouped_by({*factor});
  }

  // The groups must separate the noise's scales. They may also separate the sampled coefficients,
  // which would otherwise be an offset for each row.
  const std::optional<RowKeys> of_scale = row_keys({likelihood.scale}, likelihood.row);
  if (!of_scale) {
    return std::nullopt;
  }
  ir::Exprs coefficients{likelihood.scale};
  for (const LinearTerm& term : terms) {
    if (row_keys({term.factor}, likelihood.row)) {
      coefficients.push_back(term.factor);
    }
  }
  const ir::IndexMaps all_factors = row_keys(coefficients, likelihood.row)->factors;
  std::optional<RegressionForm> fine = grouped_by(all_factors);
  if (all_factors == of_scale->factors) {
    return fine;
  }
  std::optional<RegressionForm> coarse = grouped_by(of_scale->factors);
  return fine && (!coarse || fine->cost() <= coarse->cost()) ? fine : coarse;
}

}  // namespace cenote::passes
