#pragma once

#include "workflow/binding/needs.h"
#include "workflow/model_data.h"

namespace cenote {

/// A table to predict for, matched by name and label to the data of a fit. Its unseen levels
/// follow the training levels.
class NewRows {
 public:
  NewRows(const Model& model, const ModelData& training, const Table& table)
      : NewRows(model, training, table, Needs(model)) {}
  NewRows(const Model& model, const ModelData& training, const Table& table, Needs needed);

  /// Some of the rows, after `training_rows()` rows of the training table.
  ModelData slice(std::size_t first, std::size_t count) const;

  /// All of them if the model reduces over `row`, else none.
  std::size_t training_rows() const { return needed_.reduces_over_rows() ? leading().rows : 0; }
  /// Then it is only these.
  void lead_with(const std::vector<std::size_t>& rows);

  bool has_unseen_levels(const std::string& factor) const;
  /// "file, line 3: the setting 'x' is not in the fit", for the first unseen level.
  std::string describe_unseen(const std::string& factor) const;

  /// A line for each factor whose unseen levels matter, so that a misspelt label does not pass;
  /// and for rows that are unlike the fit's.
  std::vector<std::string> notes() const;

 private:
  const ModelData& leading() const { return leading_ ? *leading_ : training_; }
  void add_known_indicators();
  bool is_given(const std::string& factor) const;
  std::vector<std::string> describe_extrapolations() const;
  void read_factor(const Symbol& factor);
  Levels later_last(const Symbol& factor, const Levels& found,
                    const std::unordered_map<std::string, std::int32_t>& seen);
  bool is_held(const Symbol& symbol) const;
  Numbers any_numbers(const std::string& column) const;
  void read_nesting(const Symbol& factor);
  Indices derive_from_nested(const std::string& factor) const;
  void read_column(const Symbol& symbol, ColumnData& column) const;
  void read_level_values(const Symbol& symbol, ColumnData& column) const;
  void require_transformable(const Symbol& symbol, const ColumnData& column) const;
  void require_column(const std::string& column) const;

  const Model& model_;
  const ModelData& training_;
  const Table& given_;
  Table table_;  // with the indicators
  Needs needed_;
  ModelData data_;
  std::optional<ModelData> leading_;
  std::vector<std::string> doubts_of_order_;
};

}  // namespace cenote
