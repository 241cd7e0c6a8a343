#include <algorithm>

#include <fmt/format.h>

#include "compiler/compiled_model.h"
#include "compiler/lower.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/bound_model.h"

namespace cenote {
namespace {

void keep_only(ir::Program& program, const std::vector<std::string>& keep) {
  if (keep.empty()) {
    return;
  }
  std::vector<std::string> known(program.saved.size());
  std::ranges::transform(program.saved, known.begin(), &ir::Quantity::name);
  for (const std::string& name : keep) {
    if (std::ranges::find(known, name) == known.end()) {
      throw UserError(fmt::format("{}: the model saves no {}; it saves {}", option::keep.name(),
                                  quote(name), quote_all(known)));
    }
  }
  std::erase_if(program.saved, [&](const ir::Quantity& quantity) {
    return std::ranges::find(keep, quantity.name) == keep.end();
  });
}

void require_proper_priors(const ir::Program& program) {
  for (const ir::Random& prior : program.priors) {
    if (!prior.distribution->is_proper() ||
        !std::ranges::all_of(prior.distribution->sides, &ir::Distribution::is_proper)) {
      throw UserError(prior.span, "with no data, a flat prior gives nothing to sample; give " +
                                      quote(prior.name) + " a proper one");
    }
  }
}

}  // namespace

std::shared_ptr<const CompiledModel> compile(const Model& model, const ModelData& data,
                                             const FitOptions& options) {
  Model sampled = model;
  if (options.is_prior_only) {
    sampled.likelihoods.clear();
  }
  ir::Program program = lower(sampled, to_dataset(model, data));
  if (program.likelihoods.empty()) {
    require_proper_priors(program);
  }
  keep_only(program, options.keep);
  return std::make_shared<const CompiledModel>(passes::run_pipeline(
      std::move(program), rewrites_named(options.disabled_rewrites), options.method_for(model)));
}

}  // namespace cenote
