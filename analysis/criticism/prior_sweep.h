#pragma once

#include "workflow/fit.h"

namespace cenote {

/// A model that is bound to the sweep's table.
struct SweptModel {
  std::string name;
  Model model;
  ModelData data;
  ConstantValues constants;
};

struct Sweep {
  struct Element {
    std::string name;
    double mean;
    double sd;
    double q05;
    double q95;
    double rhat;
  };

  struct Fitted {
    std::vector<Element> elements;
    std::vector<std::string> warnings;
  };

  struct Variant {
    std::size_t model;
    ConstantValues varied;  // those of the sweep that the model has
    Fitted fitted;
  };

  std::vector<std::string> models;
  std::vector<Variant> variants;

  /// "partial_pooling, scale=2".
  std::string name_of(const Variant& variant) const;
  /// Each variant's warnings, with its name.
  std::vector<std::string> notes() const;
};

/// Fits each model under each combination of the values. A model is compiled once for all of them.
class PriorSweeper {
 public:
  /// A prior far from the data may never converge, so the draws do not grow until it does.
  static FitOptions defaults() { return {.chains = 2, .draws = 1500, .seed = 1}; }

  /// The table must outlive it.
  PriorSweeper(std::vector<SweptModel> models, const std::map<std::string, Vector>& values,
               const Table& table, const FitOptions& options);

  /// The threads run fits side by side, and the progress counts fits.
  Sweep run() const;

  /// The variants, not yet fitted.
  const Sweep& plan() const { return plan_; }
  Sweep::Fitted perform(std::size_t variant, FitOptions options) const;

 private:
  std::vector<SweptModel> models_;
  const Table& table_;
  FitOptions options_;
  std::vector<std::shared_ptr<const CompiledModel>> compiled_;
  Sweep plan_;
};

}  // namespace cenote
