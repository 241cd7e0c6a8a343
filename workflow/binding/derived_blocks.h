#pragma once

#include "workflow/model_data.h"

namespace cenote {

/// A block of products, as in `columns z[pair] = pairs(x)`. Each of its columns
/// is a product of some of the source's: centred for `pairs`, and as signs for `parities`. None
/// holds one of the data's exclusive pairs.
class DerivedBlock {
 public:
  /// A term that names no column, or a block too large, is a UserError.
  DerivedBlock(const Symbol& block, const ModelData& data);

  std::size_t width() const { return terms_.size(); }
  /// For each of its columns, the numbers of those of the source that it is the product of.
  const std::vector<std::vector<std::size_t>>& terms() const { return terms_; }
  std::vector<std::string> labels() const;

  /// `source` is the source's values, row by row, after its transforms.
  Numbers values(const Numbers& source) const;

 private:
  void add_all_of_degree(std::size_t degree);
  void add_named(const ast::Name& label);
  bool has_exclusive_pair(const std::vector<std::size_t>& term) const;
  void require_room() const;

  const Symbol& block_;
  const ModelData& data_;
  const std::vector<ColumnData>& source_;
  std::vector<std::vector<std::size_t>> terms_;
};

/// Of any derived block: these, or those of bases.h.
std::vector<std::string> derived_labels(const Symbol& block, const ModelData& data);
Numbers derived_values(const Symbol& block, const ModelData& data, const Numbers& source);

/// For `pairs`, the mean of each column of the source after its transforms; else none.
std::vector<double> learn_centres(const Model& model, const ModelData& data, const Symbol& block);

/// For `parities`, throws unless the source is 0 or 1 in each of the table's rows.
void require_binary_source(const Model& model, const ModelData& data, const Symbol& block,
                           const Table& table);

}  // namespace cenote
