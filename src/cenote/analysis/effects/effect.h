#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "cenote/analysis/effects/coefficient.h"

namespace cenote {

/// Whether the model has an Effect; or one that differs by setting.
bool has_effect(const Model& model, bool by_setting);

/// A parameter or definition of a fit that holds the coefficients of a block: one for each option,
/// or for each option in each setting.
class Effect {
 public:
  /// Without a name, the one that the model leaves no doubt about.
  Effect(const Posterior& fit, const std::string& name);

  const std::string& name() const { return symbol_.name(); }
  const std::vector<std::string>& options() const { return options_; }
  /// None if the effect is the same for all.
  const std::vector<std::string>& settings() const { return settings_; }

  /// Calls `visit` with each option's draws in each setting, or its only ones, on several threads.
  using Visit = std::function<void(std::size_t option, const std::vector<Vector>& draws)>;
  void for_each_option(std::size_t threads, const Visit& visit) const;

  /// Option by option, for each draw of the fit one draw for a setting that it has not seen.
  /// Throws NoPopulation if the model does not pool the settings.
  Vector in_unseen_setting(std::uint64_t seed, std::size_t threads) const;

  /// What a coefficient does to the response as its option goes from its least to its greatest
  /// value. An unseen setting is given the median scale of the others.
  struct Conversion {
    double factor;
    bool is_percent;

    double operator()(double coefficient) const {
      return is_percent ? 100 * std::expm1(factor * coefficient) : factor * coefficient;
    }
  };
  Conversion conversion(std::size_t option, std::optional<std::size_t> setting) const;

  /// "%", "log odds" or the response's column; its own name if it is no plain coefficient.
  std::string unit() const;
  /// Why it may not be the whole influence.
  std::vector<std::string> notes() const;

 private:
  std::size_t level_for(const Transform& step, std::optional<std::size_t> setting) const;
  double range_of(std::size_t option, std::optional<std::size_t> setting) const;
  const ast::Statement& likelihood() const { return fit_.record().model.likelihoods[0]; }
  const ColumnData& response() const;

  const Posterior& fit_;
  const Symbol& symbol_;
  const Symbol* block_ = nullptr;
  std::string factor_;
  std::optional<Coefficient> coefficient_;
  std::vector<std::string> options_;
  std::vector<std::string> settings_;
};

}  // namespace cenote
