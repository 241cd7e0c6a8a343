#pragma once

#include <string>
#include <string_view>

namespace cenote::formula {

struct Family {
  enum class Support { Real, Positive, Counts, Successes, OrderedLabels, Labels };
  /// Its parameters beside the linear predictor.
  enum class Noise { None, Sigma, SigmaAndNu, Shape };

  std::string_view name;
  std::string_view link;
  Support support;
  Noise noise;
  std::string_view law;  // in Pool, with {} for the trials if it has them; empty for labels

  bool takes_labels() const { return law.empty(); }
};

/// Throws at a name that is none's.
const Family& family_named(const std::string& name);

}  // namespace cenote::formula
