#pragma once

#include "analysis/criticism/calibrate.h"
#include "analysis/criticism/compare.h"
#include "analysis/criticism/power_scaling.h"
#include "analysis/criticism/prior_sweep.h"
#include "report/result_table.h"
#include "workflow/simulate/simulate.h"

namespace cenote {

/// `design` is the table without its responses, and must outlive the result.
ResultTable simulated_table(const Simulation& simulation, const Table& design);
/// The parameters and definitions that each draw had.
ResultTable simulated_parameters_table(const Simulation& simulation);

ResultTable comparison_table(const Comparison& comparison);
ResultTable pointwise_table(const Comparison& comparison);
std::string describe(const Comparison& comparison);

// With `most`, only so many elements: those that say the most, in the model's order.

ResultTable calibration_table(const Calibration& calibration, std::size_t most = SIZE_MAX);
std::string describe(const Calibration& calibration);

ResultTable sensitivity_table(const Sensitivity& sensitivity, std::size_t most = SIZE_MAX);
std::string describe(const Sensitivity& sensitivity);

/// Each element under each variant in turn. `shift` is how far its mean is from that under the
/// first, in the first's standard deviations.
ResultTable sweep_table(const Sweep& sweep, std::size_t most = SIZE_MAX);

}  // namespace cenote
