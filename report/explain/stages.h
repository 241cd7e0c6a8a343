#pragma once

#include "workflow/bound_model.h"

namespace cenote {

/// What the compiler makes of a model on its way to machine code.
enum class Stage { Rewrites, Ir, Gradient, Llvm, Assembly };

std::string print_stage(Stage stage, const BoundModel& bound, const FitOptions& options);

/// The form "latex", "svg", "dot" or "ast", which need no data. Nothing for any other name.
std::optional<std::string> print_source_form(std::string_view form, const Model& model);

}  // namespace cenote
