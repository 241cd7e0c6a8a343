#pragma once

#include "analysis/fourier/model.h"
#include "report/result_table.h"

namespace cenote {

ResultTable terms_table(const fourier::Predictor& predictor, std::size_t most = SIZE_MAX);

/// How sparse the system is, what was measured, and what is certified.
std::vector<std::string> describe(const fourier::Result& result);

ResultTable prediction_table(const Table& input, const std::string& target,
                             const std::vector<double>& values);

}  // namespace cenote
