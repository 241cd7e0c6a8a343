#pragma once

#include <array>
#include <functional>

#include "math/random.h"
#include "math/vectors.h"
#include "support/density.h"

/// A normal that approximates a density: that with the least KL(normal || density).
namespace cenote::variational {

struct Normal {
  Vector mean;
  /// Standard normal variates are multiplied by `mixing`, unless that is empty, and then by these.
  Vector scale;
  Vector mixing;  // a square matrix

  void place(std::span<const double> variates, std::span<double> position) const;
};

struct Fitted {
  Normal normal;
  bool has_settled = false;  // else the steps ran out first
};

/// Called now and then, on any thread, with the share that is done. It may throw.
using OnStep = std::function<void(double)>;

/// Independent coordinates, by L-BFGS on the evidence lower bound at a fixed set of draws
/// (Giordano, Ingram and Broderick, 2024). It takes some thousands of gradients, and suits any
/// scale.
Fitted fit_at_fixed_draws(Density& density, Normal start, Rng& rng, const OnStep& on_step);

/// Adds correlations to such a normal, by natural gradients (Lin, Schmidt and Khan, 2020). Each
/// step takes several gradients for each dimension.
Fitted fit_correlations(Density& density, const Fitted& start, Rng& rng, const OnStep& on_step);

/// Independent coordinates, by Adam, in under two hundred gradients unless it has not settled by
/// then. The start's scales must be roughly the prior's. Each step asks both copies of the density.
Fitted fit_by_stochastic_steps(const std::array<Density*, 2>& densities, const Normal& start,
                               Rng& rng, std::size_t threads, const OnStep& on_step);

}  // namespace cenote::variational
