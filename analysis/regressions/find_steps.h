#pragma once

#include <span>
#include <vector>

namespace cenote {

/// A step of one series, as the draws of its levels have it. A step at a commit leads to that
/// commit's level.
struct StepDraws {
  std::size_t likeliest;
  // The shortest range of commits that has it in 95% of the draws that have it at all.
  std::size_t first;
  std::size_t last;
  std::vector<bool> is_in_draw;
  std::vector<double> sizes;  // as logarithms, in those draws

  double probability() const { return static_cast<double>(sizes.size()) / is_in_draw.size(); }
};

/// `levels` has, commit by commit, all `draws` of a series' logarithm. Those of its increments that
/// are beyond the threshold are gathered into steps, of which a draw has each once at most.
std::vector<StepDraws> find_steps(std::span<const double> levels, std::size_t draws,
                                  double threshold);

}  // namespace cenote
