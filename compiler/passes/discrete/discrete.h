#pragma once

#include "compiler/ir/program.h"

namespace cenote::passes {

/// Replaces the discrete parameters of a program as written, and all statements that read them, by
/// the logarithm of their sum, and has them drawn back wherever they are saved. It is a UserError
/// unless they are independent, or a chain, given all else.
ir::Program sum_out_discrete(ir::Program program);

/// For each likelihood of a program as written, the log density of each row given all other rows
/// and the earlier likelihoods, with the discrete parameters summed out.
ir::Exprs log_likelihoods_given_others(const ir::Program& program);

}  // namespace cenote::passes
