#include "analysis/tuning/goal.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"

namespace cenote::tuning {
namespace {

std::size_t position_in(const std::vector<std::string>& names, const std::string& name,
                        const UserOption& asked_by, std::string_view kind) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw UserError(fmt::format("{}: the space has no {} {}; it has {}", asked_by.name(), kind,
                                quote(name), names.empty() ? "none" : quote_all(names)));
  }
  return found - names.begin();
}

}  // namespace

Objective the_objective(const std::vector<Objective>& objectives) {
  if (objectives.size() != 1) {
    throw UserError(fmt::format("name one outcome, in {} or in {}; {} limits the others",
                                option::minimize.name(), option::maximize.name(),
                                option::subject_to.name()));
  }
  return objectives[0];
}

CheckedGoal::CheckedGoal(const Goal& goal, const ValidSpace& valid)
    : objective(position_in(valid.space().outcome_names(), goal.objective.outcome,
                            goal.objective.minimises ? option::minimize : option::maximize,
                            "outcome")),
      sign(goal.objective.minimises ? 1 : -1),
      read{objective} {
  const Space& space = valid.space();
  std::vector<Operand> operands = space.operands();
  for (const Outcome& outcome : space.outcomes) {
    operands.push_back({outcome.name});
  }
  for (const std::string& text : goal.subject_to) {
    conditions.emplace_back(text, operands, option::subject_to.name());
    for (const std::size_t operand : conditions.back().operands_read()) {
      const std::size_t outcome = operand - space.variables.size();
      if (operand >= space.variables.size() && std::ranges::count(read, outcome) == 0) {
        read.push_back(outcome);
      }
    }
  }
  if (!goal.by.empty()) {
    std::vector<std::string> settings = space.names();
    settings.resize(space.settings);
    by = position_in(settings, goal.by, option::by, "setting");
  }
  std::map<std::uint32_t, std::vector<std::size_t>> by_label;
  for (std::size_t setting = 0; setting < valid.settings().size(); ++setting) {
    by_label[by ? valid.settings()[setting][*by] : 0].push_back(setting);
  }
  for (auto& [label, settings] : by_label) {
    groups.push_back(std::move(settings));
  }
}

bool CheckedGoal::is_met(const Space& space, const Configuration& configuration,
                         std::span<const double> outcomes) const {
  std::vector<Value> operands = space.values(configuration);
  operands.resize(operands.size() + outcomes.size());
  return is_met(operands, outcomes);
}

bool CheckedGoal::is_met(std::vector<Value>& operands, std::span<const double> outcomes) const {
  std::ranges::transform(outcomes, operands.end() - std::ssize(outcomes),
                         [](double number) { return Value{number}; });
  return std::ranges::all_of(conditions, [&](const Condition& it) { return it.holds(operands); });
}

}  // namespace cenote::tuning
