#pragma once

#include <functional>
#include <vector>

#include "compiler/ir/program.h"
#include "compiler/passes/gaussian/gaussian_likelihood.h"
#include "compiler/passes/linear_form.h"

namespace cenote::passes {

/// A likelihood whose mean is linear in the effects.
struct LinearLikelihood {
  std::size_t position;         // among the program's likelihoods
  GaussianLikelihood gaussian;  // its own form, or a stand-in
  /// They add up to the mean. A term with a deviation reads an effect, and any other is an offset.
  std::vector<LinearTerm> terms;
};

/// Effects that are jointly Gaussian given all other parameters, so that integrating them out is
/// valid. Whether that is also cheap is for a solver to say (solver.h).
///
/// Each effect is its location plus a deviation. A location that depends on parameters is expanded
/// into the terms, so the deviations of different effects are independent, and each one's prior
/// gives its block of the precision. A known location stays with its prior.
struct LatentGaussian {
  std::vector<ir::Random> effects;
  std::vector<LinearLikelihood> likelihoods;

  ir::Exprs values() const;  // of the effects
  const ir::Random& prior_of(ir::Expr effect) const;
  std::vector<const LinearTerm*> terms_with(ir::Expr effect) const;
  /// Whether the scale of some effect is sampled, in its prior or as a multiplier.
  bool has_funnel() const;
  /// Whether rows differ in the effects that they read, as by the levels of a factor or the inputs
  /// of a process.
  bool has_levels() const;
  bool has_process() const;
};

/// The largest set of effects that the density reads only in the means of these Gaussian
/// likelihoods and in one another's locations, and there only linearly. It may be empty.
LatentGaussian find_latent_gaussian(const ir::Program& program,
                                    std::vector<LinearLikelihood> likelihoods);

/// The same, but a process goes before an effect that multiplies it.
LatentGaussian find_latent_processes(const ir::Program& program,
                                     std::vector<LinearLikelihood> likelihoods);

/// The same for the first of these likelihoods, and those that share effects with it, directly or
/// through others.
LatentGaussian connected_to_first(const ir::Program& program,
                                  std::vector<LinearLikelihood> likelihoods);

/// Takes its likelihoods out of the program.
void remove_likelihoods(ir::Program& program, const LatentGaussian& latent);

/// What is left if the effects that `is_sampled` picks are sampled instead. Those in their
/// locations must then be sampled too.
LatentGaussian without(const ir::Program& program, LatentGaussian latent,
                       const std::function<bool(ir::Expr effect)>& is_sampled);

}  // namespace cenote::passes
