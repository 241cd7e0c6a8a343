#pragma once

#include <string>
#include <vector>

#include "workflow/binding/columns.h"

namespace cenote {

/// A regression in lme4's notation. It becomes a model once a table says which columns are text,
/// and what scale the priors should have.
struct ModelFormula {
  /// A table to simulate from need not have the response.
  enum class Purpose { Fit, Simulate };

  std::string text;
  std::string family = "gaussian";

  /// Throws at any fault that shows without a table.
  void validate() const;

  /// The model's `source` is the program as a person would write it, with `overrides` in place.
  /// Fit it with the same table and binding.
  Model to_model(const Table& table, const BindOptions& binding = {},
                 const std::vector<std::string>& overrides = {},
                 Purpose purpose = Purpose::Fit) const;
};

std::vector<std::string> family_names();

/// Whether a word that stands for a model is a formula, and not a name or a path.
bool is_formula_not_path(const std::string& word);

/// Whether a text that stands for a model is a formula, and not Pool, as `a ~ normal(0, 1)` is.
bool is_formula_not_pool(const std::string& text);

}  // namespace cenote
