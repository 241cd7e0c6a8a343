#pragma once

#include "workflow/model_data.h"

/// The blocks `spline(x, 8)` and `steps(x, 6)`. What they learn from the training rows is stored
/// among the data's `centres`.
namespace cenote::bases {

/// It is a UserError if a spline's column has too few distinct values.
std::vector<double> learn(const Model& model, const ModelData& data, const Symbol& block);

/// Whether what is stored has the form that `learn` gives.
bool is_whole(const ModelData& data, const Symbol& block);

std::vector<std::string> labels(const ModelData& data, const Symbol& block);

/// `source` is the source's values, row by row, after its transforms.
Numbers values(const ModelData& data, const Symbol& block, const Numbers& source);

}  // namespace cenote::bases
