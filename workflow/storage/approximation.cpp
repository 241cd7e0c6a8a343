#include "workflow/storage/approximation.h"

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"

namespace cenote {

std::string Approximation::describe() const {
  std::string text =
      fmt::format("A normal {} correlations stands for the posterior in {}.",
                  is_correlated ? "with" : "without", counted(dimensions, "dimension"));
  if (weights) {
    text += fmt::format(" Importance weights would leave {:.0f}% of its draws.",
                        100 * weights->effective_share);
  } else if (dimensions > 0) {
    text += " Its shape was not checked.";
  }
  if (!inducing.empty()) {
    text +=
        " The table is long, so the scales were learned from it in parts, and all rows inform the "
        "processes through inducing points.";
  }
  return text;
}

std::vector<std::string> Approximation::warnings() const {
  constexpr double highest_k = 0.7;  // Yao, Vehtari, Simpson and Gelman (2018)
  const std::string advice = fmt::format("Try {}.", option::inference.with("nuts"));
  std::vector<std::string> all;
  if (!has_settled) {
    all.push_back(
        "warning: the approximation was still moving when its steps ran out, so do not rely on "
        "these results. Center and scale the columns, or tighten the priors. " +
        advice);
  }
  if (modes > 1) {
    all.push_back(fmt::format(
        "warning: the posterior may have {} modes, and the approximation covers one. {}", modes,
        advice));
  }
  // A long tail of the weights alone is common, even where the two hardly differ.
  if (weights && weights->effective_share < (weights->pareto_k > highest_k ? 0.5 : 0.1)) {
    all.push_back(fmt::format(
        "warning: the posterior is unlike the normal (importance weights would leave {:.0f}% of "
        "the "
        "draws, with a Pareto k of {:.2f}), so its intervals may be too narrow or misplaced. {}",
        100 * weights->effective_share, weights->pareto_k, advice));
  }
  return all;
}

}  // namespace cenote
