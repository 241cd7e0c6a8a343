#pragma once

#include "analysis/evaluation/learner.h"

namespace cenote {

/// A model that is bound to the sweep's table.
struct SweptModel {
  std::string name;
  BoundModel bound;
};

/// The table has the rows that all of them can read.
std::vector<SweptModel> bind_each(const std::vector<Learner>& learners, const Table& table);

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
  std::vector<std::string> remarks;  // about its models

  /// "partial_pooling, scale=2".
  std::string name_of(const Variant& variant) const;
  /// The remarks, and each variant's warnings with its name.
  std::vector<std::string> notes() const;
};

/// Fits each model under each combination of the values. A model is compiled once for all of them.
class PriorSweeper {
 public:
  /// A prior far from the data may never converge, so the draws do not grow until it does.
  static FitOptions defaults() { return {.chains = 2, .draws = 1500, .seed = 1}; }

  PriorSweeper(std::vector<SweptModel> models, const std::map<std::string, Vector>& values,
               const FitOptions& options);

  /// The threads run fits side by side, and the progress counts fits.
  Sweep run() const;

  /// The variants, not yet fitted.
  const Sweep& plan() const { return plan_; }
  Sweep::Fitted perform(std::size_t variant, FitOptions options) const;

 private:
  std::vector<SweptModel> models_;

  FitOptions options_;

  Sweep plan_;
};

}  // namespace cenote
