#include "analysis/tuning/contest.h"

#include <algorithm>
#include <tuple>

namespace cenote::tuning {
namespace {

bool is_ruled_out(const Contender& contender) {
  return contender.has_failed || contender.has_broken_a_condition;
}

/// A fit knows nothing of the places where runs fail, and so promises the most there. The less
/// likely a run is to work, the less of its promise counts.
double worth(double improvement, double chance_to_work) {
  constexpr double hopeless = 0.1;
  constexpr double safe = 0.9;
  if (chance_to_work < hopeless) {
    return 0;
  }
  const double credible = chance_to_work < safe ? 0.1 * std::pow(chance_to_work, 3) : HUGE_VAL;
  return chance_to_work * std::min(improvement, credible);
}

}  // namespace

void Contest::enter(const Configuration& configuration) {
  Contender contender;
  for (const std::size_t setting : settings_) {
    Configuration own = valid_.space().in_setting_of(valid_.settings()[setting], configuration);
    if (positions_.contains(own) || !valid_.contains(own)) {
      return;
    }
    contender.configurations.push_back(std::move(own));
  }
  positions_[contender.configurations[0]] = contenders_.size();
  contenders_.push_back(std::move(contender));
}

const Contender* Contest::find(const Configuration& configuration) const {
  const auto found =
      positions_.find(valid_.space().in_setting_of(valid_.settings()[settings_[0]], configuration));
  return found == positions_.end() ? nullptr : &contenders_[found->second];
}

void Contest::judge(std::span<Contest> contests, const Beliefs& beliefs) {
  std::vector<Contender*> newcomers;
  for (Contest& contest : contests) {
    for (; contest.judged_ < contest.contenders_.size(); ++contest.judged_) {
      newcomers.push_back(&contest.contenders_[contest.judged_]);
    }
  }
  beliefs.judge(newcomers);
  std::ranges::for_each(contests, &Contest::set_the_bar);
}

void Contest::set_the_bar() {
  // While nothing meets the conditions, whatever does is a gain.
  double worst = -HUGE_VAL;
  for (const Contender& contender : contenders_) {
    worst = std::max(worst, contender.mean_cost);
  }
  bar_.assign(Surrogate::draws, worst + 1);
  const Contender* best = leader();
  for (const Contender& contender : contenders_) {
    if ((contender.unmeasured == 0 || &contender == best) && !is_ruled_out(contender)) {
      lower_the_bar(contender);
    }
  }
}

void Contest::lower_the_bar(const Contender& contender) {
  for (std::size_t draw = 0; draw < bar_.size(); ++draw) {
    if (contender.holds[draw]) {
      bar_[draw] = std::min(bar_[draw], contender.costs[draw]);
    }
  }
}

const Contender* Contest::leader() const {
  const auto standing = [](const Contender& it) {
    constexpr double likely = 0.5;
    return std::tuple(it.has_broken_a_condition, -std::min(it.chance_to_hold, likely),
                      it.mean_cost);
  };
  const Contender* best = nullptr;
  for (const Contender& contender : contenders_) {
    if (contender.has_succeeded && !contender.has_failed &&
        (best == nullptr || standing(contender) < standing(*best))) {
      best = &contender;
    }
  }
  return best;
}

double Contest::expected_improvement(const Contender& contender) const {
  double improvement = 0;
  double gap = 0;
  for (std::size_t draw = 0; draw < bar_.size(); ++draw) {
    improvement += contender.holds[draw] ? std::max(bar_[draw] - contender.costs[draw], 0.0) : 0;
    gap += std::abs(bar_[draw] - contender.costs[draw]);
  }
  // Of those that win in no draw, the nearest to the bar comes first.
  constexpr double slight = 1e-8;
  const double tie_break = slight * (slight + contender.chance_to_hold) / (1 + gap);
  return worth(improvement / static_cast<double>(bar_.size()), contender.chance_to_work) +
         tie_break * std::pow(slight + contender.chance_to_work, 4);
}

std::vector<Configuration> Contest::most_promising(std::size_t count) const {
  std::vector<std::pair<double, std::size_t>> ranks;
  const Contender* best = leader();
  for (std::size_t i = 0; i < contenders_.size(); ++i) {
    const Contender& it = contenders_[i];
    if (!is_ruled_out(it)) {
      ranks.emplace_back(&it == best ? -HUGE_VAL : -expected_improvement(it), i);
    }
  }
  std::ranges::sort(ranks);
  std::vector<Configuration> centres(std::min(count, ranks.size()));
  for (std::size_t i = 0; i < centres.size(); ++i) {
    centres[i] = contenders_[ranks[i].second].configurations[0];
  }
  return centres;
}

Contest::Offer Contest::best_offer() const {
  Offer best;
  for (std::size_t i = 0; i < contenders_.size(); ++i) {
    if (contenders_[i].unmeasured > 0 && !is_ruled_out(contenders_[i])) {
      const double gain = expected_improvement(contenders_[i]);
      best = gain > best.gain ? Offer{gain, i} : best;
    }
  }
  return best;
}

Configuration Contest::take(std::size_t contender) {
  Contender& taken = contenders_[contender];
  lower_the_bar(taken);
  --taken.unmeasured;
  std::ranges::rotate(taken.configurations, taken.configurations.begin() + 1);
  return taken.configurations.back();
}

}  // namespace cenote::tuning
