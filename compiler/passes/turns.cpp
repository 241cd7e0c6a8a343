#include <algorithm>

#include "compiler/autodiff/differentiate.h"
#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {
namespace {

using ir::Expr;

bool reads(const ir::Exprs& roots, Expr part) { return !ir::dependents(roots, {part}).empty(); }

/// A block pins a parameter if that is the scale of an effect outside the block, since it can
/// hardly move while the effect is held. A parameter moves with the blocks that read it and do not
/// pin it; failing those, with all that read it; and failing those, with the first.
std::vector<std::size_t> blocks_that_move(const std::vector<ir::SweptBlock>& blocks, Expr part) {
  std::vector<std::size_t> reading;
  std::vector<std::size_t> freeing;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (std::ranges::count(blocks[i].variables, part) > 0) {
      return {};
    }
    if (reads(blocks[i].terms, part)) {
      reading.push_back(i);
      if (!reads(blocks[i].pinning, part)) {
        freeing.push_back(i);
      }
    }
  }
  if (reading.empty()) {
    return {0};
  }
  return freeing.empty() ? reading : freeing;
}

Expr log_density_of(const ir::SweptBlock& block, const ir::Exprs& moved, const ir::Exprs& terms) {
  Expr log_density = literal(terms[0], 0);
  for (const Expr term : block.terms) {
    log_density = log_density + term;
  }
  const ir::ExprSet changing = ir::dependents(terms, {moved.begin(), moved.end()});
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (changing.contains(terms[i]) && std::ranges::count(block.replaced_terms, i) == 0) {
      log_density = log_density + terms[i];
    }
  }
  return broadcast(total({}, log_density), {});
}

}  // namespace

std::vector<Turn> turns_of_sweep(const ir::Program& program, const ir::Exprs& position,
                                 const ir::Exprs& terms) {
  std::vector<Turn> turns(program.blocks.size());
  for (const Expr part : position) {
    for (const std::size_t block : blocks_that_move(program.blocks, part)) {
      turns[block].moved.push_back(part);
    }
  }
  for (std::size_t i = 0; i < turns.size(); ++i) {
    turns[i].log_density = log_density_of(program.blocks[i], turns[i].moved, terms);
    turns[i].gradient = ir::differentiate(turns[i].log_density, turns[i].moved);
  }
  return turns;
}

}  // namespace cenote::passes
