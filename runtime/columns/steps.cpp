#include "runtime/columns/steps.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cenote {

using math::columns::Priors;
using math::columns::Twin;

ColumnSteps::ColumnSteps(const math::columns::Block& block, math::columns::Collapsed& collapsed,
                         Priors& priors, std::span<double> position, Rng& rng)
    : block_(block),
      collapsed_(collapsed),
      priors_(priors),
      position_(position),
      rng_(rng),
      schools_(collapsed.schools()),
      steps_(collapsed.schools()),
      pulls_(steps_),
      precisions_(steps_) {}

void ColumnSteps::look_at(std::size_t column) {
  collapsed_.find_pulls(column, pulls_);
  schools_.precisions = collapsed_.precisions(column);
  for (std::size_t school = 0; school < pulls_.size(); ++school) {
    const double precision = schools_.precisions[school];
    schools_.estimates[school] =
        coefficient(column, school) + (precision > 0 ? pulls_[school] / precision : 0);
  }
  schools_.centre();
}

/// Metropolis's rule for one independent candidate after another. An undefined weight is refused.
template <typename LogWeight>
std::optional<std::size_t> ColumnSteps::choose(double log_weight, const LogWeight& of_candidate) {
  std::optional<std::size_t> chosen;
  for (std::size_t candidate = 0; candidate < Candidates::count; ++candidate) {
    const double proposed = of_candidate(candidate);
    if (std::isfinite(proposed) &&
        (proposed >= log_weight || log_weight - proposed < rng_.exponential())) {
      chosen = candidate;
      log_weight = proposed;
    }
  }
  return chosen;
}

void ColumnSteps::take_priors(std::size_t column, const Priors& from) {
  for (const auto array : {&Priors::shared_sd, &Priors::local_sd, &Priors::of_column}) {
    for (std::size_t i = column; i < (from.*array).size(); i += block_.columns) {
      (priors_.*array)[i] = (from.*array)[i];
    }
  }
}

double ColumnSteps::draw(const math::columns::Schools::Normal& normal) {
  return normal.mean + std::sqrt(normal.variance) * rng_.normal();
}

void ColumnSteps::draw_effects(std::size_t column, bool draws_shared) {
  constexpr double tolerable_error = 1e-3;  // of a posterior variance
  const Variances prior = variances(priors_, column);
  double shared_step = 0;
  double widest = 0;
  if (block_.shared && draws_shared) {
    const math::columns::Schools::Normal normal = schools_.shared_effect(prior);
    const double drawn = draw(normal);
    shared_step = drawn - std::exchange(position_[*block_.shared + column], drawn);
    widest = normal.variance;
  }
  std::ranges::fill(steps_, shared_step);
  for (std::size_t school = 0; block_.local && school < steps_.size(); ++school) {
    const math::columns::Schools::Normal normal =
        schools_.local_effect(school, shared(column), prior);
    const double drawn = draw(normal);
    steps_[school] += drawn - std::exchange(local(column, school), drawn);
    widest = std::max(widest, normal.variance);
  }
  collapsed_.move(column, steps_);
  has_lost_digits_ = has_lost_digits_ || collapsed_.rounding(column) * widest > tolerable_error;
}

void ColumnSteps::redraw(std::size_t column, const Candidates& candidates) {
  look_at(column);
  const auto log_weight = [&](const Priors& priors, double proposal_density) {
    return priors.of_column[column] +
           schools_.log_evidence(variances(priors, column), 1 / proposal_density);
  };
  const std::optional<std::size_t> chosen =
      candidates.empty()
          ? std::nullopt
          : choose(log_weight(priors_, candidates.density_at(position_, column)),
                   [&](std::size_t i) {
                     return log_weight(candidates.priors(i), candidates.density(i, column));
                   });
  if (chosen) {
    candidates.accept(*chosen, column, position_);
    take_priors(column, candidates.priors(*chosen));
  }
  draw_effects(column, true);
}

void ColumnSteps::redraw_cells(std::size_t column, const Candidates& candidates) {
  look_at(column);
  for (std::size_t school = 0, cell = column; school < steps_.size();
       ++school, cell += block_.columns) {
    const auto log_weight = [&](const Priors& priors, double proposal_density) {
      const double variance = variances(priors, column).local(school);
      return priors.of_cell[cell] +
             schools_.log_evidence_of_cell(school, shared(column), variance, 1 / proposal_density);
    };
    const std::optional<std::size_t> chosen =
        choose(log_weight(priors_, candidates.density_at(position_, cell)), [&](std::size_t i) {
          return log_weight(candidates.priors(i), candidates.density(i, cell));
        });
    if (chosen) {
      candidates.accept(*chosen, cell, position_);
      priors_.local_sd[cell] = candidates.priors(*chosen).local_sd[cell];
    }
  }
  draw_effects(column, false);
}

/// Whether the data could see an effect of either column. No trade changes that, so passing over
/// the other pairs keeps the posterior.
bool ColumnSteps::is_noticed(std::size_t column, std::size_t other) const {
  constexpr double least_signal_to_noise = 1;
  double signal_to_noise = 0;
  for (std::size_t school = 0; school < steps_.size(); ++school) {
    const auto variance = [&](std::size_t j) {
      return variances(priors_, j).shared() + variances(priors_, j).local(school);
    };
    signal_to_noise +=
        (variance(column) + variance(other)) *
        (collapsed_.precisions(column)[school] + collapsed_.precisions(other)[school]);
  }
  return signal_to_noise > least_signal_to_noise;
}

/// Finds the pulls and precisions of a step that the twin takes back.
void ColumnSteps::look_at_difference(std::size_t column, Twin twin) {
  collapsed_.find_pulls(column, pulls_);
  collapsed_.find_pulls(twin.column, steps_);
  collapsed_.find_cross_precisions(column, twin.column, precisions_);
  for (std::size_t school = 0; school < steps_.size(); ++school) {
    pulls_[school] -= twin.sign * steps_[school];
    precisions_[school] = std::max(0.0, collapsed_.precisions(column)[school] +
                                            collapsed_.precisions(twin.column)[school] -
                                            2 * twin.sign * precisions_[school]);
  }
}

/// Each takes the other's effects and scales, so the priors cancel. Barker's rule leaves equal
/// columns at random, where Metropolis's would make them alternate.
void ColumnSteps::swap(std::size_t column, Twin twin) {
  double gain = 0;
  for (std::size_t school = 0; school < steps_.size(); ++school) {
    steps_[school] = twin.sign * coefficient(twin.column, school) - coefficient(column, school);
    gain += steps_[school] * (pulls_[school] - steps_[school] * precisions_[school] / 2);
  }
  if (!(rng_.logistic() < gain)) {
    std::ranges::fill(steps_, 0);
    return;
  }
  const auto exchange = [&](std::span<double> array, double sign) {
    for (std::size_t first = 0; first < array.size(); first += block_.columns) {
      array[first + column] =
          sign * std::exchange(array[first + twin.column], sign * array[first + column]);
    }
  };
  const std::size_t cells = block_.columns * steps_.size();
  for (const std::size_t part : block_.column_scales) {
    exchange(position_.subspan(part, block_.columns), 1);
  }
  for (const std::size_t part : block_.cell_scales) {
    exchange(position_.subspan(part, cells), 1);
  }
  exchange(position_.subspan(block_.shared.value_or(0), block_.shared ? block_.columns : 0),
           twin.sign);
  exchange(position_.subspan(block_.local.value_or(0), block_.local ? cells : 0), twin.sign);
  for (Vector* array : {&priors_.shared_sd, &priors_.local_sd, &priors_.of_column}) {
    exchange(*array, 1);
  }
}

// An exact draw of how two effects share their sum.

void ColumnSteps::shift_shared(std::size_t column, Twin twin) {
  double& own = position_[*block_.shared + column];
  double& other = position_[*block_.shared + twin.column];
  const double own_precision = 1 / variances(priors_, column).shared();
  const double other_precision = 1 / variances(priors_, twin.column).shared();
  const double precision =
      std::accumulate(precisions_.begin(), precisions_.end(), own_precision + other_precision);
  const double pull = std::accumulate(pulls_.begin(), pulls_.end(),
                                      twin.sign * other * other_precision - own * own_precision);
  std::ranges::fill(steps_, draw({pull / precision, 1 / precision}));
  own += steps_[0];
  other -= twin.sign * steps_[0];
}

void ColumnSteps::shift_local(std::size_t column, Twin twin) {
  for (std::size_t school = 0; school < steps_.size(); ++school) {
    double& own = local(column, school);
    double& other = local(twin.column, school);
    const double own_precision = 1 / variances(priors_, column).local(school);
    const double other_precision = 1 / variances(priors_, twin.column).local(school);
    const double precision = precisions_[school] + own_precision + other_precision;
    const double pull = pulls_[school] + twin.sign * other * other_precision - own * own_precision;
    steps_[school] = draw({pull / precision, 1 / precision});
    own += steps_[school];
    other -= twin.sign * steps_[school];
  }
}

void ColumnSteps::trade(std::size_t column) {
  const std::vector<Twin>& twins = block_.twins[column];
  const Twin twin = twins[rng_.below(twins.size())];
  if (!is_noticed(column, twin.column)) {
    return;
  }
  look_at_difference(column, twin);
  if (block_.is_exchangeable && rng_.below(2) == 0) {
    swap(column, twin);
  } else if (!block_.local || (block_.shared && rng_.below(2) == 0)) {
    shift_shared(column, twin);
  } else {
    shift_local(column, twin);
  }
  collapsed_.move(column, steps_);
  std::ranges::transform(steps_, steps_.begin(), [&](double step) { return -twin.sign * step; });
  collapsed_.move(twin.column, steps_);
}

}  // namespace cenote
