#include "analysis/tuning/search.h"

#include <algorithm>
#include <tuple>

namespace cenote::tuning {
namespace {

/// Contenders come in rounds: random ones first, and then the neighbours of the most promising.
constexpr std::size_t closing_rounds = 2;
constexpr std::size_t rows_a_round = 2400;
constexpr std::size_t centres_a_round = 6;

/// For each variable, the choices that these have.
std::vector<std::set<std::uint32_t>> choices_among(const std::vector<Configuration>& all) {
  std::vector<std::set<std::uint32_t>> choices(all.empty() ? 0 : all[0].size());
  for (const Configuration& configuration : all) {
    for (std::size_t i = 0; i < choices.size(); ++i) {
      choices[i].insert(configuration[i]);
    }
  }
  return choices;
}

void add_measurements(Recommendation& result, const History& history, std::size_t outcome,
                      const Scale& scale) {
  Moments scaled;
  for (const Configuration& configuration : result.configurations) {
    if (const auto tally = history.find(configuration); tally != history.end()) {
      result.runs += tally->second.successes;
      scaled.add(scale.forward(tally->second.means[outcome]));
    }
  }
  result.measured = result.unmeasured == 0 ? scale.back(scaled.mean()) : NAN;
}

}  // namespace

Search::Search(ValidSpace& valid, const CheckedGoal& goal, const Model& model,
               const std::vector<Run>& runs, const FitOptions& options)
    : valid_(valid),
      goal_(goal),
      model_(model),
      runs_(runs),
      options_(options),
      rng_(options.seed.value_or(0), Rng::Purpose::Candidates, runs.size()),
      entrants_a_round_(std::max<std::size_t>(rows_a_round / valid.settings().size(), 24)) {
  options_.seed = rng_.below(UINT32_MAX);
  for (const std::vector<std::size_t>& settings : goal.groups) {
    contests_.emplace_back(valid, settings).enter(valid.space().defaults);
  }
  enter_measured(history_of(runs));
}

/// The best runs of each setting contend in its own group, and the very best in all.
void Search::enter_measured(const History& history) {
  const Space& space = valid_.space();
  const std::size_t shared = std::max<std::size_t>(1, entrants_a_round_ / 4 / contests_.size());
  for (Contest& own : contests_) {
    for (const std::size_t setting : own.settings()) {
      std::vector<std::tuple<bool, double, Configuration>> ranked;
      for (const auto& [configuration, tally] : history) {
        if (tally.successes > 0 &&
            space.in_setting_of(valid_.settings()[setting], configuration) == configuration) {
          ranked.emplace_back(!goal_.is_met(space, configuration, tally.means),
                              goal_.sign * tally.means[goal_.objective], configuration);
        }
      }
      std::ranges::sort(ranked);
      ranked.resize(std::min(ranked.size(), 1 + entrants_a_round_ / own.settings().size()));
      for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
        for (Contest& contest : rank < shared ? contests_ : std::span(&own, 1)) {
          contest.enter(std::get<Configuration>(ranked[rank]));
        }
      }
    }
  }
}

void Search::enter_random(Contest& contest) {
  const std::vector<Configuration>* all = valid_.all(contest.settings()[0]);
  const bool takes_all = all != nullptr && all->size() <= (1 + closing_rounds) * entrants_a_round_;
  // A draw by the solver is dear, and the later rounds search better than more of them would.
  constexpr std::size_t most_drawn = 400;
  const std::size_t count = takes_all ? all->size() : std::min(entrants_a_round_, most_drawn);
  for (std::size_t i = 0; i < count; ++i) {
    contest.enter(takes_all ? (*all)[i] : valid_.draw(contest.settings()[0], rng_));
  }
}

std::vector<Configuration> Search::reach() const {
  std::vector<Configuration> all;
  for (const Contest& contest : contests_) {
    for (const Contender& contender : contest.contenders()) {
      std::ranges::copy(contender.configurations, std::back_inserter(all));
    }
  }
  return all;
}

Beliefs Search::fitted(const std::vector<Configuration>& reach) const {
  return {valid_.space(), goal_, model_, runs_, reach, options_};
}

void Search::close_in(Contest& contest, const std::vector<std::set<std::uint32_t>>& known) {
  const auto can_be_predicted = [&](const Configuration& configuration) {
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (valid_.space().variables[i].type() != Operand::Type::Number &&
          !known[i].contains(configuration[i])) {
        return false;
      }
    }
    return true;
  };
  for (const Configuration& centre : contest.most_promising(centres_a_round)) {
    for (const Configuration& neighbour :
         valid_.near(centre, entrants_a_round_ / centres_a_round, rng_)) {
      if (can_be_predicted(neighbour)) {
        contest.enter(neighbour);
      }
    }
  }
}

std::vector<Configuration> Search::choose(std::size_t count, bool is_last) {
  for (Contest& contest : contests_) {
    enter_random(contest);
  }
  const std::vector<Configuration> all = reach();
  const Beliefs beliefs = fitted(all);
  const std::vector<std::set<std::uint32_t>> known = choices_among(all);
  Contest::judge(contests_, beliefs);
  for (std::size_t round = 0; round < closing_rounds; ++round) {
    for (Contest& contest : contests_) {
      close_in(contest, known);
    }
    Contest::judge(contests_, beliefs);
  }
  std::vector<Configuration> chosen;
  std::vector<Contest::Offer> offers;
  for (Contest& contest : contests_) {
    const Contender* leader = is_last ? contest.leader() : nullptr;
    while (leader != nullptr && leader->unmeasured > 0 && chosen.size() < count) {
      chosen.push_back(contest.take(leader - contest.contenders().data()));
    }
    offers.push_back(contest.best_offer());
  }
  while (chosen.size() < count) {
    const auto best = std::ranges::max_element(offers, {}, &Contest::Offer::gain);
    if (std::isinf(best->gain)) {
      break;
    }
    Contest& contest = contests_[best - offers.begin()];
    chosen.push_back(contest.take(best->contender));
    *best = contest.best_offer();
  }
  return chosen;
}

Recommendation Search::recommendation(const Contest& contest, const Contender& leader,
                                      const Scale& scale) const {
  const auto in_units = [&](double cost) { return scale.back(goal_.sign * cost); };
  std::vector<double> draws(leader.costs.size());
  std::ranges::transform(leader.costs, draws.begin(), in_units);
  Recommendation result{.configurations = leader.configurations,
                        .objective = Prediction::of(draws),
                        .probability_holds = leader.chance_to_hold,
                        .has_broken_a_condition = leader.has_broken_a_condition,
                        .is_gain_in_percent = scale.is_log(),
                        .unmeasured = leader.unmeasured};
  std::ranges::sort(result.configurations);
  add_measurements(result, history_of(runs_), goal_.objective, scale);
  if (result.objective.q05 == result.objective.q95) {  // all runs were alike, so nothing was fitted
    result.objective.q05 = result.objective.q95 = NAN;
  }
  const Contender* usual = contest.find(valid_.space().defaults);
  if (usual != nullptr && !usual->has_failed) {
    std::ranges::transform(
        leader.costs, usual->costs, draws.begin(), [&](double own, double other) {
          const double gain = goal_.sign * (in_units(other) - in_units(own));
          return own == other ? 0 : gain * (scale.is_log() ? 100 / in_units(other) : 1);
        });
    result.gain = Prediction::of(draws);
  }
  return result;
}

std::vector<Recommendation> Search::recommend() {
  const Beliefs beliefs = fitted(reach());
  std::vector<Recommendation> recommendations;
  Contest::judge(contests_, beliefs);
  for (const Contest& contest : contests_) {
    if (const Contender* leader = contest.leader()) {
      recommendations.push_back(recommendation(contest, *leader, beliefs.scale()));
    }
  }
  return recommendations;
}

}  // namespace cenote::tuning
