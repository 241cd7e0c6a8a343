#include "compiler/passes/processes/read_process.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/ir/layout.h"
#include "compiler/passes/processes/dense_design.h"

namespace cenote::passes {

bool ReadProcess::is_plain(const LatentGaussian& latent, const ir::Random& prior) {
  const ir::Axis row = latent.likelihoods[0].gaussian.row;
  const std::vector<const LinearTerm*> terms = latent.terms_with(prior.value);
  return std::ranges::all_of(terms, [&](const LinearTerm* term) {
    ir::Axes summed;
    for (const ir::Axis axis : prior.axes) {
      const ir::IndexMap map = map_onto(term->deviation->maps, axis);
      if (map.source == row) {
        continue;
      }
      if (axis == prior.process.value().input() || map != ir::IndexMap{axis, axis}) {
        return false;
      }
      summed.push_back(axis);
    }
    return summed == term->inner && term->deviation == terms[0]->deviation;
  });
}

ReadProcess::ReadProcess(const LatentGaussian& latent, ir::Random prior)
    : prior_(std::move(prior)),
      row_(latent.likelihoods[0].gaussian.row),
      slot_(prior_.process.value().input()) {
  const std::vector<const LinearTerm*> terms = latent.terms_with(prior_.value);
  maps_ = terms[0]->deviation->maps;
  others_ = prior_.axes - ir::Axes{slot_};
  summed_ = terms[0]->inner;
  points_ = prior_.argument(ir::Role::Points);
  points_ = broadcast(points_, points_->axes | ir::Axes{prior_.process->coordinate, slot_});
  multipliers_ = literal(points_, 0);
  for (const LinearTerm* term : terms) {
    multipliers_ = multipliers_ + multiplier_of(*term);
  }
  multipliers_ = broadcast(multipliers_, summed_ | ir::Axes{row_});
  kept_.resize(slot_.extent);
  std::iota(kept_.begin(), kept_.end(), 0);
}

std::size_t ReadProcess::functions() const {
  const Indices& levels = prior_.process->level_of_input;
  return size_of(others_) * std::set(levels.begin(), levels.end()).size();
}

void ReadProcess::keep_inputs(std::size_t most_a_level) {
  Rng(0, Rng::Purpose::Candidates).shuffle(kept_);
  std::map<std::int32_t, std::size_t> taken;
  Indices chosen;
  for (const std::int32_t input : kept_) {
    if (++taken[prior_.process->level_of_input[input]] <= most_a_level) {
      chosen.push_back(input);
    }
  }
  std::ranges::sort(chosen);
  kept_ = chosen;
  slot_ = points_->graph->add_axis("inducing", kept_.size(), ir::Axis::Rank::Inner);
}

Indices ReadProcess::slot_of_input() const {
  Indices slots(prior_.process->input().extent);
  for (std::int32_t slot = 0; slot < std::ssize(kept_); ++slot) {
    slots[kept_[slot]] = slot;
  }
  return slots;
}

ir::Expr ReadProcess::values_from(ir::Expr draw) const {
  const ir::Axis input = prior_.process->input();
  return slot_ == input ? draw
                        : gather(draw, {draw->graph->index_map(slot_, input, slot_of_input())});
}

/// Functions of one level share a block if the same rows read them at the same points.
math::process::Layout::Process ReadProcess::layout(const Indices& rows) const {
  const ir::Random::Process& process = prior_.process.value();
  math::process::Layout::Process own{
      .kernel = process.kernel,
      .inputs = process.input().extent,
      .multiplier_stride = ir::Offsets(multipliers_->axes, {}, row_).at(1),
      .values = size_of(axes_of_a_draw()),
      .slot_of_input = slot_of_input()};
  const ir::Axes by_row = others_ - summed_;
  const ir::Offsets copy_of_row(by_row, maps_, row_);
  std::map<std::pair<std::size_t, std::int32_t>, Indices> members;  // by copy and level
  for (std::int32_t member = 0; member < std::ssize(rows); ++member) {
    const std::size_t input = map_onto(maps_, process.input()).at(rows[member]);
    own.input_of_row.push_back(static_cast<std::int32_t>(input));
    members[{copy_of_row.at(rows[member]), process.level_of_input[input]}].push_back(member);
  }
  std::map<std::int32_t, Indices> inputs_by_level;
  for (const std::int32_t input : kept_) {
    inputs_by_level[process.level_of_input[input]].push_back(input);
  }
  const Indices copies = elements_read(by_row, {}, others_);
  const Indices first_points = elements_read(points_->axes, {}, others_);
  const Indices first_multipliers = elements_read(multipliers_->axes, {}, others_);
  for (const auto& [level, inputs] : inputs_by_level) {
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> block_of;
    for (std::size_t i = 0; i < copies.size(); ++i) {
      const auto [block, is_new] =
          block_of.emplace(std::pair(copies[i], first_points[i]), own.blocks.size());
      if (is_new) {
        own.blocks.push_back({block->first.second, inputs, members[{copies[i], level}]});
      }
      own.blocks[block->second].components.push_back(
          {static_cast<std::size_t>(first_multipliers[i]), i * slot_.extent});
    }
  }
  return own;
}

}  // namespace cenote::passes
