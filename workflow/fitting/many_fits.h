#pragma once

#include "workflow/fit_options.h"

namespace cenote {

/// Runs `task` for 0 to `count` - 1 on the options' threads, and reports progress in tasks. Each
/// gets the options for a fit on one thread, which can still be interrupted.
void run_side_by_side(std::size_t count, const FitOptions& options,
                      const std::function<void(std::size_t, FitOptions)>& task);

/// Adds a note about the model of this name, if its fits are by variational inference.
void note_if_approximate(const Model& model, const FitOptions& options, const std::string& name,
                         std::vector<std::string>& notes);

}  // namespace cenote
