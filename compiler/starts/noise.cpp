#include "compiler/starts/noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "compiler/passes/row_groups.h"

namespace cenote {
namespace {

/// The responses of some rows that share a scale.
struct Responses {
  std::optional<std::size_t> first_row;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void add(std::size_t row, double value) {
    first_row = first_row.value_or(row);
    least = std::min(least, value);
    most = std::max(most, value);
  }

  /// The scale below which a fit counts as exact. Rounding leaves an exact fit with residuals of
  /// some units in the last place; but on a huge offset, as of timestamps, those can be real noise.
  double rounding(bool are_logarithms, double least_share_of_range) const {
    constexpr double size_of_zero = 1e-45;
    constexpr double unmeasurable_share = 1e-13;
    const double size = std::max({most, -least, are_logarithms ? 1 : size_of_zero});
    const double unit = std::numeric_limits<double>::epsilon() * size;
    const double range = most - least;
    return std::max(
        least_share_of_range * range,
        range > 0 ? std::clamp(unmeasurable_share * range, unit, 16 * unit) : 16 * unit);
  }
};

}  // namespace

Noise::Noise(const passes::Lowered& form, ConstantValues constants)
    : form_(form), constants_(std::move(constants)) {
  ir::Exprs scales;
  for (const ir::Observed& likelihood : form.program.observed) {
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

void Noise::add_probes(const ir::Observed& likelihood, ir::Expr scale) {
  ElementEvaluator evaluate(constants_);
  const std::vector<ir::IndexMap> factors =
      passes::row_keys({scale}, likelihood.row).value_or(passes::RowKeys()).factors;
  std::vector<std::vector<Responses>> levels(std::max<std::size_t>(factors.size(), 1));
  for (std::size_t k = 0; k < levels.size(); ++k) {
    levels[k].resize(factors.empty() ? 1 : factors[k].target.extent);
  }
  // A little below this the sparse factor gives no density, and a sweep's residuals are rounding
  // errors, so a chain cannot fall further.
  const bool is_sparse = form_.program.has_fired(passes::rewrite::sparse) || form_.is_swept();
  const double least_share = is_sparse ? 1e-14 * std::sqrt(likelihood.row.extent) : 0;
  const bool is_logged = likelihood.link == ir::Link::Log;
  for (std::size_t row = 0; row < likelihood.row.extent; ++row) {
    const double value = evaluate(likelihood.response, {likelihood.row}, row);
    for (std::size_t k = 0; k < levels.size(); ++k) {
      levels[k][factors.empty() ? 0 : factors[k].at(row)].add(row,
                                                              is_logged ? std::log(value) : value);
    }
  }
  for (const std::vector<Responses>& of_factor : levels) {
    for (const Responses& level : of_factor) {
      if (level.first_row) {
        probes_.push_back(
            {&likelihood, scale, *level.first_row, level.rounding(is_logged, least_share)});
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

/// It is measured at scales above this one, where rounding does not yet count as noise.
double Noise::gain_from_less_noise(ModelDensity& density, Vector position,
                                   const Probe& probe) const {
  constexpr double step = 3;  // in the scale's logarithm
  ElementEvaluator evaluate = at(density, position);
  const auto log_scale = [&] {
    return std::log(evaluate(probe.scale, {probe.likelihood->row}, probe.row));
  };
  const double here = log_scale();
  std::size_t steepest = 0;
  double slope = 0;
  for (const std::size_t i : coordinates_) {
    constexpr double nudge = 1e-3;
    const double kept = std::exchange(position[i], position[i] + nudge);
    if (const double own = (log_scale() - here) / nudge; std::abs(own) > std::abs(slope)) {
      steepest = i;
      slope = own;
    }
    position[i] = kept;
  }
  std::array<double, 3> heights{};
  Vector gradient(position.size());
  for (double& height : heights) {
    position[steepest] += step / slope;
    height = density.log_density_gradient(position, gradient);
  }
  const double gain = (heights[0] - heights[1]) / step;
  const double earlier_gain = (heights[1] - heights[2]) / step;
  return gain > earlier_gain - 1e-3 - 0.01 * std::abs(gain) ? gain : -HUGE_VAL;
}

std::optional<ExactFit> Noise::exact_fit(ModelDensity& density, const Vector& position) const {
  if (coordinates_.empty()) {
    return std::nullopt;
  }
  ElementEvaluator evaluate = at(density, position);
  for (const Probe& probe : probes_) {
    const double scale = evaluate(probe.scale, {probe.likelihood->row}, probe.row);
    if (scale < probe.rounding) {
      return ExactFit{probe.likelihood, probe.row, gain_from_less_noise(density, position, probe)};
    }
  }
  return std::nullopt;
}

}  // namespace cenote
