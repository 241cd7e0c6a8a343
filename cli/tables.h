#pragma once

#include "cli/commands.h"

/// The tables that a command's flags name. Each function prints what reading them had to assume.
namespace cenote::cli {

/// Stacked and joined, with their missing cells still in them.
Table read_tables(const Arguments& arguments, const std::vector<std::string>& paths);

/// Prints the table's notes, and returns it without them.
Table announced(const Arguments& arguments, Table table);

/// The one that the model reads; without columns if it reads none.
Table table_of_model(const Arguments& arguments, const Model& model);

/// With no missing cells, if the flags say so.
Table table_to_predict(const Arguments& arguments, const FitRecord& record);

/// Throws unless there is either a table or a space.
void require_one_source_of_candidates(const Arguments& arguments, const std::string& space_file);

/// Of words that are models and then tables, how many are models: all up to the first that is named
/// as a table is, and all but the last at most.
std::size_t count_models(const std::vector<std::string>& words);

/// Every file that the model's and the tables' flags name.
std::vector<std::string> input_files(const Arguments& arguments,
                                     std::vector<std::string> more = {});

}  // namespace cenote::cli
