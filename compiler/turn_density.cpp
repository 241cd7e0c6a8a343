#include "compiler/turn_density.h"

#include <algorithm>
#include <cmath>

namespace cenote {

TurnDensity::TurnDensity(ModelDensity& whole, std::size_t turn)
    : whole_(whole),
      machine_(whole.machine_),
      is_first_(turn == 0),
      hold_(machine_.find("hold")),
      density_(machine_.find(density_of_turn(turn))),
      draw_(machine_.find(draw_of_turn(turn))),
      log_density_(machine_.slot_of(whole.form().turns[turn].log_density)),
      moved_(parts_of(whole.form().turns[turn].moved, whole.form().turns[turn].gradient)),
      block_(parts_of(whole.form().program.blocks[turn].variables,
                      whole.form().program.blocks[turn].steps)) {
  for (const Part& part : moved_) {
    dimension_ += part.argument.size;
  }
}

std::vector<TurnDensity::Part> TurnDensity::parts_of(const ir::Exprs& arguments,
                                                     const ir::Exprs& results) const {
  std::vector<Part> parts(arguments.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = {whole_.form().first_coordinate_of(arguments[i]), machine_.slot_of(arguments[i]),
                machine_.slot_of(results[i])};
  }
  return parts;
}

void TurnDensity::clear_block(std::span<double> whole) const {
  for (const Part& part : block_) {
    std::ranges::fill(whole.subspan(part.first, part.argument.size), 0);
  }
}

Vector TurnDensity::condition_on(std::span<const double> whole) {
  position_.assign(whole.begin(), whole.end());
  whole_.load(whole);
  machine_.run(hold_);
  const std::vector<ir::Held>& held = whole_.form().program.held;
  for (std::size_t i = 0; i < held.size(); ++i) {
    std::ranges::copy(machine_[whole_.model_->to_hold_[i]], machine_[held[i].argument].begin());
  }
  // The draw reads the operands of the density's factor and no more, so this serves both.
  machine_.begin_sweep(density_);
  Vector own;
  for (const Part& part : moved_) {
    std::ranges::copy(whole.subspan(part.first, part.argument.size), std::back_inserter(own));
  }
  return own;
}

void TurnDensity::move_to(std::span<const double> position) {
  for (const Part& part : moved_) {
    std::copy_n(position.data(), part.argument.size, machine_[part.argument].data());
    std::copy_n(position.data(), part.argument.size, position_.data() + part.first);
    position = position.subspan(part.argument.size);
  }
}

double TurnDensity::log_density_gradient(std::span<const double> position,
                                         std::span<double> gradient) {
  move_to(position);
  machine_.run(density_);
  double* next = gradient.data();
  for (const Part& part : moved_) {
    next = std::ranges::copy(machine_[part.result], next).out;
  }
  return machine_[log_density_][0];
}

void TurnDensity::observe(std::span<const double> position) {
  if (is_first_) {
    move_to(position);
    whole_.observe(position_);
  }
}

bool TurnDensity::reparameterise(std::span<double> position) {
  if (!is_first_) {
    return false;
  }
  move_to(position);
  Vector whole = position_;
  const bool has_changed = whole_.reparameterise(whole);
  std::ranges::copy(condition_on(whole), position.begin());
  return has_changed;
}

bool TurnDensity::draw_block(std::span<const double> position, Rng* rng, std::span<double> whole) {
  move_to(position);
  machine_.run(draw_, rng);
  if (std::ranges::any_of(block_, [&](const Part& part) {
        return !std::isfinite(math::mean(machine_[part.result]));
      })) {
    return false;
  }
  std::ranges::copy(position_, whole.begin());
  for (const Part& part : block_) {
    math::add_scaled(whole.subspan(part.first, part.argument.size), 1, machine_[part.result]);
  }
  return true;
}

}  // namespace cenote
