#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "cli/commands.h"
#include "workflow/fit_file/fit_file.h"

/// From flags as they were typed to what the library takes.
namespace cenote::cli {

/// "a=1,b=2" and "c=3" as a map. A piece without '=' belongs to the value before it, so a column
/// may have a comma in its name.
std::map<std::string, std::string> assignments(const std::string& flag,
                                               const std::vector<std::string>& texts,
                                               std::string_view example);

ConstantValues changed_constants(const Arguments& arguments);
std::set<std::string> disabled_rewrites(const Arguments& arguments);
BindOptions bind_options(const Arguments& arguments, const Table& table);

// Each prints its warnings.
Model read_model(const Arguments& arguments);
FitFile open_fit(const std::string& path);
ModelData read_data(const Arguments& arguments, const Model& model, const Table& table);

/// Whether there is a flag that only a model can take, and not a fit.
bool changes_model(const Arguments& arguments);

/// Each model takes the flags' names that it has. One that none has stays with all, to be refused.
template <typename Values>
Values those_for(const Model& model, const std::vector<Model>& all, Values values) {
  std::erase_if(values, [&](const auto& entry) {
    const auto has_it = [&](const Model& each) { return each.find(entry.first) != nullptr; };
    return !has_it(model) && std::ranges::any_of(all, has_it);
  });
  return values;
}

/// The names in lists with commas. A column's own name is never a list.
std::vector<std::string> column_names(const std::vector<std::string>& lists, const Table& table);

}  // namespace cenote::cli
