#include "cenote/analysis/criticism/prior_sweep.h"

#include <algorithm>

#include <fmt/format.h>

#include "cenote/support/text.h"
#include "cenote/workflow/many_fits.h"
#include "cenote/workflow/models.h"

namespace cenote {
namespace {

bool has_constant(const SweptModel& swept, const std::string& name) {
  return constants_of(swept.model).contains(name);
}

std::vector<ConstantValues> combinations(const SweptModel& swept,
                                         const std::map<std::string, Vector>& values) {
  std::vector<ConstantValues> all(1);
  for (const auto& [name, choices] : values) {
    if (!has_constant(swept, name)) {
      continue;
    }
    std::vector<ConstantValues> finer;
    for (const ConstantValues& earlier : all) {
      for (const double choice : choices) {
        finer.emplace_back(earlier)[name] = choice;
      }
    }
    all = std::move(finer);
  }
  return all;
}

/// Each model keeps those of the names that it has. One that none has stays, to be refused.
FitOptions keeping_own(FitOptions options, const SweptModel& swept,
                       const std::vector<SweptModel>& all) {
  const std::vector<std::string> asked_for = options.keep;
  std::erase_if(options.keep, [&](const std::string& name) {
    const auto has_it = [&](const SweptModel& each) { return each.model.find(name) != nullptr; };
    return !has_it(swept) && std::ranges::any_of(all, has_it);
  });
  if (options.keep.empty()) {
    options.keep = asked_for;
  }
  return options;
}

}  // namespace

std::string Sweep::name_of(const Variant& variant) const {
  std::string name = models[variant.model];
  for (const auto& [constant, value] : variant.varied) {
    name += fmt::format(", {}={}", constant, value);
  }
  return name;
}

Sweep sweep_priors(const std::vector<SweptModel>& models,
                   const std::map<std::string, Vector>& values, const Table& table,
                   const FitOptions& options) {
  for (const auto& entry : values) {
    if (std::ranges::none_of(
            models, [&](const SweptModel& swept) { return has_constant(swept, entry.first); })) {
      throw UserError(
          fmt::format("--vary: no model has a const {0}; bring one in, as in --prior 'const {1} = "
                      "1' --prior 'mu ~ normal(0, {1})'",
                      quote(entry.first), printable(entry.first)));
    }
  }
  Sweep sweep;
  std::vector<std::shared_ptr<const CompiledModel>> compiled;
  for (const SweptModel& swept : models) {
    for (ConstantValues& varied : combinations(swept, values)) {
      sweep.variants.push_back({compiled.size(), std::move(varied)});
    }
    sweep.models.push_back(swept.name);
    compiled.push_back(compile(swept.model, swept.data, keeping_own(options, swept, models)));
  }
  run_side_by_side(sweep.variants.size(), options, [&](std::size_t i, FitOptions own) {
    Sweep::Variant& variant = sweep.variants[i];
    const SweptModel& swept = models[variant.model];
    own.constants = variant.varied;
    own.constants.insert(swept.constants.begin(), swept.constants.end());
    try {
      variant.summary = sample_posterior(compiled[variant.model], swept.model, swept.data, table,
                                         own, std::filesystem::temp_directory_path())
                            .result.summary;
    } catch (const UserError& error) {
      throw error.with_advice("That is under " + printable(sweep.name_of(variant)) + ".");
    }
  });
  for (const Sweep::Variant& variant : sweep.variants) {
    for (const std::string& warning : variant.summary.warnings()) {
      sweep.notes.push_back(fmt::format("{} ({})", warning, printable(sweep.name_of(variant))));
    }
  }
  return sweep;
}

}  // namespace cenote
