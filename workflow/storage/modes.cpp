#include "workflow/storage/modes.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote {

bool ModeReport::is_weighed_with(std::size_t times_the_draws) const {
  return std::ranges::all_of(modes, [&](const Mode& mode) {
    return mode.entries * times_the_draws >= Mode::least_entries;
  });
}

std::vector<std::string> ModeReport::warnings() const {
  if (is_weighed_with(1)) {
    return {};
  }
  std::string lines;
  for (const Mode& mode : modes) {
    lines += fmt::format("\n  near {}: roughly {:.0f}% of the mass, and {}", printable(mode.place),
                         100 * mode.estimated_share,
                         mode.drawn_share > 0
                             ? fmt::format("{:.3g}% of the draws", 100 * mode.drawn_share)
                             : "not visited");
  }
  const bool is_one_missed = std::ranges::count(modes, 0.0, &Mode::drawn_share) > 0;
  return {fmt::format(
      "the posterior has {} that lie apart, and {}, so do not rely on these results. If the modes "
      "only swap labels or signs, bound a parameter to keep one; otherwise tighten the priors, or "
      "fit each mode with bounds around it.{}",
      counted(modes.size(), "mode"),
      is_one_missed ? "the chains did not visit them all"
                    : "the chains moved between them too seldom to weigh them",
      lines)};
}

}  // namespace cenote
