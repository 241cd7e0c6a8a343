#pragma once

#include <set>

#include "compiler/ir/program.h"

/// The passes that take `else`, weights, `increasing` and cycles out of a program as written. The
/// rewrites know none of those.
namespace cenote::passes {

/// Gives each side of a likelihood its own rows, without those that have no term, and applies the
/// weights.
ir::Program split_likelihoods(ir::Program program);

/// The same variable, with no preference between these ends.
ir::Random flat_between(const ir::Random& prior, const ir::Interval& ends);

/// Makes one statement of a prior's sides, where they have the same distribution and no cycle.
ir::Program merge_sides(ir::Program program);

/// Replaces each increasing parameter by a recurrence over the logarithms of its steps.
ir::Program add_up_increasing(ir::Program program);

/// The parameters in cycles whose steps are normal, given a mixing variate.
std::set<std::string> gaussian_walks(const ir::Program& program);

/// Of the likelihood whose rows are a walk's steps.
inline std::string name_of_steps(const std::string& walk) { return "each step of " + walk; }

/// Gives these walks the prior `walk`. Their steps become the rows of a likelihood, which has the
/// steps' own distribution.
ir::Program walks_as_rows(ir::Program program, const std::set<std::string>& names);

/// Takes the parameters out of their cycles. Each of `as_rows` gets the prior `walk`, and its steps
/// become the rows of a Gaussian likelihood. Any other is non-centred if it may be and can be.
ir::Program open_cycles(ir::Program program, const std::set<std::string>& as_rows, bool noncentres);

/// Computes each recurrence by a loop.
ir::Program solve_recurrences(ir::Program program);

}  // namespace cenote::passes
