#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/inference.h"
#include "compiler/ir/program.h"

/// Each pass leaves the posterior exactly as written. pipeline.cpp lists them in order.
namespace cenote::passes {

/// The names of the rewrites, as `--no-rewrite` takes them.
namespace rewrite {
inline constexpr const char* log_scale = "log-scale";
inline constexpr const char* marginalise = "marginalise";
inline constexpr const char* marginalise_shared = "marginalise-shared";
inline constexpr const char* dense = "dense";
inline constexpr const char* sparse = "sparse";
inline constexpr const char* sweep = "sweep";
inline constexpr const char* steps = "steps";
inline constexpr const char* stand_in = "stand-in";
inline constexpr const char* shrink = "shrink";
inline constexpr const char* fold = "fold";
inline constexpr const char* absorb = "absorb";
inline constexpr const char* merge = "merge";
inline constexpr const char* pack = "pack";
inline constexpr const char* noncentre = "noncentre";
inline constexpr const char* propose = "propose";
inline constexpr const char* shorten = "shorten";
inline constexpr const char* jump = "jump";
/// NUTS cannot do without this one, so it cannot be turned off.
inline constexpr const char* sum_out = "sum-out";
}  // namespace rewrite

std::vector<std::string> rewrite_names();

/// Replaces each lognormal parameter whose location or scale is a parameter by the exponential of a
/// normal one, which the later passes know.
ir::Program take_logarithms(ir::Program program);

/// Has the places of a walk's sparse steps drawn with its levels integrated out, in a sweep that
/// takes all Gaussian effects. If it fires, no cycle is left.
ir::Program sweep_steps(ir::Program program, const std::set<std::string>& disabled);

/// Integrates out Gaussian effects that `marginalise` could take only in part: nested, crossed or
/// correlated ones, and those that several likelihoods read. Large crossed ones are swept instead.
ir::Program marginalise_jointly(ir::Program program, const std::set<std::string>& disabled);

/// Under a likelihood that is not Gaussian, samples Gaussian effects in coordinates that would be
/// standard normal if it were its stand-in. With a process among them, their factor may be dense.
ir::Program add_stand_ins(ir::Program program, bool may_be_dense);

/// Replaces each joint prior by variates that are drawn element by element, as its distribution
/// declares: correlated effects by a chain of conditional normals, `lkj` by partial correlations
/// `dirichlet` by gamma variates, and a process by standard normal ones. If there is one, the
/// result has a new graph with the same axes. A distribution of labels gets an argument for each.
ir::Program split_joint_priors(ir::Program program);

/// Has the effects of many columns drawn one column at a time, with the scales that are local to
/// each. It takes one likelihood at most.
ir::Program sweep_columns(ir::Program program, const std::set<std::string>& disabled);

/// Integrates out the Gaussian effects of each Gaussian linear likelihood, where that is cheap
/// enough, and has them drawn back when the parameters are recovered.
ir::Program marginalise(ir::Program program, const std::set<std::string>& disabled);

/// Replaces the rows of each Gaussian linear likelihood by sufficient statistics.
ir::Program fold_rows(ir::Program program);

/// Samples an intercept plus the mean of the terms beside it. The data fix that sum, so without
/// this each effect's mean forms a ridge with the intercept, which non-centring would bend.
ir::Program absorb_means(ir::Program program);

/// Computes each other likelihood once for rows that are alike.
ir::Program merge_rows(ir::Program program);

/// Computes sums over many binary columns from their bits.
ir::Program pack_bits(ir::Program program);
ir::Exprs with_bits_packed(const ir::Exprs& roots, ir::Axis row);

/// Gives each location-scale parameter a degree of centring that warm-up can change.
ir::Program noncentre(ir::Program program);

struct Constrained {
  ir::Expr value;
  ir::Expr log_jacobian;
};

/// The map from unconstrained space to a prior's support.
Constrained onto_support(const ir::Random& prior, ir::Expr free);

/// Replaces each parameter by a map from unconstrained space, and its `~` by terms with the
/// Jacobian. Returns the program and the new arguments.
std::pair<ir::Program, ir::Exprs> constrain(ir::Program program);

/// Moves work from after a gather to before it: once a level, not once a row.
ir::Expr hoist_gathers(ir::Expr root);

/// The prior of one part of the position, before `constrain`.
struct SampledPrior {
  ir::Random statement;
  ir::Interval support;
};

/// One block's turn in a sweep: NUTS moves some parts of the position with the block integrated
/// out, and then the block is drawn.
struct Turn {
  ir::Exprs moved;
  ir::Expr log_density;  // but for what does not depend on those
  ir::Exprs gradient;
};

/// One for each block of a constrained program, whose density is the sum of `terms`. Those begin
/// with the program's own.
std::vector<Turn> turns_of_sweep(const ir::Program& program, const ir::Exprs& position,
                                 const ir::Exprs& terms);

/// The turn of NUTS after a sweep over columns. It moves all other parts of the position, and the
/// swept ones follow.
struct Carry {
  /// Arguments of the stage `Sweep`, as math::columns::Grip describes them.
  struct Grip {
    ir::Expr is_strong;
    ir::Expr information;
  };

  ir::Exprs moved;
  ir::Expr log_density;
  ir::Exprs gradient;
  // For each part of the whole position.
  ir::Exprs held;  // an argument with its value when the turn began
  ir::Exprs position;
  /// By block: of its shared and of its local effects, unless those are all held.
  std::vector<std::array<std::optional<Grip>, 2>> grips;
};

/// Of a constrained program, whose density is the sum of `terms`. Those begin with its own.
Carry carry_of(const ir::Program& program, const ir::Exprs& position, const ir::Exprs& terms);

/// A program ready for code generation.
struct Lowered {
  ir::Program program;
  ir::Exprs position;
  ir::Expr log_density;
  ir::Exprs gradient;
  // For the search for modes.
  std::vector<SampledPrior> priors;
  // Either of these replaces NUTS on the whole position.
  std::vector<Turn> turns;
  std::optional<Carry> carry;

  /// Whether effects stay in the position, to be drawn by sweeps.
  bool is_swept() const { return !turns.empty() || carry; }
  std::size_t first_coordinate_of(ir::Expr part) const;
};

/// Only for variational inference may the result be an approximation, as ir::Shortcuts says.
Lowered run_pipeline(ir::Program program, std::set<std::string> disabled,
                     Inference method = Inference::Nuts);

}  // namespace cenote::passes
