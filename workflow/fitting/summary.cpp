#include "workflow/summary.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "support/options.h"
#include "support/parallel.h"
#include "support/text.h"

namespace cenote {
namespace {

constexpr double highest_rhat = 1.01;
constexpr double lowest_ess = 400;
constexpr double lowest_energy_fraction = 0.3;
constexpr std::size_t doubles_a_block = 1U << 21U;

double least_ess(const DrawSummary& element) {
  return std::min(element.ess_bulk, element.ess_tail);
}

/// `combine` passes over NaN, as fmin and fmax do.
double worst(const Summary& summary, double DrawSummary::* field,
             double (*combine)(double, double)) {
  double value = std::numeric_limits<double>::quiet_NaN();
  for (const DrawSummary& element : summary.elements) {
    value = combine(value, element.*field);
  }
  return value;
}

/// "3 parameters (the worst is 'tau', with 1.05)", or nothing if `badness` is at most 0 for all.
template <typename Badness, typename Show>
std::string offenders(const Summary& summary, const Badness& badness, const Show& show) {
  std::size_t count = 0;
  std::size_t worst_element = 0;
  for (std::size_t i = 0; i < summary.elements.size(); ++i) {
    const double amount = badness(summary.elements[i]);
    if (amount > 0 && (count++ == 0 || amount > badness(summary.elements[worst_element]))) {
      worst_element = i;
    }
  }
  if (count == 0) {
    return "";
  }
  return fmt::format("{} ({}{}: {})", counted(count, "parameter"), count > 1 ? "worst, " : "",
                     printable(summary.element_name(worst_element)),
                     show(summary.elements[worst_element]));
}

void add_mixing_warnings(const Summary& summary, std::vector<std::string>& warnings) {
  const auto warn = [&](const std::string& which, std::string_view message) {
    if (!which.empty()) {
      warnings.push_back(
          fmt::format(fmt::runtime(message), which, option::draws.name(), option::warmup.name()));
    }
  };
  const bool has_spread = summary.chains * summary.draws > 1;
  warn(offenders(
           summary,
           [&](const DrawSummary& element) {
             return std::isfinite(has_spread ? element.sd : element.mean) ? 0 : 1;
           },
           [](const DrawSummary&) { return "not finite"; }),
       "draws are infinite or undefined for {}. Check the definition, or give the parameter a "
       "proper prior.");
  warn(offenders(
           summary, [](const DrawSummary& element) { return element.rhat - highest_rhat; },
           [](const DrawSummary& element) { return fmt::format("{:.3f}", element.rhat); }),
       "R-hat is above 1.01 for {}: the chains disagree, so do not rely on these results yet. Try "
       "more {} and {}; if that does not help, the data may not identify the model, and tighter "
       "priors would.");
  warn(offenders(
           summary, [](const DrawSummary& element) { return lowest_ess - least_ess(element); },
           [](const DrawSummary& element) { return fmt::format("{:.0f}", least_ess(element)); }),
       "the effective sample size (ESS) is below 400 for {}: means and intervals are imprecise. "
       "Try more {}.");
}

bool has_mixed(const std::optional<DrawSummary>& element) {
  // A constant has NaN for both, and nothing to mix.
  const bool has_failed =
      element && (element->rhat > highest_rhat || least_ess(*element) < lowest_ess);
  return !has_failed;
}

/// `lp` shows a chain that never moved, whose parameters would pass for constants.
void add_log_density(const Posterior& draws, Summary& summary) {
  const std::vector<double> values = draws.read_statistic(Statistic::LogDensity);
  const std::vector<double> steps = draws.read_statistic(Statistic::Steps);
  for (std::size_t start = 0; summary.draws > 1 && start < values.size(); start += summary.draws) {
    const auto [least, most] = std::ranges::minmax(std::span(values).subspan(start, summary.draws));
    summary.frozen_chains += least == most && steps[start] > 0 ? 1 : 0;
  }
  summary.unsaved = draws.record().model.names(Symbol::Kind::Parameter);
  std::erase_if(summary.unsaved, [&](const std::string& name) {
    const Symbol& parameter = draws.record().model.at(name);
    return std::ranges::count(summary.shapes, name, &LabelledShape::name) > 0 ||
           (!parameter.imputed_column.empty() &&
            shape_of(draws.record().model, draws.record().data, parameter).size() == 0);
  });
  if (!summary.unsaved.empty()) {
    summary.log_density = Summariser(summary.chains, summary.draws)(values);
  }
}

void add_label_probabilities(const Posterior& draws, const LabelledShape& shape, Summary& summary) {
  const std::vector<std::string> labels =
      labels_taken_by(draws.record().model, draws.record().data, shape.name);
  if (labels.empty()) {
    return;
  }
  std::map<double, std::size_t> position_of;
  for (const double code : codes_of_labels(labels)) {
    position_of.emplace(code, position_of.size());
  }
  Vector counts(shape.size() * labels.size());
  const std::size_t block = 1 + doubles_a_block / std::max<std::size_t>(1, shape.size());
  for (std::size_t first = 0; first < draws.all_draws(); first += block) {
    const Vector codes = draws.read_draws(shape, first, std::min(block, draws.all_draws() - first));
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (const auto found = position_of.find(codes[i]); found != position_of.end()) {
        ++counts[i % shape.size() * labels.size() + found->second];
      }
    }
  }
  for (double& count : counts) {
    count /= static_cast<double>(draws.all_draws());
  }
  summary.label_probabilities[shape.name] = {labels, std::move(counts)};
}

void add_sick_chains(const Posterior& draws, Summary& summary) {
  constexpr std::size_t fewest_draws_to_judge = 100;
  const std::vector<double> rates = draws.read_statistic(Statistic::AcceptanceRate);
  const std::vector<double> irreversible = draws.read_statistic(Statistic::Irreversible);
  summary.mean_acceptance_rate = math::mean(rates);
  for (std::size_t chain = 0; chain < summary.chains; ++chain) {
    Health health;
    for (std::size_t i = chain * summary.draws; i < (chain + 1) * summary.draws; ++i) {
      health.add(rates[i], irreversible[i] == 1);
    }
    if (health.draws >= fewest_draws_to_judge &&
        health.is_sick(draws.record().sampler.target_acceptance)) {
      summary.sick_chains[chain] = health;
    }
  }
}

std::string warning_of_sick_chains(const Summary& summary) {
  const auto& [number, health] = *std::ranges::min_element(
      summary.sick_chains, {}, [](const auto& chain) { return chain.second.acceptance_rate(); });
  return fmt::format(
      "the step is too long for the posterior in {} of {} (chain {} accepted {:.0f}% of its steps, "
      "and {:.0f}% of its transitions ended on a step that could not be retraced), so the results "
      "may be biased. Try {} and more {}, or tighter priors on the scales.",
      summary.sick_chains.size(), counted(summary.chains, "chain"), number + 1,
      100 * health.acceptance_rate(), 100 * health.irreversible_share(),
      option::target_accept.with(0.99), option::warmup.name());
}

/// The threads share out one block of elements, and the first of them reads the next block before
/// it joins in.
std::vector<DrawSummary> summarise_elements(const Posterior& draws, std::size_t threads) {
  std::vector<DrawSummary> elements(total_size(draws.shapes()));
  const std::size_t length = draws.chains() * draws.draws();
  const std::size_t block = std::max<std::size_t>(1, doubles_a_block / length);
  const auto read_from = [&](std::size_t first) {
    return first < elements.size()
               ? draws.read_elements(first, std::min(block, elements.size() - first))
               : Vector();
  };
  std::vector<Summariser> summarisers(
      std::min(threads, block),
      Summariser(draws.chains(), draws.draws(), !draws.record().approximation));
  Vector values = read_from(0);
  for (std::size_t first = 0; first < elements.size(); first += block) {
    Vector following;
    std::atomic<std::size_t> next = 0;
    parallel_for(summarisers.size(), threads, [&](std::size_t worker) {
      if (worker == 0) {
        following = read_from(first + block);
      }
      for (std::size_t i = next++; i < values.size() / length; i = next++) {
        elements[first + i] = summarisers[worker](std::span(values).subspan(i * length, length));
      }
    });
    values = std::move(following);
  }
  return elements;
}

}  // namespace

std::string Summary::element_name(std::size_t element) const {
  return cenote::element_name(shapes, element);
}

std::size_t Summary::lines() const {
  std::size_t count = elements.size();
  for (const auto& [name, own] : label_probabilities) {
    count += own.probabilities.size() - own.probabilities.size() / own.labels.size();
  }
  return count;
}

double Summary::largest_rhat() const { return worst(*this, &DrawSummary::rhat, std::fmax); }
double Summary::least_bulk_ess() const { return worst(*this, &DrawSummary::ess_bulk, std::fmin); }
double Summary::least_tail_ess() const { return worst(*this, &DrawSummary::ess_tail, std::fmin); }

bool Summary::has_converged() const {
  if (approximation) {
    return approximation->warnings().empty();
  }
  return largest_rhat() <= highest_rhat && least_bulk_ess() >= lowest_ess &&
         least_tail_ess() >= lowest_ess && has_mixed(log_density) && modes.is_weighed_with(1);
}

/// One long excursion costs ESS as the square of its share of the draws, so ESS grows that fast at
/// best. Chains that stay apart have an ESS near their number, however long they run.
bool Summary::may_converge_with(std::size_t times_the_draws) const {
  const double least = std::fmin(std::fmin(least_bulk_ess(), least_tail_ess()),
                                 log_density ? least_ess(*log_density) : NAN);
  return least * times_the_draws * times_the_draws >= lowest_ess && frozen_chains == 0 &&
         modes.is_weighed_with(times_the_draws);
}

std::vector<std::string> Summary::warnings() const {
  if (approximation) {
    return approximation->warnings();
  }
  std::vector<std::string> all = modes.warnings();
  const std::size_t total = chains * draws;
  if (divergences > 0) {
    all.push_back(fmt::format(
        "{} of {} transitions diverged: the sampler could not follow the posterior everywhere, so "
        "the results may be biased. Try {}, or tighter priors on the scales.",
        divergences, total,
        option::target_accept.with(mean_acceptance_rate < 0.94 ? 0.95 : 0.995)));
  }
  if (!sick_chains.empty()) {
    all.push_back(warning_of_sick_chains(*this));
  }
  if (std::isnan(largest_rhat())) {
    all.emplace_back(
        fmt::format("convergence cannot be judged, because there are too few draws or they never "
                    "change. Try more {}.",
                    option::draws.name()));
  }
  if (frozen_chains > 0) {
    all.push_back(
        fmt::format("the density never changed in {} of {}, so do not rely on these results. The "
                    "posterior may be improper; give each parameter a proper prior.",
                    frozen_chains, counted(chains, "chain")));
  }
  add_mixing_warnings(*this, all);
  if (!has_mixed(log_density)) {
    all.push_back(fmt::format(
        "the log density has R-hat {:.3f} and ESS {:.0f}, so parameters that {} left out have not "
        "converged, and those kept may be wrong too. Try more {}.",
        log_density->rhat, least_ess(*log_density), option::keep.name(), option::draws.name()));
  }
  if (saturated_trees > 0) {
    all.push_back(
        fmt::format("{} of {} trees were cut off at depth {}: that alone makes the sampler slow, "
                    "not wrong. Try {}, or center and scale the columns.",
                    saturated_trees, total, max_depth, option::max_depth.with(max_depth + 2)));
  }
  if (least_energy_fraction < lowest_energy_fraction) {
    all.push_back(fmt::format(
        "E-BFMI is {:.2f} in a chain, below 0.3: the sampler may miss the posterior's tails. Try "
        "priors with lighter tails.",
        least_energy_fraction));
  }
  for (std::string& warning : all) {
    warning.insert(0, "warning: ");
  }
  return all;
}

Summary summarise(const Posterior& draws, std::size_t threads) {
  option::threads.require(threads);
  const std::size_t max_depth = draws.record().sampler.max_depth;
  Summary summary{draws.shapes(), summarise_elements(draws, threads), draws.chains(),
                  draws.draws()};
  const std::size_t length = summary.chains * summary.draws;
  for (const LabelledShape& shape : summary.shapes) {
    add_label_probabilities(draws, shape, summary);
  }
  summary.approximation = draws.record().approximation;
  if (summary.approximation) {
    summary.least_energy_fraction = std::numeric_limits<double>::quiet_NaN();
    return summary;
  }
  add_log_density(draws, summary);
  summary.max_depth = max_depth;
  summary.divergences = std::ranges::count(draws.read_statistic(Statistic::Diverging), 1.0);
  summary.saturated_trees = std::ranges::count(draws.read_statistic(Statistic::TreeDepth),
                                               static_cast<double>(max_depth));
  add_sick_chains(draws, summary);
  summary.modes = draws.record().modes;
  const std::vector<double> energies = draws.read_statistic(Statistic::Energy);
  summary.least_energy_fraction = std::numeric_limits<double>::quiet_NaN();
  for (std::size_t start = 0; start < length; start += summary.draws) {
    summary.least_energy_fraction =
        std::fmin(summary.least_energy_fraction,
                  energy_fraction(std::span(energies).subspan(start, summary.draws)));
  }
  return summary;
}

}  // namespace cenote
