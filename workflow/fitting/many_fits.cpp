#include "workflow/fitting/many_fits.h"

#include <atomic>

#include "support/parallel.h"

namespace cenote {

void run_side_by_side(std::size_t count, const FitOptions& options,
                      const std::function<void(std::size_t, FitOptions)>& task) {
  std::atomic<std::size_t> done = 0;
  FitOptions own = options;
  own.threads = 1;
  own.on_progress = [&](const Progress&) {
    if (options.on_progress) {
      options.on_progress({done, count});
    }
  };
  parallel_for(count, options.threads.value_or(available_threads()), [&](std::size_t i) {
    task(i, own);
    ++done;
    own.on_progress({});
  });
}

void note_if_approximate(const Model& model, const FitOptions& options, const std::string& name,
                         std::vector<std::string>& notes) {
  if (options.method_for(model) == Inference::Variational) {
    notes.push_back("note: the fits of " + name + " are approximate, by variational inference");
  }
}

}  // namespace cenote
