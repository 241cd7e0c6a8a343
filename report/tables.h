#pragma once

#include <limits>

#include "report/result_table.h"
#include "workflow/predict/predict.h"
#include "workflow/summary.h"

namespace cenote {

/// A row for each element of each variable that has at most `largest` elements.
/// A parameter whose values are labels has a row for each that is so probable.
ResultTable summary_table(const Summary& summary,
                          std::size_t largest = std::numeric_limits<std::size_t>::max(),
                          double least_probability = 0);

/// The input's columns, then mean, q05, q50 and q95. Those are prefixed with the response's name
/// where there are several responses, or the input has such columns already.
ResultTable prediction_table(const Table& input,
                             const std::vector<ResponsePredictions>& predictions);

/// The model's names, each with its kind, and with its size and columns if there are data.
ResultTable model_table(const Model& model, const ModelData* data);

/// Each standard model with the comment on its first line.
ResultTable standard_models_table();

/// What became of columns of text, and what `drop_redundant` removed and why.
std::vector<std::string> describe_blocks(const ModelData& data);

}  // namespace cenote
