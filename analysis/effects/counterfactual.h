#pragma once

#include "workflow/predict/first_response.h"

namespace cenote {

/// Rewrites a model's expressions for rows in which some of the table's columns have other values.
/// A sum over a block becomes the old sum and a correction, so its cost is that of the columns that
/// change, and not of the block.
class Counterfactuals {
 public:
  explicit Counterfactuals(const RowModel& rows);

  /// The values are in original units. This must outlive the result.
  FirstResponse::Change where(const std::map<std::string, double>& cells) const;

 private:
  /// Some columns of a block, or a plain column, after the transforms.
  using NewColumns = std::map<std::size_t, Vector>;

  Vector transformed(const ColumnData& column, double value) const;
  NewColumns derive(const Symbol& block, const NewColumns& of_source) const;

  const RowModel& rows_;
  /// For each column of the table, the symbols that hold it, and where.
  std::multimap<std::string, std::pair<std::string, std::size_t>> places_;
  std::map<std::string, ir::Expr> leaves_;  // of the symbols that the first response depends on
  std::map<std::string, Numbers> sources_;  // of derived blocks
};

}  // namespace cenote
