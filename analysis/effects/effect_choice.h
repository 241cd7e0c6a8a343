#pragma once

#include "analysis/effects/block_term.h"
#include "compiler/ir/program.h"

namespace cenote {

/// Whether the model has a variable over a block, or a process.
bool has_effect(const Model& model);

/// The variable that says which block's options are analysed, and in which factor's settings.
struct EffectChoice {
  /// Nothing if the first response depends on no variable over a block.
  std::optional<BlockTerm> term;
  /// The user has named a variable that is not its block's main one, and sees that alone.
  bool is_one_term = false;
};

/// Without a name, the one that the model leaves no doubt about. `outline` is the fit's model on
/// any of its rows.
EffectChoice choose_effect(const Posterior& fit, const ir::Program& outline,
                           const std::string& name);

/// The block that the table has: this one, or its source.
const Symbol& read_block(const Model& model, const Symbol& block);

}  // namespace cenote
