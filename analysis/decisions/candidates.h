#pragma once

#include "table/rearrange.h"
#include "workflow/predict/mediated.h"

/// What the analyses of a table of configurations share. All are of the fit's first response.
namespace cenote {

/// The table's columns that the fit predicts from.
std::vector<std::string> predictor_columns(const FitRecord& record);

/// The fit's labels in a column that one of its factors reads; null for another column.
const std::vector<std::string>* labels_in(const FitRecord& record, const std::string& column);

/// Each row once for each of the fit's labels, if the table lacks that factor's column.
Table in_every_level(const FitRecord& record, Table table, const std::string& column);

/// Rows in classes that agree in all that the fit predicts from, and in some `more` columns.
Partition alike_rows(const FitRecord& record, const Table& table,
                     const std::vector<std::string>& more);

/// Without the rows that repeat an earlier one in all that the fit reads, and in some `more`
/// columns.
Table distinct_candidates(const FitRecord& record, const Table& table,
                          const std::vector<std::string>& more = {});

/// The labels of that column, or one level for all rows if it is empty.
Levels groups_by(const Table& table, const std::string& by);

/// A candidate is not measured yet, so all responses that the first reads follow from the model.
Mediation mediation_of_candidates(const FitRecord& record);

/// Those that it does not have yet.
void add_new_notes(std::vector<std::string>& notes, const std::vector<std::string>& more);

/// Calls `take(row, draws)` for each row in turn. Returns notes for the user.
std::vector<std::string> for_each_row(
    const Posterior& fit, const Table& table, const PredictOptions& options,
    const Mediation& mediation, const std::function<void(std::size_t, std::span<double>)>& take,
    std::size_t response = 0);

}  // namespace cenote
