#include "analysis/criticism/prior_sweep.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "workflow/fitting/many_fits.h"

namespace cenote {
namespace {

bool has_constant(const SweptModel& swept, const std::string& name) {
  return swept.bound.constants().contains(name);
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
    const auto has_it = [&](const SweptModel& each) {
      return each.bound.model().find(name) != nullptr;
    };
    return !has_it(swept) && std::ranges::any_of(all, has_it);
  });
  if (options.keep.empty()) {
    options.keep = asked_for;
  }
  return options;
}

}  // namespace

std::vector<SweptModel> bind_each(const std::vector<Learner>& learners, const Table& table) {
  std::vector<SweptModel> models;
  models.reserve(learners.size());
  for (const Learner& it : learners) {
    models.push_back(
        {it.name, {it.model, bind_table(it.model, table, it.binding), table, it.constants}});
  }
  return models;
}

std::string Sweep::name_of(const Variant& variant) const {
  std::string name = models[variant.model];
  for (const auto& [constant, value] : variant.varied) {
    name += fmt::format(", {}={}", constant, value);
  }
  return name;
}

std::vector<std::string> Sweep::notes() const {
  std::vector<std::string> lines = remarks;
  for (const Variant& variant : variants) {
    for (const std::string& warning : variant.fitted.warnings) {
      lines.push_back(fmt::format("{} ({})", warning, printable(name_of(variant))));
    }
  }
  return lines;
}

PriorSweeper::PriorSweeper(std::vector<SweptModel> models,
                           const std::map<std::string, Vector>& values, const FitOptions& options)
    : models_(std::move(models)), options_(options) {
  options.validate();
  for (const auto& entry : values) {
    if (entry.second.empty()) {
      throw UserError(fmt::format("{}: {} has no values; give it at least one", option::vary.name(),
                                  quote(entry.first)));
    }
    for (const double value : entry.second) {
      option::vary.require(value);
    }
    if (std::ranges::none_of(
            models_, [&](const SweptModel& swept) { return has_constant(swept, entry.first); })) {
      throw UserError(
          fmt::format("{}: no model has a const {}; bring one in, as in {}", option::vary.name(),
                      quote(entry.first),
                      option::prior.with_all({fmt::format("const {} = 1", entry.first),
                                              fmt::format("mu ~ normal(0, {})", entry.first)})));
    }
  }
  for (const SweptModel& swept : models_) {
    for (ConstantValues& varied : combinations(swept, values)) {
      plan_.variants.push_back({plan_.models.size(), std::move(varied)});
    }
    plan_.models.push_back(swept.name);
    note_if_approximate(swept.bound.model(), options, quote(swept.name), plan_.remarks);
    swept.bound.compiled(keeping_own(options, swept, models_));  // a fault shows before any fit
  }
}

Sweep::Fitted PriorSweeper::perform(std::size_t variant, FitOptions options) const {
  const Sweep::Variant& planned = plan_.variants.at(variant);
  const SweptModel& swept = models_[planned.model];
  options.constants = planned.varied;

  try {
    const Summary summary = sample_posterior(swept.bound, keeping_own(options, swept, models_),
                                             std::filesystem::temp_directory_path())
                                .result.summary;
    Sweep::Fitted fitted{{}, summary.warnings()};
    for (const DrawSummary& it : summary.elements) {
      fitted.elements.push_back(
          {summary.element_name(fitted.elements.size()), it.mean, it.sd, it.q05, it.q95, it.rhat});
    }
    return fitted;
  } catch (const UserError& error) {
    throw error.with_advice("That is under " + printable(plan_.name_of(planned)) + ".");
  }
}

Sweep PriorSweeper::run() const {
  Sweep sweep = plan_;
  run_side_by_side(sweep.variants.size(), options_, [&](std::size_t i, const FitOptions& own) {
    sweep.variants[i].fitted = perform(i, own);
  });
  return sweep;
}

}  // namespace cenote
