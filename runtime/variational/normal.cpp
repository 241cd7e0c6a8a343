#include "runtime/variational/normal.h"

namespace cenote::variational {

void Normal::place(std::span<const double> variates, std::span<double> position) const {
  const std::size_t size = mean.size();
  for (std::size_t i = 0; i < size; ++i) {
    const double mixed =
        mixing.empty() ? variates[i] : math::dot({&mixing[i * size], size}, variates);
    position[i] = mean[i] + scale[i] * mixed;
  }
}

}  // namespace cenote::variational
