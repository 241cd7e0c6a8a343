#include "runtime/columns/candidates.h"

#include <algorithm>

namespace cenote {

void Candidates::exchange(Vector& values, std::span<double> position) const {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    std::ranges::swap_ranges(std::span(values).subspan(part * size_, size_),
                             position.subspan(parts_[part], size_));
  }
}

void Candidates::draw(math::columns::Model& model, std::size_t block, std::span<double> position,
                      Rng& rng) {
  for (Drawn& drawn : drawn_) {
    drawn.values.resize(parts_.size() * size_);
    for (std::size_t element = 0; element < size_; ++element) {
      const bool is_far = rng.uniform() < far_share;
      for (std::size_t part = 0; part < parts_.size(); ++part) {
        drawn.values[part * size_ + element] =
            is_far ? proposals_[part].draw_far(rng) : proposals_[part].draw_near(element, rng);
      }
    }
    exchange(drawn.values, position);
    model.find_priors(block, position, drawn.priors);
    exchange(drawn.values, position);
  }
}

void Candidates::accept(std::size_t candidate, std::size_t element,
                        std::span<double> position) const {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    position[parts_[part] + element] = drawn_[candidate].values[part * size_ + element];
  }
}

double Candidates::log_volume() const {
  double sum = 0;
  for (const ScaleProposal& proposal : proposals_) {
    sum += proposal.log_volume();
  }
  return sum;
}

void Candidates::observe(std::span<const double> position) {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    proposals_[part].observe(position.subspan(parts_[part], size_));
  }
}

}  // namespace cenote
