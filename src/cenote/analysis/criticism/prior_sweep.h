#pragma once

#include "cenote/workflow/fit.h"

namespace cenote {

/// A model that is bound to the sweep's table.
struct SweptModel {
  std::string name;
  Model model;
  ModelData data;
  ConstantValues constants;
};

struct Sweep {
  struct Variant {
    std::size_t model;
    ConstantValues varied;  // those of the sweep that the model has
    Summary summary;
  };

  std::vector<std::string> models;
  std::vector<Variant> variants;
  std::vector<std::string> notes;

  /// "partial_pooling, scale=2".
  std::string name_of(const Variant& variant) const;
};

/// Fits each model under each combination of the values. A model is compiled once for all of them.
/// The threads run fits side by side, and the progress counts fits.
Sweep sweep_priors(const std::vector<SweptModel>& models,
                   const std::map<std::string, Vector>& values, const Table& table,
                   const FitOptions& options);

}  // namespace cenote
