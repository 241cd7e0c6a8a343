#pragma once

#include "report/result_table.h"
#include "workflow/storage/posterior.h"

/// A fit's draws for other programs, in full precision.
namespace cenote {

/// CSV with a line for each element of each draw: chain, draw, parameter, value.
void write_tidy_csv(const Posterior& fit, const LineWriter& write);

/// The same of each row's log likelihood, under names such as `y[3]`.
void write_tidy_log_likelihood(const Posterior& fit, const LineWriter& write);

/// Each chain's files, as CmdStan would have written them. Their subscripts are positions, from 1,
/// and `names.txt` has their labels. `name` is a folder's.
void export_for_stan(const Posterior& fit, const std::string& name,
                     const std::vector<std::string>& inputs = {});

}  // namespace cenote
