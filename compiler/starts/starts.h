#pragma once

#include "compiler/starts/noise.h"

namespace cenote {

/// A place from which to look for a mode.
struct SearchStart {
  Vector position;
  /// With the noise held small the rest must first fit the data, whatever their priors say.
  bool holds_noise = false;
};

enum class StartKind {
  NearOrigin,
  LittleNoise,  // the same, with the noise below the response's spread
  Prior,
  Responses,     // little noise, and parameters at values of the response
  LeastSquares,  // the location fitted to the response, and the noise to what is left
};

/// `density` is only read.
SearchStart search_start(ModelDensity& density, const Noise& noise, StartKind kind, Rng& rng);

}  // namespace cenote
