#pragma once

#include "cenote/report/result_table.h"
#include "cenote/workflow/posterior.h"

/// A fit's draws for other programs, in full precision.
namespace cenote {

/// CSV with a line for each element of each draw: chain, draw, parameter, value.
void write_tidy_csv(const Posterior& fit, const LineWriter& write);

/// One chain as CmdStan would have written it. Its subscripts are positions, from 1.
void write_stan_csv(const Posterior& fit, std::size_t chain, const LineWriter& write);

/// Our name for each of those columns.
ResultTable stan_names_table(const Posterior& fit);

}  // namespace cenote
