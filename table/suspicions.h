#pragma once

#include "table/table.h"

/// Warnings of what can be read, but is likely not what was meant.
namespace cenote {

/// Of labels that are nearly the same or may be gaps, and of a last row that may be a total.
std::vector<std::string> suspect_labels(const Table& table, const std::string& column,
                                        const Levels& levels);

/// Of a block's column whose numbers may be labels, as the versions 1.1 and 1.10 are.
std::vector<std::string> suspect_numbers(const Table& table, const std::string& name);

/// Of those of these columns, which a block took unasked, that look like identifiers or outcomes.
std::vector<std::string> suspect_options(const Table& table,
                                         const std::vector<std::string>& columns);

/// A note of a factor's label such as NA or null, which some programs write for a missing one.
std::vector<std::string> suspect_na(const Table& table, const std::string& name,
                                    const std::vector<std::string>& labels);

/// Of a block's column of text whose labels may be missing values or amounts.
std::vector<std::string> suspect_text(const Table& table, const std::string& name,
                                      const std::vector<std::string>& labels);

/// Of a column of bare numbers, if another seems to give them different units.
std::vector<std::string> suspect_units(const Table& table, const std::string& name,
                                       bool is_response);

/// Of a benchmark file's rows that are alike in all of `used`, but are runs of different results.
std::vector<std::string> suspect_programs(const Table& table, const std::vector<std::string>& used);

}  // namespace cenote
