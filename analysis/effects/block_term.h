#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "analysis/effects/coefficient.h"

namespace cenote {

/// The block whose dimension a variable has; null if there is none.
const Symbol* block_along(const Model& model, const Symbol& symbol);
/// Its first factor; empty if it has none.
std::string factor_along(const Model& model, const Symbol& symbol);

/// A parameter or definition of a fit that holds the coefficients of a block: one for each option,
/// or for each option in each setting.
class BlockTerm {
 public:
  BlockTerm(const Posterior& fit, const Symbol& symbol, std::optional<Coefficient> coefficient);

  const std::string& name() const { return symbol_.name(); }
  const Symbol& block() const { return *block_; }
  const std::string& factor() const { return factor_; }
  /// Nothing if it does not plainly multiply the block.
  const std::optional<Coefficient>& coefficient() const { return coefficient_; }
  const std::vector<std::string>& options() const { return options_; }
  /// None if it is the same for all.
  const std::vector<std::string>& settings() const { return settings_; }

  /// Calls `visit` with each option's draws in each setting, or its only ones, on several threads.
  using Visit = std::function<void(std::size_t option, std::vector<Vector>& draws)>;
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

 private:
  Vector read_by_setting(std::size_t first, std::size_t count) const;
  std::size_t level_for(const Transform& step, std::optional<std::size_t> setting) const;
  double range_of(std::size_t option, std::optional<std::size_t> setting) const;

  const Posterior& fit_;
  const Symbol& symbol_;
  const Symbol* block_ = nullptr;
  std::string factor_;
  std::optional<Coefficient> coefficient_;
  std::vector<std::string> options_;
  std::vector<std::string> settings_;
};

}  // namespace cenote
