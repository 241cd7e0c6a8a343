#pragma once

#include <map>
#include <set>

#include "cenote/cli/commands.h"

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

/// Throws if writing `output` would destroy one of the `inputs`.
void refuse_to_replace(const std::string& flag, const std::string& output,
                       const std::vector<std::string>& inputs);

}  // namespace cenote::cli
