#pragma once

#include "compiler/ir/program.h"

namespace cenote::passes {

/// The program with each chosen mixture of two normals about one location, or of two scale
/// mixtures, written as a normal whose scale a new parameter picks. That is a spike and slab.
ir::Program with_mixtures_as_scales(ir::Program program,
                                    const std::function<bool(ir::Expr parameter)>& is_chosen);

/// The parameters that the density reads only in the sds of a block's effects and in one another's
/// priors, and there only element by element. `other_uses` is all that it reads outside the program
/// and those sds.
ir::ExprSet find_local_scales(const ir::Program& program, const ir::SweptColumns& block,
                              ir::Axis group, ir::Exprs other_uses);

/// Makes these the block's `scales`. Each is measured in units of its prior's scale, so that it
/// follows when that moves. Returns what stands for each.
ir::ExprMap take_local_scales(ir::Program& program, ir::SweptColumns& block, ir::Axis group,
                              const ir::ExprSet& scales);

}  // namespace cenote::passes
