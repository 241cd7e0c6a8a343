#pragma once

#include "workflow/model_data.h"

/// A column is on where it is above its least value. The product of two that are never on together
/// is a sum of the two and a constant, so a term for it would only blur their own effects.
namespace cenote {

/// The positions of the pairs that are never on together, where that is no accident: they are
/// labels of one text column, or of a group of which exactly one is on, or chance would hardly keep
/// them, or a group that they are in, apart in so many rows.
std::vector<std::pair<std::size_t, std::size_t>> never_on_together(
    const ModelData& data, const std::vector<const ColumnData*>& columns);

/// Such pairs of a derived block's source get no term, unless the model names it.
ColumnPairs learn_exclusive_pairs(const Model& model, const ModelData& data, const Symbol& block);

/// A line for each block that has such pairs.
std::vector<std::string> describe_exclusive_pairs(const ModelData& data);

/// A warning for each such pair that is on together in some of `rows`, matched from `table`.
std::vector<std::string> find_broken_exclusions(const Symbol& block, const ModelData& training,
                                                const ModelData& rows, const Table& table);

}  // namespace cenote
