#include "compiler/passes/gaussian/scale_mixture.h"

#include "compiler/ir/build.h"

namespace cenote::passes {

bool is_scale_mixture(const ir::Random& prior) { return prior.distribution->is_scale_mixture; }

ir::Expr location_of(const ir::Random& prior) {
  const ir::Expr location = prior.argument(ir::Role::Location);
  return location ? location : literal(prior.value, 0);
}

ScaleMixture as_scale_mixture(const ir::Random& prior) {
  const ir::Expr scale = prior.argument(ir::Role::Scale);
  if (prior.distribution->mixing == nullptr) {
    return {scale};
  }
  const std::string name = prior.name + " mixing";
  const ir::Expr variate = scale->graph->argument(name, prior.axes, ir::Sign::Positive);
  const ir::Distribution::Mixing mixing = prior.distribution->mixing(prior.arguments);
  return {scale * exp(mixing.power * log(variate)),
          ir::Random{name, prior.span, prior.axes, variate, mixing.distribution, mixing.arguments}};
}

std::optional<std::array<ir::Random, 2>> scale_mixtures_in(const ir::Random& prior) {
  const std::vector<const ir::Distribution*>& parts = prior.distribution->parts;
  if (parts.size() != 2 ||
      prior.arguments.size() != 1 + parts[0]->arguments.size() + parts[1]->arguments.size()) {
    return std::nullopt;
  }
  std::array components{prior, prior};
  auto next = prior.arguments.begin() + 1;
  for (std::size_t i = 0; i < 2; ++i) {
    if (!parts[i]->is_scale_mixture || !parts[i]->is_proper()) {
      return std::nullopt;
    }
    components[i].name += i == 0 ? "'s first" : "'s second";
    components[i].distribution = parts[i];
    components[i].arguments.assign(next, next + std::ssize(parts[i]->arguments));
    next += std::ssize(parts[i]->arguments);
  }
  return components;
}

std::optional<std::array<ir::Random, 2>> spike_and_slab_of(const ir::Random& prior) {
  const auto parts = scale_mixtures_in(prior);
  return parts && location_of((*parts)[0]) == location_of((*parts)[1]) ? parts : std::nullopt;
}

}  // namespace cenote::passes
