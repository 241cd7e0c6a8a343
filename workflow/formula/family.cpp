#include "workflow/formula/family.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "workflow/formula.h"

namespace cenote::formula {
namespace {

using Support = Family::Support;
using Noise = Family::Noise;

constexpr std::array families{
    Family{"gaussian", "identity", Support::Real, Noise::Sigma, "normal(eta[row], sigma)"},
    Family{"student", "identity", Support::Real, Noise::SigmaAndNu,
           "student_t(nu, eta[row], sigma)"},
    Family{"lognormal", "log", Support::Positive, Noise::Sigma, "lognormal(eta[row], sigma)"},
    Family{"gamma", "log", Support::Positive, Noise::Shape, "gamma(shape, shape / exp(eta[row]))"},
    Family{"bernoulli", "logit", Support::Successes, Noise::None, "bernoulli_logit(eta[row])"},
    Family{"binomial", "logit", Support::Successes, Noise::None, "binomial_logit({}, eta[row])"},
    Family{"poisson", "log", Support::Counts, Noise::None, "poisson_log(eta[row])"},
    Family{"negative_binomial", "log", Support::Counts, Noise::Shape,
           "neg_binomial(exp(eta[row]), shape)"},
    Family{"ordinal", "logit", Support::OrderedLabels, Noise::None},
    Family{"categorical", "logit", Support::Labels, Noise::None}};

}  // namespace

const Family& family_named(const std::string& name) {
  // The first of each pair is what Pool or brms calls it.
  static const std::map<std::string, std::string> aliases{{"normal", "gaussian"},
                                                          {"student_t", "student"},
                                                          {"cumulative", "ordinal"},
                                                          {"neg_binomial", "negative_binomial"},
                                                          {"negbinomial", "negative_binomial"}};
  const std::string_view usual = aliases.contains(name) ? aliases.at(name) : name;
  for (const Family& family : families) {
    if (family.name == usual) {
      return family;
    }
  }
  const UserError error = option::family.refusal("one of " + join(family_names(), ", "), name);
  throw name == "Gamma" ? error.with_advice("R's Gamma has the inverse link, and gamma the log.")
                        : error;
}

}  // namespace cenote::formula

namespace cenote {

std::vector<std::string> family_names() {
  std::vector<std::string> names(formula::families.size());
  std::ranges::transform(formula::families, names.begin(), &formula::Family::name);
  return names;
}

}  // namespace cenote
