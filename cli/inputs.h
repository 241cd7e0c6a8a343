#pragma once

#include <map>

#include "cli/commands.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/formula.h"

/// From flags as they were typed to what the library takes.
namespace cenote::cli {

/// "a=1,b=2" and "c=3" as a map. A piece without '=' belongs to the value before it, so a column
/// may have a comma in its name.
std::map<std::string, std::string> assignments(const std::string& flag,
                                               const std::vector<std::string>& texts,
                                               std::string_view example);

ConstantValues changed_constants(const Arguments& arguments);

BindOptions bind_options(const Arguments& arguments, const Table& table);

/// A formula needs the table to become a model, and the standard input can be read only once.
struct ModelInput {
  Model model;
  std::optional<Table> table;  // if it has been read
};

// Each prints its warnings.
ModelInput read_model(const Arguments& arguments,
                      ModelFormula::Purpose purpose = ModelFormula::Purpose::Fit);
FitFile open_fit(const std::string& path);
BoundModel bind_to_fit(const Arguments& arguments, const ModelInput& input);
BoundModel read_design(const Arguments& arguments);  // the model and its table, to simulate from

/// Whether there is a flag that only a model can take, and not a fit.
bool changes_model(const Arguments& arguments);

/// The names in lists with commas. A column's own name is never a list.
std::vector<std::string> column_names(const std::vector<std::string>& lists, const Table& table);

struct NamedOutput {
  std::string_view flag;
  std::string path;  // empty if it is not asked for
};

/// Throws if two of them are one file.
void require_distinct_outputs(const std::vector<NamedOutput>& files);

}  // namespace cenote::cli
