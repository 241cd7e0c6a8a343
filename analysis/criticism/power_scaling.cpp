#include "analysis/criticism/power_scaling.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "runtime/diagnostics/diagnostics.h"
#include "runtime/diagnostics/psis.h"
#include "support/options.h"
#include "support/parallel.h"
#include "support/text.h"
#include "workflow/predict/pointwise.h"

namespace cenote {
namespace {

constexpr std::array powers{0.99, 1.01};
using Weights = std::array<Vector, powers.size()>;

Weights weights_for(const Vector& log_density) {
  const double efficiency =
      Summariser(1, log_density.size())(log_density).ess_tail / log_density.size();
  Weights weights;
  for (std::size_t i = 0; i < powers.size(); ++i) {
    weights[i].resize(log_density.size());
    math::add_scaled(weights[i], powers[i] - 1, log_density);
    smooth_log_weights(weights[i], efficiency);
    for (double& weight : weights[i]) {
      weight = std::exp(weight);
    }
  }
  return weights;
}

/// The cumulative Jensen-Shannon distance between the draws and the weighted draws, taken in
/// `order`.
double distance(std::span<const double> draws, const std::vector<std::size_t>& order,
                const Vector& weights) {
  std::array<double, 2> divergences{};
  double area = 0;
  double weighted = 0;
  for (std::size_t i = 0; i + 1 < order.size(); ++i) {
    const double width = std::abs(draws[order[i + 1]] - draws[order[i]]);
    const double plain = (i + 1.0) / order.size();
    weighted += weights[order[i]];
    const auto term = [&](double own, double other) {
      return width * ((own > 0 ? own * std::log(2 * own / (own + other)) : 0) + (other - own) / 2) /
             std::numbers::ln2;
    };
    divergences[0] += term(plain, weighted);
    divergences[1] += term(weighted, plain);
    area += width * (plain + weighted);
  }
  return area > 0
             ? std::sqrt((std::max(divergences[0], 0.0) + std::max(divergences[1], 0.0)) / area)
             : 0;
}

/// The mean slope of that distance in the power's logarithm, from whichever end shows more.
double sensitivity_of(std::span<const double> draws, const std::vector<std::size_t>& rising,
                      const Weights& weights) {
  const std::vector<std::size_t> falling(rising.rbegin(), rising.rend());
  double sum = 0;
  for (std::size_t i = 0; i < powers.size(); ++i) {
    sum += std::max(distance(draws, rising, weights[i]), distance(draws, falling, weights[i])) /
           std::abs(std::log2(powers[i]));
  }
  return sum / powers.size();
}

/// Those whose priors have no parameter in them.
std::vector<std::string> top_level(const Model& model) {
  std::set<std::string> varying;
  std::vector<std::string> top;
  for (const std::string& name : model.evaluation_order) {
    bool has_parent = false;
    ast::for_each_reference(model.at(name).statement, [&](const ast::Expression& use) {
      has_parent = has_parent || varying.contains(use.name.text);
    });
    const bool is_parameter = model.at(name).kind == Symbol::Kind::Parameter;
    if (has_parent || is_parameter) {
      varying.insert(name);
    }
    if (is_parameter && !has_parent) {
      top.push_back(name);
    }
  }
  return top;
}

std::vector<std::string> priors_to_scale(const Model& model, const std::vector<std::string>& chosen,
                                         std::vector<std::string>& notes) {
  std::vector<std::string> all = model.names(Symbol::Kind::Parameter);
  if (chosen.empty()) {
    std::vector<std::string> top = top_level(model);
    if (top.size() < all.size()) {
      notes.push_back(
          fmt::format("note: the priors at the top were scaled, those of {}; {} scales the whole "
                      "hierarchy, as ArviZ does",
                      quote_all(top), option::priors.with("all")));
    }
    return top;
  }
  if (chosen == std::vector<std::string>{"all"}) {
    return all;
  }
  for (const std::string& name : chosen) {
    if (std::ranges::count(all, name) == 0) {
      throw UserError(fmt::format("{}: the model has no parameter {}; it has {}",
                                  option::priors.name(), quote(name), quote_all(all)));
    }
  }
  return chosen;
}

}  // namespace

Sensitivity power_scale(const Posterior& fit, const PowerScalingOptions& options) {
  option::sensitivity_threshold.require(options.threshold);
  option::threads.require(options.threads);
  if (!fit.record().has_posterior()) {
    throw UserError("the fit is of a prior alone, so there is no likelihood to weigh it against");
  }
  Sensitivity result;
  const Weights of_prior = weights_for(total_log_prior(
      fit, priors_to_scale(fit.record().model, options.priors, result.notes), options.threads));
  const Weights of_likelihood = weights_for(total_log_likelihood(fit, options.threads));
  for (const LabelledShape& shape : fit.shapes()) {
    for (std::size_t i = 0; i < shape.size(); ++i) {
      result.elements.push_back({shape.element_name(i)});
    }
  }
  for_each_element(fit, options.threads, [&](std::size_t number, std::span<const double> draws) {
    Sensitivity::Element& element = result.elements[number];
    if (std::ranges::all_of(draws, [](double draw) { return std::isnan(draw); })) {
      element.to_prior = element.to_likelihood = std::nan("");  // as where a series has ended
      return;
    }
    if (!std::ranges::all_of(draws, [](double draw) { return std::isfinite(draw); })) {
      throw UserError(fmt::format("some draws of {} are not finite", quote(element.name)));
    }
    std::vector<std::size_t> rising(draws.size());
    std::iota(rising.begin(), rising.end(), 0);
    std::ranges::sort(rising, {}, [&](std::size_t i) { return draws[i]; });
    element.to_prior = sensitivity_of(draws, rising, of_prior);
    element.to_likelihood = sensitivity_of(draws, rising, of_likelihood);
    if (element.to_prior >= options.threshold) {
      element.verdict = element.to_likelihood >= options.threshold ? Sensitivity::Verdict::Conflict
                                                                   : Sensitivity::Verdict::WeakData;
    }
  });
  return result;
}

}  // namespace cenote
