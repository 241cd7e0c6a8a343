#include "analysis/tuning/beliefs.h"

#include <algorithm>
#include <numeric>

#include "support/parallel.h"
#include "table/runs.h"
#include "workflow/models.h"

namespace cenote::tuning {
namespace {

using Status = RunResult::Status;

/// A timeout counts as a wall time at its limit.
Observations observations_of(const Space& space, std::size_t outcome,
                             const std::vector<Run>& runs) {
  const bool is_wall_time = space.outcomes[outcome].kind == Outcome::Kind::Wall;
  Observations observed{space.outcomes[outcome].name, is_wall_time ? space.timeout : HUGE_VAL};
  for (const auto& [configuration, result] : runs) {
    const bool is_at_limit =
        result.status == Status::Timeout && std::isfinite(result.limit) && is_wall_time;
    if (result.status == Status::Ok || is_at_limit) {
      observed.configurations.push_back(configuration);
      observed.values.push_back(is_at_limit ? result.limit : result.outcomes[outcome]);
    }
  }
  return observed;
}

/// Their logarithms are 1 for a failure, and 0 for a success.
Observations failures_among(const std::vector<Run>& runs, bool counts_timeouts) {
  Observations observed{runs::status_column};
  for (const auto& [configuration, result] : runs) {
    const bool has_failed =
        result.status == Status::Failed || (counts_timeouts && result.status == Status::Timeout);
    observed.configurations.push_back(configuration);
    observed.values.push_back(std::exp(has_failed ? 1 : 0));
  }
  return observed;
}

double share_that_work(std::span<const double> failures) {
  Moments share;
  for (const double failure : failures) {
    share.add(std::clamp(1.5 - 2 * failure, 0.0, 1.0));  // a fit never quite reaches 0 or 1
  }
  return share.mean();
}

}  // namespace

History history_of(const std::vector<Run>& runs) {
  History history;
  for (const auto& [configuration, result] : runs) {
    Tally& tally = history[configuration];
    ++(result.status == Status::Ok ? tally.successes : tally.failures);
    tally.means.resize(std::max(tally.means.size(), result.outcomes.size()));
    for (std::size_t i = 0; i < result.outcomes.size(); ++i) {
      tally.means[i] +=
          (result.outcomes[i] - tally.means[i]) / static_cast<double>(tally.successes);
    }
  }
  return history;
}

Beliefs::Beliefs(const Space& space, const CheckedGoal& goal, const Model& model,
                 const std::vector<Run>& runs, const std::vector<Configuration>& reach,
                 const FitOptions& options)
    : space_(space), goal_(goal), history_(history_of(runs)), outcomes_(goal.read.size()) {
  // Where the least time is sought, its own fit steers clear of timeouts.
  const bool avoids_timeouts =
      goal.sign > 0 && space.outcomes[goal.objective].kind == Outcome::Kind::Wall;
  const auto fit = [&](std::size_t i) {
    if (i < outcomes_.size()) {
      outcomes_[i] = std::make_unique<Surrogate>(
          space, model, observations_of(space, goal.read[i], runs), reach, options);
    } else {
      FitOptions own = options;
      own.draws = Surrogate::draws;
      failures_ = std::make_unique<Surrogate>(space, open_model(default_model),
                                              failures_among(runs, !avoids_timeouts), reach, own);
    }
  };
  parallel_for(outcomes_.size() + 1, options.threads.value_or(available_threads()), fit);
}

void Beliefs::judge(const std::vector<Contender*>& contenders) const {
  std::vector<Configuration> rows;
  for (const Contender* contender : contenders) {
    std::ranges::copy(contender->configurations, std::back_inserter(rows));
  }
  Predicted predicted{.failures = failures_->predict(rows)};
  for (const auto& outcome : outcomes_) {
    predicted.outcomes.push_back(outcome->predict(rows));
  }
  std::size_t first_row = 0;
  for (Contender* contender : contenders) {
    judge(*contender, predicted, first_row);
    first_row += contender->configurations.size();
  }
}

void Beliefs::judge(Contender& contender, const Predicted& predicted, std::size_t first_row) const {
  const std::size_t settings = contender.configurations.size();
  contender.costs.assign(Surrogate::draws, 0);
  contender.holds.assign(Surrogate::draws, true);
  std::vector<std::pair<double, Configuration>> by_certainty;
  for (std::size_t i = 0; i < settings; ++i) {
    const Configuration& configuration = contender.configurations[i];
    Moments spread;
    for (std::size_t draw = 0; draw < Surrogate::draws; ++draw) {
      const double scaled = predicted.outcomes[0].at(first_row + i, draw);
      contender.costs[draw] += goal_.sign * scaled / static_cast<double>(settings);
      spread.add(scaled);
    }
    judge_conditions(contender, configuration, predicted, first_row + i);
    const auto tally = history_.find(configuration);
    if (tally == history_.end()) {
      ++contender.unmeasured;
      contender.chance_to_work =
          std::min(contender.chance_to_work,
                   chance_to_work(configuration, predicted.failures.of(first_row + i)));
    } else {
      contender.has_succeeded |= tally->second.successes > 0;
      contender.has_failed |= tally->second.failures > 0;
    }
    by_certainty.emplace_back(tally == history_.end() ? -spread.variance() : 1, configuration);
  }
  std::ranges::sort(by_certainty);
  std::ranges::transform(by_certainty, contender.configurations.begin(),
                         [](const auto& entry) { return entry.second; });
  contender.mean_cost =
      std::reduce(contender.costs.begin(), contender.costs.end()) / Surrogate::draws;
  contender.chance_to_hold =
      static_cast<double>(std::ranges::count(contender.holds, true)) / Surrogate::draws;
}

/// A fit puts the border between successes and failures at some step in the gap between them, and
/// is too sure of it. So a number inside that gap keeps an even chance.
double Beliefs::chance_to_work(const Configuration& configuration,
                               std::span<const double> failures) const {
  constexpr double even = 0.5;
  const double fitted = share_that_work(failures);
  const auto leads_there = [&](const auto& entry) {
    return entry.second.failures == 0 && is_short_of_any_failure(entry.first, configuration);
  };
  return fitted < even && std::ranges::any_of(history_, leads_there) ? even : fitted;
}

/// Whether they differ in one number alone, and no run failed on the way from one to the other.
bool Beliefs::is_short_of_any_failure(const Configuration& success,
                                      const Configuration& other) const {
  const std::size_t i = std::ranges::mismatch(success, other).in1 - success.begin();
  if (i < space_.settings || space_.variables[i].type() != Operand::Type::Number ||
      !std::ranges::equal(std::span(success).subspan(i + 1), std::span(other).subspan(i + 1))) {
    return false;
  }
  const auto number_in = [&](const Configuration& it) {
    return space_.variables[i].value(it[i]).number;
  };
  const double way = number_in(other) - number_in(success);
  bool has_one_beyond = false;
  for (const auto& [configuration, tally] : history_) {
    const double share =
        tally.failures > 0 ? (number_in(configuration) - number_in(success)) / way : 0;
    if (share > 0 && share <= 1) {
      return false;
    }
    has_one_beyond = has_one_beyond || share > 1;
  }
  return has_one_beyond;
}

void Beliefs::judge_conditions(Contender& contender, const Configuration& configuration,
                               const Predicted& predicted, std::size_t row) const {
  if (goal_.conditions.empty()) {
    return;
  }
  const auto tally = history_.find(configuration);
  const bool has_means = tally != history_.end() && tally->second.successes > 0;
  if (has_means && !goal_.is_met(space_, configuration, tally->second.means)) {
    contender.has_broken_a_condition = true;
  }
  std::vector<double> outcomes(space_.outcomes.size());
  std::vector<Value> operands = space_.values(configuration);
  operands.resize(operands.size() + outcomes.size());
  for (std::size_t draw = 0; draw < Surrogate::draws; ++draw) {
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      const std::size_t outcome = goal_.read[i];
      const bool is_known =
          has_means && space_.outcomes[outcome].kind == Outcome::Kind::OutputBytes;
      // The fits share a seed, so each starts at another draw.
      const double scaled =
          predicted.outcomes[i].at(row, draw + i * Surrogate::draws / outcomes_.size());
      outcomes[outcome] =
          is_known ? tally->second.means[outcome] : outcomes_[i]->scale().back(scaled);
    }
    contender.holds[draw] = contender.holds[draw] && goal_.is_met(operands, outcomes);
  }
}

}  // namespace cenote::tuning
