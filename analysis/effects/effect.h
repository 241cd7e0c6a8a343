#pragma once

#include "analysis/effects/effect_choice.h"
#include "analysis/effects/influence_draws.h"
#include "analysis/effects/option_change.h"
#include "compiler/ir/program.h"

namespace cenote {

/// What the options of a fit do to its first response. An influence is the change in the prediction
/// as an option goes from its least to its greatest value, averaged over the rows. It is read off a
/// coefficient where that alone reads the option, and is computed row by row where more does.
class Effect {
 public:
  /// `name` is a variable over a block, or empty.
  Effect(const Posterior& fit, const std::string& name);

  /// Of the variable over a block; without one, of the response.
  std::string name() const;
  const std::vector<OptionChange>& options() const { return options_; }
  /// Whether each option has a term of its own, so that no two interact.
  bool is_additive() const;
  /// Whether it is a change of the expected value, and not a coefficient or log odds.
  bool is_of_expected_value() const;
  /// That of the settings, or empty.
  std::string factor() const;
  /// None if the effect is the same for all.
  std::vector<std::string> settings() const;

  /// Returns notes for the user.
  std::vector<std::string> for_each_option(InfluenceRequest request,
                                           const VisitInfluence& visit) const;

  /// "%", "log odds" or the response's column; its own name if it is shown as it is.
  std::string unit() const;
  /// Why it may not be the whole influence.
  std::vector<std::string> notes() const;

  /// Whether the response depends on columns outside the block, which are not among the options.
  bool leaves_columns_out() const { return !left_out_.empty(); }
  /// With those as options too.
  Effect with_all_columns() const;

 private:
  Effect(const Posterior& fit, const ir::Program& outline, const std::string& name);

  bool has_coefficients() const;
  void take_one_term();
  void take_options(const ir::Program& outline);
  void fall_back_on_coefficients(const ir::Program& outline);
  void visit_coefficients(const InfluenceRequest& request, const Vector& unseen,
                          const VisitInfluence& visit) const;

  const Posterior& fit_;
  EffectChoice choice_;
  std::optional<ir::Link> link_;  // nothing if it is shown as it is
  std::vector<OptionChange> options_;
  std::vector<bool> is_coefficient_;  // for each option, whether that is all of its influence
  std::vector<OptionChange> left_out_;
  std::vector<std::string> notes_;
};

}  // namespace cenote
