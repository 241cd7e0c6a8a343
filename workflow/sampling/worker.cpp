#include "workflow/sampling/worker.h"

#include <sstream>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include "compiler/column_density.h"
#include "compiler/turn_density.h"
#include "runtime/moves/block_move.h"
#include "runtime/moves/column_move.h"
#include "runtime/moves/proposal_move.h"

namespace cenote {

namespace {

/// This order, and that in each `serialize`, is the checkpoint's format.
template <typename Archive>
void transfer(Archive& archive, Worker& worker) {
  archive(worker.density);
  if constexpr (Archive::is_saving::value) {
    worker.chain.save_core(archive);
  } else {
    worker.chain.load_core(archive);
  }
  archive(worker.recovery_rng, worker.goal, worker.transitions, worker.draws, worker.divergences,
          worker.seconds.warmup, worker.seconds.sampling);
}

/// A chain first fits the Gaussian effects and the rows' outliers, so that no step is taken for
/// what those explain. The effects stay normal until it has found the steps, or their outliers
/// would stand in for some.
std::size_t turns_of_waiting(ir::SweptBlock::Kind kind) {
  using enum ir::SweptBlock::Kind;
  static const std::map<ir::SweptBlock::Kind, std::size_t> turns{
      {Effects, 0}, {VariatesOfRows, 1}, {Steps, 3}, {VariatesOfEffects, 11}};
  return turns.at(kind);
}

/// The first block takes up whatever several could explain. Chains of crossed effects begin with
/// different ones, so that they disagree if that makes modes.
Moves moves_of_sweep(ModelDensity& density, const SamplerSettings& settings, std::size_t chain) {
  const ir::Program& program = density.form().program;
  const bool has_steps = program.has_fired(passes::rewrite::steps);
  const auto paths = has_steps ? NutsMove::Paths::ShortBetweenSweeps : NutsMove::Paths::ToUTurn;
  Moves moves;
  for (std::size_t i = 0; i < program.blocks.size(); ++i) {
    const std::size_t turn = has_steps ? i : (chain + i) % program.blocks.size();
    moves.push_back(std::make_unique<BlockMove>(std::make_unique<TurnDensity>(density, turn),
                                                settings, paths,
                                                turns_of_waiting(program.blocks[turn].kind)));
  }
  return moves;
}

}  // namespace

Moves planned_moves(ModelDensity& density, const SamplerSettings& settings, std::size_t chain,
                    const std::vector<Explanation>& explanations) {
  const passes::Lowered& form = density.form();
  Moves moves;
  if (!form.turns.empty()) {
    moves = moves_of_sweep(density, settings, chain);
  } else if (form.carry) {
    moves.push_back(
        std::make_unique<ColumnMove>(density, std::make_unique<ColumnDensity>(density), settings));
  } else if (form.program.has_fired(passes::rewrite::propose)) {
    moves.push_back(std::make_unique<ProposalMove>(density, settings));
  } else {
    const bool is_shortened = form.program.has_fired(passes::rewrite::shorten);
    moves.push_back(std::make_unique<NutsMove>(
        density, settings, is_shortened ? NutsMove::Paths::MostlyShort : NutsMove::Paths::ToUTurn));
  }
  if (form.program.has_fired(passes::rewrite::jump)) {
    moves.push_back(std::make_unique<JumpMove>(density, explanations));
  }
  return moves;
}

std::string Worker::state() {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  transfer(archive, *this);
  chain.save_rest(archive);
  return std::move(bytes).str();
}

void Worker::restore(const std::string& state) {
  std::istringstream bytes(state);
  cereal::BinaryInputArchive archive(bytes);
  transfer(archive, *this);
  if (bytes.peek() != std::istringstream::traits_type::eof()) {  // release 0.1.0 wrote no more
    chain.load_rest(archive);
  }
}

}  // namespace cenote
