#pragma once

#include <string>
#include <vector>

#include "compiler/check/model.h"
#include "compiler/constants.h"

namespace cenote {

/// The models that are built into Cenote, by name.
const std::vector<SourceFile>& standard_models();

/// The source of a standard model, or else of the file at that path.
SourceFile find_model(const std::string& name_or_path);

/// Parses and checks a model. Each of `overrides` is a statement that replaces one of its own.
Model load_model(const SourceFile& source, const std::vector<std::string>& overrides = {});

/// Finds and loads it. If its file is not UTF-8, a note of that is among its warnings.
Model open_model(const std::string& name_or_path, const std::vector<std::string>& overrides = {});

/// The value of each `const`: as written, unless `changes` has another.
ConstantValues constants_of(const Model& model, const ConstantValues& changes = {});

/// Throws if the model reads a table and none is named, or the other way round.
void require_table_as_declared(const Model& model, const std::string& name,
                               const std::vector<std::string>& tables);

}  // namespace cenote
