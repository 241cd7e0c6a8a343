#include "analysis/fourier/survey.h"

#include <fmt/format.h>

#include "support/error.h"
#include "support/options.h"

namespace cenote::fourier {

Survey::Survey(const System& system, std::uint64_t seed, std::size_t budget)
    : system_(system), budget_(budget), rng_(seed, Rng::Purpose::Configurations) {}

Configuration Survey::draw() {
  if (!system_.valid.empty()) {
    return system_.valid[rng_.below(system_.valid.size())];
  }
  Configuration configuration(system_.options.size(), '0');
  for (char& option : configuration) {
    option = rng_.below(2) == 1 ? '1' : '0';
  }
  return configuration;
}

std::optional<double> Survey::measure(const Configuration& configuration) {
  if (const auto known = tried_.find(configuration); known != tried_.end()) {
    return known->second;
  }
  const std::optional<double> value = system_.measure(configuration);
  if (value && system_.range) {
    require_within(*system_.range, *value,
                   [&] { return describe(configuration, system_.options); });
  }
  tried_.emplace(configuration, value);
  if (value) {
    measured_.push_back({configuration, *value});
  }
  constexpr std::size_t most_failures_at_first = 20;
  if (measured_.empty() &&
      (is_exhausted() || failures() == std::min(budget_, most_failures_at_first))) {
    throw UserError(
        fmt::format("every run so far has failed; mend the command or name the configurations that "
                    "work with {}, then add {}",
                    option::valid.with("FILE"), option::retry_failed.name()));
  }
  return value;
}

Measurement Survey::sample() {
  for (;;) {
    const Configuration configuration = draw();
    if (const std::optional<double> value = measure(configuration)) {
      return {configuration, *value};
    }
  }
}

void Survey::measure_until(std::size_t count) {
  while (measured_.size() < count && tried_.size() < budget_ && !is_exhausted()) {
    measure(draw());
  }
}

void Survey::measure_all() {
  for (const Configuration& configuration : system_.valid) {
    measure(configuration);
  }
  for (std::size_t index = 0; !is_exhausted(); ++index) {
    Configuration configuration(system_.options.size(), '0');
    for (std::size_t i = 0; i < configuration.size(); ++i) {
      configuration[i] = ((index >> i) & 1U) == 1 ? '1' : '0';
    }
    measure(configuration);
  }
}

Range Survey::range() const { return system_.range ? *system_.range : range_of(measured_); }

}  // namespace cenote::fourier
