#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/numbers.h"

namespace cenote {

/// How variational inference approximated a posterior, and what is known of how well.
struct Approximation {
  std::size_t dimensions = 0;  // of the normal
  bool is_correlated = false;
  bool has_settled = false;
  std::size_t modes = 1;  // that a search found; the normal is about one
  /// Of the importance weights that would correct the draws, where enough of those differ.
  struct Weights {
    double effective_share = 1;  // of the draws that they would leave
    double pareto_k = 0;         // the shape of their tail
  };
  std::optional<Weights> weights;
  /// So many draws in a row share the normal's draw, and differ in what was integrated out.
  std::size_t draws_a_batch = 1;
  /// For each process that is stored at only some elements of its first subscript, which those are.
  std::map<std::string, Indices> inducing;

  /// What was done, in whole sentences.
  std::string describe() const;
  /// The same, for every command to print.
  std::string note() const { return "note: this fit is approximate. " + describe(); }
  /// What went wrong, with advice.
  std::vector<std::string> warnings() const;
};

}  // namespace cenote
