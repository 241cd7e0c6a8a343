#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compiler/ir/program.h"

namespace cenote::passes {

/// The new parameters given which a statement is normal: a mixing variate for each heavy tail, and
/// the label of a mixture of two. They have flat priors, and their density is a term, so that no
/// later rewrite changes them.
class Variates {
 public:
  /// Whether a statement is normal given some, and not without.
  static bool are_needed_by(const ir::Random& statement);

  /// Adds them to the program.
  Variates(ir::Program& program, ir::Random statement);

  const ir::Random& written() const { return written_; }
  /// The statement given them.
  ir::Random normal() const;
  ir::Expr location() const;
  /// 1 where a mixture's first part holds, and else 0; or nothing.
  ir::Expr label() const { return label_; }
  ir::ExprSet parameters() const;
  /// The sd as a product, if no factor reads both the variates and other parameters.
  struct Stretched {
    ir::Expr scale;
    ir::Expr stretch;  // by the variates
  };
  std::optional<Stretched> stretched() const;
  /// The positions of the mixing variates' densities among the program's terms.
  const std::vector<std::size_t>& terms() const { return terms_; }
  /// Whether the tails' weight is a parameter.
  bool has_sampled_tails() const;

  /// A mixing variate that may take the place of the present one, by Carlin and Chib's method. It
  /// is from the prior or else much wider, so that an outlier can come or go in one move.
  struct Alternative {
    ir::Expr variable;  // the present one's
    ir::Expr change;
    ir::Expr sd;
    ir::Expr log_odds;
  };
  /// Where there is no label.
  Alternative draw_alternative(double share_of_wide) const;

  /// Adds to a block a draw of them all, given the value.
  void add_draws(ir::SweptBlock& block) const;

  /// What a label chooses between.
  struct Choice {
    std::array<ir::Expr, 2> variances;
    ir::Expr log_odds;
  };
  /// Adds to a block a draw of the mixing variates alone. The part that is not in use may get a
  /// wide one, which the odds make up for, so that a very large value can come to use it.
  Choice add_draws_for_choice(ir::SweptBlock& block) const;

 private:
  struct Part {
    ir::Random law;
    ir::Expr log_variate;  // nothing if it is normal

    ir::Distribution::Mixing mixing() const { return law.distribution->mixing(law.arguments); }
    ir::Expr scale() const { return law.argument(ir::Role::Scale); }
    ir::Expr sd(ir::Expr at) const;
    ir::Expr log_prior(ir::Expr at) const;
    ir::Expr draw(ir::Expr is_in_use, double share_of_wide) const;
    ir::Expr log_prior_over_proposal(ir::Expr at, double share_of_wide) const;
  };

  ir::Expr log_odds() const;

  ir::Random written_;
  std::vector<Part> parts_;
  ir::Expr label_;
  std::vector<std::size_t> terms_;
};

}  // namespace cenote::passes
