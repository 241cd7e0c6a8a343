#include "runtime/columns/sweep.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/columns/steps.h"
#include "runtime/transition.h"

namespace cenote {
namespace {

using math::columns::Block;
using math::columns::Priors;

/// Of a column that has twins, in each pass. Most are passed over at once.
constexpr std::size_t trades_a_column = 4;

constexpr double target_acceptance_of_stretches = 0.75;
constexpr double most_stretches = 200;
constexpr double share_of_wide_sweeps = 0.3;
constexpr double least_weight = 0.05;

Vector draw_strong(const Vector& sds, const Vector& information, Rng& rng) {
  Vector is_strong(sds.size());
  for (std::size_t i = 0; i < information.size(); ++i) {
    is_strong[i] = rng.exponential() < information[i] * sds[i] * sds[i] ? 1 : 0;
  }
  return is_strong;
}

}  // namespace

ColumnSweep::ColumnSweep(math::columns::Model& model)
    : model_(model),
      residual_(model.design()),
      priors_(model.blocks().size()),
      grips_(priors_.size()) {
  for (std::size_t i = 0; i < priors_.size(); ++i) {
    const Block& block = model.blocks()[i];
    blocks_.push_back({{residual_, model.blocks(), i},
                       {block.column_scales, block.columns},
                       {block.cell_scales, block.columns * model.design().groups()}});
  }
}

void ColumnSweep::forget() {
  observed_ = 0;
  for (Swept& swept : blocks_) {
    swept.of_columns.forget();
    swept.of_cells.forget();
    swept.stretches = 1;
  }
}

double ColumnSweep::log_volume() const {
  double volume = 0;
  math::LogOfProduct variances;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = model_.blocks()[i];
    volume += blocks_[i].of_columns.log_volume() + blocks_[i].of_cells.log_volume();
    math::columns::Schools schools(blocks_[i].collapsed.schools());
    for (std::size_t column = 0; column < block.columns; ++column) {
      const math::columns::Schools::Variances prior(priors_[i], column, block.columns);
      schools.precisions = blocks_[i].collapsed.precisions(column);
      variances.multiply(block.shared ? schools.shared_effect(prior).variance : 1);
      for (std::size_t school = 0; block.local && school < schools.estimates.size(); ++school) {
        variances.multiply(schools.local_effect(school, 0, prior).variance);
      }
    }
  }
  return volume + variances.value() / 2;
}

std::vector<std::size_t> ColumnSweep::shuffled_visits(std::size_t block, bool is_of_cells,
                                                      Rng& rng) const {
  const Block& own = model_.blocks()[block];
  std::vector<std::size_t> visits(own.columns);
  std::iota(visits.begin(), visits.end(), 0);
  for (std::size_t column = 0; !is_of_cells && column < own.twins.size(); ++column) {
    visits.insert(visits.end(), own.twins[column].empty() ? 0 : trades_a_column,
                  own.columns + column);
  }
  rng.shuffle(visits);
  return visits;
}

double ColumnSweep::log_of_what_steps_miss(std::span<const double> position) {
  const double coupling = model_.has_coupling() ? model_.log_coupling(position) : 0;
  if (!model_.has_stand_ins()) {
    return coupling;
  }
  residual_.find_fit(rows_, fit_);
  return coupling + model_.log_likelihood(fit_) - residual_.log_likelihood();
}

/// Steps in a random order are reversible under their own density, so its ratio to the true one is
/// all that Metropolis's rule needs for a stretch of them (Liu's surrogate transition).
template <typename Visit>
void ColumnSweep::visit_in_stretches(std::size_t block, Visits visits, const Visit& visit_all,
                                     std::span<double> position, Phase phase, Rng& rng) {
  double& stretches = blocks_[block].stretches;
  const std::size_t count = std::min(visits.size(), static_cast<std::size_t>(stretches));
  double log_ratio = log_of_what_steps_miss(position);
  double acceptance = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Vector position_before(position.begin(), position.end());
    const Vector residual_before = residual_.state();
    const Priors priors_before = priors_[block];
    const std::size_t first = i * visits.size() / count;
    visit_all(visits.subspan(first, (i + 1) * visits.size() / count - first));
    const double proposed = log_of_what_steps_miss(position);
    const double probability = acceptance_probability(log_ratio - proposed);
    acceptance += probability / count;
    if (rng.uniform() < probability) {
      log_ratio = proposed;
    } else {
      std::ranges::copy(position_before, position.begin());
      residual_.state() = residual_before;
      priors_[block] = priors_before;
    }
  }
  if (phase == Phase::Learning) {
    stretches = std::clamp(stretches * std::exp((target_acceptance_of_stretches - acceptance) / 3),
                           1.0, most_stretches);
  }
}

bool ColumnSweep::run_pass(std::size_t block, bool is_of_cells, std::span<double> position,
                           Phase phase, Rng& rng) {
  Swept& swept = blocks_[block];
  const std::size_t columns = model_.blocks()[block].columns;
  Candidates& candidates = is_of_cells ? swept.of_cells : swept.of_columns;
  if (!candidates.empty()) {
    candidates.draw(model_, block, position, rng);
  }
  model_.find_priors(block, position, priors_[block]);
  ColumnSteps steps(model_.blocks()[block], swept.collapsed, priors_[block], position, rng);
  const auto visit_all = [&](Visits visits) {
    swept.collapsed.begin(position);
    for (const std::size_t visit : visits) {
      if (visit >= columns) {
        steps.trade(visit - columns);
      } else if (is_of_cells) {
        steps.redraw_cells(visit, candidates);
      } else {
        steps.redraw(visit, candidates);
      }
    }
    swept.collapsed.draw_companions(position, rng);
  };
  const std::vector<std::size_t> visits = shuffled_visits(block, is_of_cells, rng);
  if (phase != Phase::Settling && (model_.has_stand_ins() || model_.has_coupling())) {
    visit_in_stretches(block, visits, visit_all, position, phase, rng);
  } else {
    visit_all(visits);
  }
  return !steps.has_lost_digits();
}

/// The information is a mean over the draws, in which the later ones count for more.
void ColumnSweep::learn(std::size_t block, std::span<const double> position) {
  Swept& swept = blocks_[block];
  swept.of_columns.observe(position);
  swept.of_cells.observe(position);
  const std::size_t columns = model_.blocks()[block].columns;
  Vector shared(priors_[block].shared_sd.size());
  Vector local(priors_[block].local_sd.size());
  const double share_of_school =
      static_cast<double>(local.size()) / (columns * swept.collapsed.schools());
  for (std::size_t column = 0; column < columns; ++column) {
    std::size_t cell = column;
    for (const double precision : swept.collapsed.precisions(column)) {
      if (!shared.empty()) {
        shared[column] += precision;
      }
      if (!local.empty()) {
        local[priors_[block].local_index(cell)] += share_of_school * precision;
      }
      cell += columns;
    }
  }
  const auto blend = [weight = 3 / (observed_ + 3)](Vector& mean, const Vector& latest) {
    mean.resize(latest.size());
    std::ranges::transform(mean, latest, mean.begin(),
                           [=](double a, double b) { return std::lerp(a, b, weight); });
  };
  blend(grips_[block].shared_information, shared);
  blend(grips_[block].local_information, local);
}

bool ColumnSweep::run(std::span<double> position, Phase phase, Rng& rng) {
  model_.find_rows(position, rows_);
  // A stand-in's tails may be far lighter than the likelihood's, as where no row has an event. A
  // chain would then seldom go there, and stay long. So some sweeps take wider ones.
  if (model_.has_stand_ins() && phase != Phase::Settling && rng.uniform() < share_of_wide_sweeps) {
    math::add_scaled(rows_.precision, std::pow(least_weight, rng.uniform()) - 1, rows_.precision);
    phase = Phase::Sampling;
  }
  residual_.reset(rows_, model_.blocks(), position);
  bool is_sound = true;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (!blocks_[block].collapsed.factor(priors_)) {
      return false;
    }
    is_sound = run_pass(block, false, position, phase, rng) && is_sound;
    if (!blocks_[block].of_cells.empty()) {
      is_sound = run_pass(block, true, position, phase, rng) && is_sound;
    }
    if (phase != Phase::Sampling) {
      learn(block, position);
    }
  }
  observed_ += phase != Phase::Sampling ? 1 : 0;
  return is_sound;
}

Point ColumnSweep::condition_on(std::span<const double> position, Rng& rng) {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    model_.find_priors(block, position, priors_[block]);
    math::columns::Grip& grip = grips_[block];
    grip.shared_information.resize(priors_[block].shared_sd.size());
    grip.local_information.resize(priors_[block].local_sd.size());
    grip.shared_is_strong = draw_strong(priors_[block].shared_sd, grip.shared_information, rng);
    grip.local_is_strong = draw_strong(priors_[block].local_sd, grip.local_information, rng);
  }
  Point own(model_.dimension());
  own.position = model_.condition_on(position, grips_);
  own.evaluate(model_);
  return own;
}

}  // namespace cenote
