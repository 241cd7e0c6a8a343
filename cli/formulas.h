#pragma once

#include <span>

#include "cli/inputs.h"

/// A formula where a command takes a model.
namespace cenote::cli {

/// Whether any of these models is a formula. A family without one is a UserError.
bool has_formula(const Arguments& arguments, std::span<const std::string> models);

/// The model of the arguments' formula, with the table that it was written for.
ModelInput read_formula(const Arguments& arguments, ModelFormula::Purpose purpose);

/// Of a standard model's name, a path or a formula.
Model model_named(const std::string& word, const Arguments& arguments, const Table& table);

}  // namespace cenote::cli
