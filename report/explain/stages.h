#pragma once

#include "workflow/fit.h"

namespace cenote {

/// What the compiler makes of a model on its way to machine code.
enum class Stage { Rewrites, Ir, Gradient, Llvm, Assembly };

std::string print_stage(Stage stage, const Model& model, const ModelData& data,
                        const FitOptions& options);

}  // namespace cenote
