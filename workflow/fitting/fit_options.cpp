#include "workflow/fit_options.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/check/model.h"
#include "compiler/passes/passes.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {

void FitOptions::validate() const {
  option::chains.require(chains);
  option::draws.require(draws);
  option::warmup.require(sampler.warmup);
  option::max_depth.require(sampler.max_depth);
  option::target_accept.require(sampler.target_acceptance);
  option::threads.require(threads);
  option::checkpoint_every.require(checkpoint_interval);
  rewrites_named(disabled_rewrites);
  if (stores_log_likelihood && !keep.empty()) {
    throw UserError(
        fmt::format("{} needs a likelihood and every parameter, so it cannot go with {}",
                    option::log_likelihood.name(), option::keep.name()));
  }
}

Inference FitOptions::method_for(const Model& model) const {
  return method.value_or(is_prior_only ? Inference::Nuts : model.method);
}

std::vector<std::string> all_rewrite_names() { return passes::rewrite_names(); }

std::set<std::string> rewrites_named(const std::set<std::string>& names) {
  const std::vector<std::string> known = all_rewrite_names();
  for (const std::string& name : names) {
    if (name != "all" && std::ranges::count(known, name) == 0) {
      throw UserError(fmt::format("{}: there is no rewrite {}; choose from all, {}",
                                  option::no_rewrite.name(), quote(name), join(known, ", ")));
    }
  }
  return names.contains("all") ? std::set<std::string>(known.begin(), known.end()) : names;
}

}  // namespace cenote
