#include "analysis/decisions/candidates.h"

#include <algorithm>

namespace cenote {

std::vector<std::string> predictor_columns(const FitRecord& record) {
  std::vector<std::string> names;
  names.reserve(record.data.factors.size());
  for (const auto& [name, factor] : record.data.factors) {
    if (!factor.column.empty()) {
      names.push_back(factor.column);
    }
  }
  for (const auto& [name, columns] : record.data.columns) {
    if (record.model.is_response(name) && record.model.imputation_of(name) == nullptr) {
      continue;
    }
    for (const ColumnData& column : columns) {
      if (record.data.source_of(column.column) == column.column) {
        names.push_back(column.column);
      }
    }
  }
  for (const auto& [column, labels] : record.data.text_columns) {
    names.push_back(column);
  }
  return names;
}

const std::vector<std::string>* labels_in(const FitRecord& record, const std::string& column) {
  for (const auto& [name, factor] : record.data.factors) {
    if (factor.column == column && !column.empty()) {
      return &factor.levels.labels;
    }
  }
  const auto text = record.data.text_columns.find(column);
  return text == record.data.text_columns.end() ? nullptr : &text->second;
}

Table in_every_level(const FitRecord& record, Table table, const std::string& column) {
  const std::vector<std::string>* labels = labels_in(record, column);
  if (table.has(column) || labels == nullptr) {
    return table;
  }
  std::vector<Assignment> levels;
  for (const std::string& label : *labels) {
    levels.push_back({{column, label}});
  }
  return under_each(table, levels);
}

Partition alike_rows(const FitRecord& record, const Table& table,
                     const std::vector<std::string>& more) {
  std::vector<std::string> columns = predictor_columns(record);
  for (const DroppedColumn& dropped : record.data.dropped) {
    columns.push_back(dropped.column);
  }
  for (const auto& [column, labels] : record.data.text_columns) {
    std::ranges::copy(record.data.indicators_of(column), std::back_inserter(columns));
  }
  std::erase_if(columns, [&](const std::string& name) { return !table.has(name); });
  std::ranges::remove_copy(more, std::back_inserter(columns), std::string());
  return partition_by(table, columns);
}

Table distinct_candidates(const FitRecord& record, const Table& table,
                          const std::vector<std::string>& more) {
  const Indices firsts = alike_rows(record, table, more).first_row;
  return select_rows(table, {firsts.begin(), firsts.end()});
}

Levels groups_by(const Table& table, const std::string& by) {
  return by.empty() ? Levels{{""}, Indices(table.rows())} : table.levels(by);
}

Mediation mediation_of_candidates(const FitRecord& record) {
  return {responses_behind_first(record.model)};
}

void add_new_notes(std::vector<std::string>& notes, const std::vector<std::string>& more) {
  for (const std::string& note : more) {
    if (std::ranges::count(notes, note) == 0) {
      notes.push_back(note);
    }
  }
}

std::vector<std::string> for_each_row(
    const Posterior& fit, const Table& table, const PredictOptions& options,
    const Mediation& mediation, const std::function<void(std::size_t, std::span<double>)>& take,
    std::size_t response) {
  require_numeric_response(fit.record().model);
  const auto take_each = [&](const PredictedRows& rows) {
    for (std::size_t i = 0; rows.response == response && i < rows.count; ++i) {
      take(rows.first + i, rows.draws(i));
    }
  };
  return mediation.responses.empty() ? predict_draws(fit, table, options, take_each)
                                     : predict_mediated(fit, table, options, mediation, take_each);
}

}  // namespace cenote
