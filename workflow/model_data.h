#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/check/model.h"
#include "compiler/dataset.h"
#include "support/labelled.h"
#include "table/indicators.h"
#include "table/redundancy.h"
#include "table/transform.h"
#include "workflow/binding/columns.h"

namespace cenote {

struct FactorData {
  std::string column;  // empty for a combination
  Levels levels;
  std::vector<Indices> parent_levels;  // for each parent, its level of each of ours
};

struct ColumnData {
  std::string column;
  Numbers values;  // in original units; one a row, or one a level
  std::vector<Transform> transforms;
};

struct DroppedColumn {
  std::string block;
  std::string column;
  Redundancy reason;
  std::vector<Transform> transforms;  // those that came before
  /// After them it was this, plus these columns of the block times their weights.
  double intercept = 0;
  std::map<std::string, double> weights;
};

/// By their names, each pair in the order of its block.
using ColumnPairs = std::set<std::pair<std::string, std::string>>;

/// What a model reads of a table, and what its transforms learned. A fit stores it whole.
struct ModelData {
  std::size_t rows = 0;
  std::map<std::string, FactorData> factors;
  std::map<std::string, std::vector<ColumnData>> columns;  // one for `data`, several for a block
  std::map<std::string, std::vector<double>> centres;  // for each derived block; see learn_centres
  TextColumns text_columns;  // whose indicators are among a block's columns
  std::vector<DroppedColumn> dropped;
  std::vector<std::string> warnings;
  /// For each derived block that has any, the pairs of its source that get no term.
  std::map<std::string, ColumnPairs> exclusive_pairs;
  /// "seconds" or "bytes", for each column whose cells had units.
  std::map<std::string, std::string> units;
  /// By text column and label, each indicator whose usual name another column has.
  std::map<std::string, std::map<std::string, std::string>> renamed_indicators;
  /// Whether release 0.1.0 read the table.
  bool is_of_first_release = false;
  /// For each ordered factor, what gave its last level its place. A later level follows that.
  std::map<std::string, std::string> last_keys;

  /// A text column's indicators, one for each label but the first.
  std::vector<std::string> indicators_of(const std::string& text_column) const;
  /// The column of a user's table: for an indicator, its text column.
  std::string source_of(const std::string& column) const;
};

/// Reads the model's columns, checks them, and learns the transforms.
ModelData bind_table(const Model& model, const Table& table, const BindOptions& options = {});

/// Binds a table that may lack the responses. Their transforms then neither shift nor scale.
ModelData bind_design(const Model& model, const Table& table, const BindOptions& options);

/// Finds the level of a combined factor for each row, from its parents' levels. Combinations that
/// it lacks become new levels, in order.
void combine_levels(ModelData& data, const Symbol& factor);

/// Gives each level of a combined factor, from `first` on, a label that no other has.
void label_combined_levels(ModelData& data, const Symbol& factor, std::size_t first = 0);

/// For each value of a column over `dimension`, its level of `factor`; all 0 if that is empty.
Indices levels_along(const Model& model, const ModelData& data, const std::string& dimension,
                     const std::string& factor);

/// A column or a block that the table has, row by row, after its transforms.
Numbers transformed_values(const Model& model, const ModelData& data, const Symbol& symbol);

/// Applies the transforms, and derives blocks.
Dataset to_dataset(const Model& model, const ModelData& data);

/// Those in which an optional column has no value; of each cell, the first.
std::vector<std::size_t> missing_rows(const ModelData& data, const Symbol& column);

/// A factor that is a response is also a column, of its labels' codes.
Numbers codes_of_rows(const Levels& levels);

/// Of a factor, or of a parameter whose values are labels; none for any other variable.
std::vector<std::string> labels_taken_by(const Model& model, const ModelData& data,
                                         const std::string& variable);

/// The table with some valid value in each of the responses' columns that it lacks. `columns` has
/// one for each likelihood, or an empty name to pass it over. `training` may be null.
Table with_stand_in_responses(const Model& model, const ModelData* training, const Table& table,
                              const std::vector<std::string>& columns);

/// With the labels of its dimensions. Rows are labelled from 1.
LabelledShape shape_of(const Model& model, const ModelData& data, const Symbol& symbol);

}  // namespace cenote
