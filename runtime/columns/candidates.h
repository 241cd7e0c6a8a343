#pragma once

#include <array>

#include "math/columns/model.h"
#include "runtime/adapt/scale_proposal.h"

namespace cenote {

/// Proposals for the local scales of a block, of either its columns or its cells. They do not
/// depend on the data, so generated code finds the priors of all at once, before a sweep weighs
/// them one by one.
class Candidates {
 public:
  static constexpr std::size_t count = 2;

  /// `parts` are the first coordinates of the parameters, which each have `size` elements.
  Candidates(std::vector<std::size_t> parts, std::size_t size)
      : parts_(std::move(parts)), size_(size), proposals_(parts_.size(), ScaleProposal(size)) {}

  bool empty() const { return parts_.empty(); }

  /// It uses the position to work in, and leaves it as it was.
  void draw(math::columns::Model& model, std::size_t block, std::span<double> position, Rng& rng);
  const math::columns::Priors& priors(std::size_t candidate) const {
    return drawn_[candidate].priors;
  }

  /// The proposal's density for one element.
  double density(std::size_t candidate, std::size_t element) const {
    return density_of(element, [&](std::size_t part) {
      return drawn_[candidate].values[part * size_ + element];
    });
  }
  double density_at(std::span<const double> position, std::size_t element) const {
    return density_of(element, [&](std::size_t part) { return position[parts_[part] + element]; });
  }

  void accept(std::size_t candidate, std::size_t element, std::span<double> position) const;

  void observe(std::span<const double> position);
  double log_volume() const;
  void forget() { proposals_.assign(parts_.size(), ScaleProposal(size_)); }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(proposals_);
  }

 private:
  static constexpr double far_share = 0.35;

  struct Drawn {
    Vector values;  // by part and element
    math::columns::Priors priors;
  };

  template <typename Value>
  double density_of(std::size_t element, const Value& value_of) const {
    double near = 1 - far_share;
    double far = far_share;
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      near *= proposals_[part].near_density(element, value_of(part));
      far *= proposals_[part].far_density(value_of(part));
    }
    return near + far;
  }

  void exchange(Vector& values, std::span<double> position) const;

  std::vector<std::size_t> parts_;
  std::size_t size_;
  std::vector<ScaleProposal> proposals_;
  std::array<Drawn, count> drawn_;
};

}  // namespace cenote
