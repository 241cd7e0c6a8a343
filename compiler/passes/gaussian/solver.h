#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "compiler/passes/gaussian/latent_gaussian.h"
#include "compiler/passes/gaussian/regression_form.h"

/// A solver is one way of integrating Gaussian effects out. It is a function that looks at a
/// LatentGaussian and answers with what it can do and what that costs, or with why it declines.
namespace cenote::passes {

/// How many times the operations of sampling the effects a gradient may cost. Integrating them out
/// saves more steps than that, and a solver does more operations a second than other code.
inline constexpr double largest_cost_ratio = 40;

/// What one sampled coordinate costs in its prior and in the sampler, as multiplications.
inline constexpr double operations_a_coordinate = 50;

struct Offer {
  ir::Exprs effects;  // that it integrates out; it may leave some of the latent ones to NUTS
  double cost;        // multiplications in one gradient, roughly
  std::vector<ir::RewriteNote> notes;  // beside the one that names the effects
  /// Replaces the likelihoods and the effects' priors by their marginal density, and has the
  /// effects drawn back wherever they are saved.
  std::function<ir::Program(ir::Program)> apply;
};

struct Refusal {
  std::string reason;  // it follows the response's name
};

using Answer = std::variant<Offer, Refusal>;

/// Applies it, with its notes.
ir::Program accept(ir::Program program, const Offer& offer);

/// `disabled` has the names of the rewrites that are turned off.
using Solver = Answer(const ir::Program& program, const LatentGaussian& latent,
                      const std::set<std::string>& disabled);

/// math/regression.h: one likelihood, the effects of one factor's levels, and effects that all
/// rows share.
Solver solve_by_groups;
/// That form for as many of the effects as have its shape; nothing if none has.
std::optional<RegressionForm> deepest_form(const ir::Program& program, LatentGaussian latent);
/// Whether all the effects have that shape.
bool is_grouped_regression(const LatentGaussian& latent);

/// The two solvers below leave that shape, and effects without levels, to `solve_by_groups`.
std::optional<Refusal> refuse_if_simple(const LatentGaussian& latent);

/// math/sparse: any effects in any likelihoods, as long as their Cholesky factor has little fill.
Solver solve_sparsely;

/// Crossed effects, a block at a time. It integrates none out for good, so its offer names none.
Solver solve_by_sweeps;

}  // namespace cenote::passes
