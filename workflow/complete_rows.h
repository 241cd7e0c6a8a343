#pragma once

#include "workflow/model_data.h"

/// A table after its policy for missing cells, which concerns only the columns that will be read.
namespace cenote {

/// To fit the model.
Table complete_rows(const Table& table, const Model& model, const BindOptions& options);

/// To simulate from it, for which the table need not have the responses.
Table complete_design(const Table& table, const Model& model, const BindOptions& options);

/// For a column of new rows that is read as numbers. A unit where the fit's cells had none, or one
/// of another kind, is a UserError; bare numbers where they had one get a warning.
void match_unit(Table& table, const std::string& name, const ModelData& training);

/// To predict from a fit that was made of `training`.
Table complete_new_rows(const Table& table, const Model& model, const ModelData& training);

}  // namespace cenote
