#pragma once

#include "compiler/compiled_model.h"

namespace cenote {

/// One turn of a model's sweep. It computes in the memory of that model's density, which must
/// outlive it, and must not be used between `condition_on` and `draw_block`.
class TurnDensity : public CollapsedDensity {
 public:
  TurnDensity(ModelDensity& whole, std::size_t turn);

  std::size_t dimension() const override { return dimension_; }
  std::size_t standard_coordinates() const override {
    return is_first_ ? whole_.standard_coordinates() : 0;
  }
  double log_density_gradient(std::span<const double> position,
                              std::span<double> gradient) override;

  /// The whole density learns from the first turn.
  void observe(std::span<const double> position) override;
  bool reparameterise(std::span<double> position) override;

  void clear_block(std::span<double> whole) const override;
  Vector condition_on(std::span<const double> whole) override;
  bool draw_block(std::span<const double> position, Rng* rng, std::span<double> whole) override;

 private:
  /// A part of the whole position, with an array of results that belongs to it.
  struct Part {
    std::size_t first;
    Machine::Slot argument;
    Machine::Slot result;
  };

  std::vector<Part> parts_of(const ir::Exprs& arguments, const ir::Exprs& results) const;
  void move_to(std::span<const double> position);

  ModelDensity& whole_;
  Machine& machine_;
  bool is_first_;
  Executable::Handle hold_;
  Executable::Handle density_;
  Executable::Handle draw_;
  Machine::Slot log_density_;
  std::vector<Part> moved_;  // with the gradient
  std::vector<Part> block_;  // with the steps
  std::size_t dimension_ = 0;
  Vector position_;  // the whole
};

}  // namespace cenote
