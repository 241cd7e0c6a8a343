#include "cenote/compiler/starts/noise.h"

#include <algorithm>
#include <cmath>

#include "cenote/compiler/passes/row_groups.h"

namespace cenote {

Noise::Noise(const passes::Lowered& form, ConstantValues constants)
    : form_(form), constants_(std::move(constants)) {
  ir::Exprs scales;
  for (const passes::Observed& likelihood : form.observed) {
    for (const ir::Expr scale : likelihood.scales) {
      scales.push_back(scale);
      add_probes(likelihood, scale);
    }
  }
  const ir::Exprs all = ir::reachable(scales);
  const ir::ExprSet read(all.begin(), all.end());
  std::size_t next = 0;
  for (const ir::Expr part : form.position) {
    for (std::size_t i = 0; i < size_of(part->axes); ++i, ++next) {
      if (read.contains(part)) {
        coordinates_.push_back(next);
      }
    }
  }
}

void Noise::add_probes(const passes::Observed& likelihood, ir::Expr scale) {
  constexpr double relative_rounding = 1e-15;
  constexpr double rounding_of_zero = 1e-60;
  ElementEvaluator evaluate(constants_);
  const ir::Axes rows{likelihood.row};
  Vector sizes(likelihood.row.extent);
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    const double value = std::abs(evaluate(likelihood.response, rows, row));
    sizes[row] =
        likelihood.link == ir::Link::Log ? std::max(1.0, std::abs(std::log(value))) : value;
  }
  const auto add = [&](std::size_t row) {
    probes_.push_back(
        {&likelihood, scale, row, std::max(relative_rounding * sizes[row], rounding_of_zero)});
  };
  const passes::RowKeys keys =
      passes::row_keys({scale}, likelihood.row).value_or(passes::RowKeys());
  if (keys.factors.empty()) {
    add(std::ranges::max_element(sizes) - sizes.begin());
  }
  for (const ir::Binding& factor : keys.factors) {
    std::vector<std::optional<std::size_t>> largest(factor.target.extent);
    for (std::size_t row = 0; row < sizes.size(); ++row) {
      std::optional<std::size_t>& of_level = largest[factor.at(row)];
      of_level = of_level && sizes[*of_level] >= sizes[row] ? of_level : row;
    }
    for (const std::optional<std::size_t>& row : largest) {
      if (row) {
        add(*row);
      }
    }
  }
}

ElementEvaluator Noise::at(ModelDensity& density, std::span<const double> position) const {
  ElementEvaluator evaluate(constants_);
  for (const ir::Expr part : form_.position) {
    evaluate.set(part, position.first(size_of(part->axes)));
    position = position.subspan(size_of(part->axes));
  }
  for (std::size_t i = 0; i < form_.program.centrings.size(); ++i) {
    evaluate.set(form_.program.centrings[i].weight, density.centring_weights(i));
  }
  return evaluate;
}

/// A vague prior on the logarithm also reaches such scales, but then the density falls on the way.
bool Noise::gains_from_less_noise(ModelDensity& density, const Vector& position) const {
  constexpr double step = 3;
  constexpr double rounding = 1e-6;
  const std::size_t farthest =
      std::ranges::max(coordinates_, {}, [&](std::size_t i) { return std::abs(position[i]); });
  Vector nearer = position;
  nearer[farthest] -= std::copysign(step, position[farthest]);
  Vector gradient(position.size());
  return density.log_density_gradient(nearer, gradient) <
         density.log_density_gradient(position, gradient) + rounding;
}

std::optional<ExactFit> Noise::exact_fit(ModelDensity& density, const Vector& position) const {
  if (coordinates_.empty()) {
    return std::nullopt;
  }
  ElementEvaluator evaluate = at(density, position);
  for (const Probe& probe : probes_) {
    const double scale = evaluate(probe.scale, {probe.likelihood->row}, probe.row);
    if (scale < probe.rounding) {
      return gains_from_less_noise(density, position)
                 ? std::optional(ExactFit{probe.likelihood, probe.row, scale})
                 : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace cenote
