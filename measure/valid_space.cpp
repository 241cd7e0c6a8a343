#include "measure/valid_space.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"

namespace cenote::tuning {
namespace {

constexpr std::size_t most_settings = 1000;
constexpr std::size_t most_enumerated = 100'000;

double combinations_of(const Space& space, std::size_t first, std::size_t end) {
  double count = 1;
  for (std::size_t i = first; i < end; ++i) {
    count *= static_cast<double>(space.variables[i].choices().size());
  }
  return count;
}

/// In order, with every other variable at its first choice.
std::vector<Configuration> each_combination(const Space& space, std::size_t first,
                                            std::size_t end) {
  std::vector<Configuration> all(static_cast<std::size_t>(combinations_of(space, first, end)),
                                 Configuration(space.variables.size()));
  for (std::size_t number = 0; number < all.size(); ++number) {
    for (std::size_t i = end, rest = number; i-- > first;) {
      all[number][i] = rest % space.variables[i].choices().size();
      rest /= space.variables[i].choices().size();
    }
  }
  return all;
}

std::vector<Cluster> clusters_of(const Space& space) {
  std::vector<Cluster> clusters;
  for (std::size_t i = 0; i < space.requirements.size(); ++i) {
    Cluster merged{space.requirements[i].operands_read(), {i}};
    const auto is_apart = [read = merged.variables](const Cluster& other) {
      return std::ranges::find_first_of(other.variables, read) == other.variables.end();
    };
    const auto touched = std::ranges::stable_partition(clusters, is_apart);
    for (const Cluster& other : touched) {
      std::ranges::copy(other.variables, std::back_inserter(merged.variables));
      std::ranges::copy(other.requirements, std::back_inserter(merged.requirements));
    }
    clusters.erase(touched.begin(), touched.end());
    std::ranges::sort(merged.requirements);
    std::ranges::sort(merged.variables);
    merged.variables.erase(std::ranges::unique(merged.variables).begin(), merged.variables.end());
    clusters.push_back(std::move(merged));
  }
  return clusters;
}

/// A number mostly moves a little, and at every scale.
std::uint32_t another_choice(const Variable& variable, std::uint32_t choice, Rng& rng) {
  const std::size_t count = variable.choices().size();
  if (variable.type() == Operand::Type::Number) {
    const double reach = 0.5 * std::exp(-3 * rng.uniform());
    const std::uint32_t moved =
        variable.choice_at(variable.place_of(choice) + reach * rng.normal());
    if (moved != choice) {
      return moved;
    }
  }
  return count == 1 ? 0 : (choice + 1 + rng.below(count - 1)) % count;
}

double distance_between(const Space& space, const Configuration& a, const Configuration& b) {
  double distance = 0;
  for (std::size_t i = space.settings; i < a.size(); ++i) {
    const Variable& variable = space.variables[i];
    if (a[i] != b[i]) {
      distance += variable.type() == Operand::Type::Number
                      ? 0.5 + std::abs(variable.place_of(a[i]) - variable.place_of(b[i]))
                      : 1;
    }
  }
  return distance;
}

}  // namespace

ValidSpace::ValidSpace(const Space& space) : space_(space) {
  if (combinations_of(space, 0, space.settings) > most_settings) {
    throw UserError(fmt::format("{}: the settings may have {} combinations",
                                printable(space.origin), most_settings));
  }
  for (Cluster& cluster : clusters_of(space)) {
    tied_.push_back({std::move(cluster)});
  }
  const std::vector<Configuration> settings = each_combination(space, 0, space.settings);
  if (!space.listed.empty() ||
      combinations_of(space, 0, space.variables.size()) <= most_enumerated) {
    enumerate(settings);
  } else {
    Rng rng(0, Rng::Purpose::Configurations);
    for (const Configuration& setting : settings) {
      if (std::optional<Configuration> valid = draw_in(setting, rng)) {
        settings_.push_back(std::move(*valid));
      }
    }
  }
  if (settings_.empty()) {
    refuse_as_empty();
  }
}

void ValidSpace::enumerate(const std::vector<Configuration>& settings) {
  std::vector<Configuration> options =
      space_.listed.empty() ? each_combination(space_, space_.settings, space_.variables.size())
                            : space_.listed;
  std::ranges::sort(options);
  for (const Configuration& setting : settings) {
    std::vector<Configuration> valid;
    for (const Configuration& option : options) {
      if (Configuration one = space_.in_setting_of(setting, option);
          space_.meets_requirements(one)) {
        valid.push_back(std::move(one));
      }
    }
    if (!valid.empty()) {
      settings_.push_back(valid[0]);
      all_.push_back(std::move(valid));
    }
  }
}

void ValidSpace::refuse_as_empty() const {
  for (const Tied& tied : tied_) {
    std::vector<std::string> texts;
    for (const std::size_t position : ClusterSolver(space_, tied.cluster).conflict()) {
      texts.push_back(printable(space_.requirements[position].text()));
    }
    if (!texts.empty()) {
      throw UserError(fmt::format(
          "{}: no configuration is valid, since {}:\n  {}", printable(space_.origin),
          texts.size() == 1 ? "this never holds" : "these cannot all hold", join(texts, "\n  ")));
    }
  }
  throw UserError(printable(space_.origin) +
                  ": none of the listed configurations meets the requirements");
}

bool ValidSpace::contains(const Configuration& configuration) const {
  return all_.empty() ? space_.meets_requirements(configuration)
                      : std::ranges::any_of(all_, [&](const std::vector<Configuration>& valid) {
                          return std::ranges::binary_search(valid, configuration);
                        });
}

bool ValidSpace::meets(const Cluster& cluster, const std::vector<Value>& values) const {
  return std::ranges::all_of(cluster.requirements, [&](std::size_t position) {
    return space_.requirements[position].holds(values);
  });
}

bool ValidSpace::draw_by_chance(const Cluster& cluster, Configuration& configuration,
                                Rng& rng) const {
  constexpr int most_tries = 20'000;
  std::vector<Value> values = space_.values(configuration);
  for (int tries = 0; tries < most_tries; ++tries) {
    if (meets(cluster, values)) {
      return true;
    }
    for (const std::size_t i : cluster.variables) {
      if (i >= space_.settings) {
        configuration[i] = space_.variables[i].choice_at(rng.uniform());
        values[i] = space_.variables[i].value(configuration[i]);
      }
    }
  }
  return false;
}

std::optional<Configuration> ValidSpace::draw_in(Configuration configuration, Rng& rng) {
  for (std::size_t i = space_.settings; i < configuration.size(); ++i) {
    configuration[i] = space_.variables[i].choice_at(rng.uniform());
  }
  for (auto& [cluster, solver] : tied_) {
    if (!solver && !draw_by_chance(cluster, configuration, rng)) {
      solver = std::make_shared<ClusterSolver>(space_, cluster);
    }
    if (solver && !solver->repair(configuration, rng)) {
      return std::nullopt;
    }
  }
  return configuration;
}

Configuration ValidSpace::draw(std::size_t setting, Rng& rng) {
  if (all_.empty()) {
    return draw_in(settings_[setting], rng).value_or(settings_[setting]);
  }
  // By rejection, so that a log scale keeps its weights; a sparse list ends it early.
  constexpr int most_tries = 100;
  for (int tries = 0; space_.listed.empty() && tries < most_tries; ++tries) {
    Configuration drawn = settings_[setting];
    for (std::size_t i = space_.settings; i < drawn.size(); ++i) {
      drawn[i] = space_.variables[i].choice_at(rng.uniform());
    }
    if (std::ranges::binary_search(all_[setting], drawn)) {
      return drawn;
    }
  }
  return all_[setting][rng.below(all_[setting].size())];
}

/// One option changes, and perhaps more. Where that breaks a requirement, another of its options
/// may make up for it.
std::optional<Configuration> ValidSpace::step_from(Configuration configuration, Rng& rng) const {
  constexpr int most_tries = 20;
  const auto change = [&](Configuration& it, std::size_t i) {
    it[i] = i < space_.settings ? it[i] : another_choice(space_.variables[i], it[i], rng);
  };
  for (bool goes_on = true; goes_on; goes_on = rng.uniform() < 0.5) {
    change(configuration, space_.settings + rng.below(configuration.size() - space_.settings));
  }
  std::vector<Value> values = space_.values(configuration);
  for (const Condition& requirement : space_.requirements) {
    const Configuration broken = configuration;
    for (int tries = 0; tries < most_tries && !requirement.holds(values); ++tries) {
      const std::vector<std::size_t> read = requirement.operands_read();
      configuration = broken;
      change(configuration, read[rng.below(read.size())]);
      values = space_.values(configuration);
    }
  }
  return space_.meets_requirements(configuration) ? std::optional(configuration) : std::nullopt;
}

std::vector<Configuration> ValidSpace::nearest_listed(const Configuration& centre,
                                                      std::size_t count, Rng& rng) const {
  std::vector<std::pair<double, const Configuration*>> others;
  for (std::size_t setting = 0; setting < settings_.size(); ++setting) {
    if (space_.in_setting_of(settings_[setting], centre) == centre) {
      for (const Configuration& other : all_[setting]) {
        others.emplace_back(distance_between(space_, centre, other) + rng.uniform(), &other);
      }
    }
  }
  std::ranges::sort(others);
  std::vector<Configuration> nearest(std::min(count, others.size()));
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    nearest[i] = *others[i].second;
  }
  return nearest;
}

std::vector<Configuration> ValidSpace::near(const Configuration& centre, std::size_t count,
                                            Rng& rng) const {
  if (!space_.listed.empty()) {
    return nearest_listed(centre, count, rng);
  }
  std::vector<Configuration> others;
  for (std::size_t tries = 0; tries < 2 * count && others.size() < count; ++tries) {
    if (std::optional<Configuration> other = step_from(centre, rng)) {
      others.push_back(std::move(*other));
    }
  }
  return others;
}

}  // namespace cenote::tuning
