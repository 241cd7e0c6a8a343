#pragma once

#include <array>
#include <optional>

#include "compiler/ir/program.h"

namespace cenote::passes {

/// A prior as a normal one, given a new parameter that mixes over its variance if it needs one.
struct ScaleMixture {
  ir::Expr scale;  // nothing if the prior is flat
  std::optional<ir::Random> mixing;
};

bool is_scale_mixture(const ir::Random& prior);
ir::Expr location_of(const ir::Random& prior);
ScaleMixture as_scale_mixture(const ir::Random& prior);

/// The two parts of a mixture, if both are proper scale mixtures.
std::optional<std::array<ir::Random, 2>> scale_mixtures_in(const ir::Random& prior);
/// The same, if they also have one location.
std::optional<std::array<ir::Random, 2>> spike_and_slab_of(const ir::Random& prior);

}  // namespace cenote::passes
