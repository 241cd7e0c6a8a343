#include "analysis/fourier/sparse/wander.h"

#include <cmath>

#include "analysis/fourier/sparse/grow.h"

namespace cenote::fourier {
namespace {

// The prior. Scales are of a standardised target, and uniform in their logarithms.
constexpr double one_pattern_more = 0.9;
constexpr double one_option_more = 0.5;
constexpr double share_of_odd = 0.1;
constexpr double share_of_new_options = 0.35;
constexpr double least_prior_sd = 0.01;
constexpr double greatest_prior_sd = 3;

}  // namespace

Wanderer::Wanderer(const Sample& sample, Regression start, Rng& rng)
    : sample_(sample),
      current_(std::move(start)),
      log_evidence_(current_.log_evidence()),
      rng_(rng) {}

void Wanderer::step() {
  using Move = double (Wanderer::*)(Regression&);
  static constexpr std::array<Move, 10> moves{
      &Wanderer::add_pattern,    &Wanderer::add_pattern,    &Wanderer::remove_pattern,
      &Wanderer::remove_pattern, &Wanderer::change_pattern, &Wanderer::change_pattern,
      &Wanderer::change_pattern, &Wanderer::change_pattern, &Wanderer::change_prior_sd,
      &Wanderer::change_noise_sd};
  Regression changed = current_;
  const double ratio = (this->*moves[rng_.below(moves.size())])(changed);
  if (ratio == 0) {
    return;
  }
  const double log_evidence = changed.log_evidence();
  if (rng_.uniform() < ratio * std::exp(log_evidence - log_evidence_)) {
    current_ = std::move(changed);
    log_evidence_ = log_evidence;
  }
}

double Wanderer::add_pattern(Regression& changed) {
  Pattern pattern{rng_.uniform() < share_of_odd ? Pattern::Kind::Odd : Pattern::Kind::All};
  bool is_sound = changed.size() < most_patterns && add_option(pattern);
  while (is_sound && rng_.uniform() < one_option_more) {
    is_sound = add_option(pattern);
  }
  if (!is_sound) {
    return 0;
  }
  changed.put(changed.size(), std::move(pattern), random_prior_sd());
  return one_pattern_more;
}

double Wanderer::remove_pattern(Regression& changed) {
  if (changed.size() == 0) {
    return 0;
  }
  changed.remove(rng_.below(changed.size()));
  return 1 / one_pattern_more;
}

/// Takes an option away, adds one, or both.
double Wanderer::change_pattern(Regression& changed) {
  if (changed.size() == 0) {
    return 0;
  }
  const std::size_t i = rng_.below(changed.size());
  Pattern pattern = changed.pattern(i);
  const std::size_t way = rng_.below(3);
  if (way != 0) {
    pattern.values.erase(random_option(pattern));
  }
  if ((way != 1 && !add_option(pattern)) || pattern.values.empty()) {
    return 0;
  }
  const double gained = 1.0 * pattern.values.size() - changed.pattern(i).values.size();
  changed.put(i, std::move(pattern), changed.prior_sd(i));
  return std::pow(one_option_more, gained);
}

double Wanderer::change_prior_sd(Regression& changed) {
  if (changed.size() == 0) {
    return 0;
  }
  changed.set_prior_sd(rng_.below(changed.size()), random_prior_sd());
  return 1;
}

double Wanderer::change_noise_sd(Regression& changed) {
  changed.set_noise_sd(changed.noise_sd() *
                       std::exp(2 * rng_.normal() / std::sqrt(sample_.rows())));
  return changed.noise_sd() >= least_noise_sd ? 1 : 0;
}

bool Wanderer::add_option(Pattern& pattern) {
  const std::vector<std::uint32_t>& all = sample_.varying_options;
  std::uint32_t option = all[rng_.below(all.size())];
  if (current_.size() > 0 && rng_.uniform() > share_of_new_options) {
    option = random_option(current_.pattern(rng_.below(current_.size())));
  }
  return pattern.values.size() < highest_degree &&
         pattern.values.emplace(option, rng_.below(2) == 1).second;
}

std::uint32_t Wanderer::random_option(const Pattern& pattern) {
  const auto place = static_cast<std::ptrdiff_t>(rng_.below(pattern.values.size()));
  return std::next(pattern.values.begin(), place)->first;
}

double Wanderer::random_prior_sd() {
  return least_prior_sd * std::pow(greatest_prior_sd / least_prior_sd, rng_.uniform());
}

}  // namespace cenote::fourier
