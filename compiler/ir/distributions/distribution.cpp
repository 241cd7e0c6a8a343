#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>

#include <fmt/format.h>

#include "compiler/ir/distributions/between.h"
#include "compiler/ir/distributions/families.h"
#include "compiler/ir/distributions/window.h"

namespace cenote::ir {
namespace {

/// The log tails at two ends, on the side where they are small and so differ in most digits.
struct TwoTails {
  Expr larger;
  Expr smaller;
};

TwoTails small_tails(const Distribution& whole, const Interval& ends, const Exprs& given) {
  const auto at = [&](Tail tail, Expr x) { return whole.log_tail_anywhere(tail, x, given); };
  const auto [start, end] = ends;
  const Expr is_low = less(at(Tail::Lower, start), literal(start, -std::numbers::ln2));
  return {select(is_low, at(Tail::Lower, end), at(Tail::Upper, start)),
          select(is_low, at(Tail::Lower, start), at(Tail::Upper, end))};
}

/// The same at half the cost, for a symmetric distribution.
TwoTails mirrored_tails(const Distribution& whole, const Interval& ends, Exprs given) {
  Expr& location = given[whole.position_of(Role::Location).value()];
  const Expr start = ends.lower - location;
  const Expr end = ends.upper - location;
  location = literal(location, 0);
  const Expr is_low = less(start, location);
  return {whole.log_tail_anywhere(Tail::Lower, select(is_low, end, -start), given),
          whole.log_tail_anywhere(Tail::Lower, select(is_low, start, -end), given)};
}

/// The log probability of an interval as a difference of tails.
struct TailDifference {
  Expr log_mass;
  Expr is_narrow;  // so that the difference has lost its digits; nothing if that cannot be
};

TailDifference tail_difference(const Distribution& whole, const Interval& between,
                               const Exprs& given) {
  const auto at = [&](Tail tail, Expr x) { return whole.log_tail_anywhere(tail, x, given); };
  if (!between.lower) {
    return {at(Tail::Lower, between.upper)};
  }
  const Expr before =
      whole.is_discrete() ? -elementwise(Op::Floor, {-between.lower}) - 1 : between.lower;
  if (!between.upper) {
    return {at(Tail::Upper, before)};
  }
  const auto [larger, smaller] = whole.is_symmetric
                                     ? mirrored_tails(whole, between, given)
                                     : small_tails(whole, {before, between.upper}, given);
  // The tails of a huge count have fewer digits.
  const Expr least_gap =
      whole.is_discrete()
          ? elementwise(Op::Min, {1e-5 * sqrt(abs(before)) + 1e-6, literal(before, 0.1)})
          : literal(before, 1e-6);
  return {select(equal(smaller, literal(smaller, -infinity)), larger,
                 larger + log_complement(smaller - larger)),
          less(larger - smaller, least_gap * (1 - larger))};
}

}  // namespace

const std::vector<Distribution>& distributions() {
  static const std::vector<Distribution> all = [] {
    std::vector<Distribution> joined = continuous_distributions();
    joined.push_back(skew_normal_distribution());
    std::ranges::copy(count_distributions(), std::back_inserter(joined));
    std::ranges::copy(joint_distributions(), std::back_inserter(joined));
    std::ranges::copy(latency_distributions(), std::back_inserter(joined));
    return joined;
  }();
  return all;
}

Expr Interval::contains(Expr value) const {
  return combined(Op::Multiply, lower ? less_equal(lower, value) : Expr(),
                  upper ? less_equal(value, upper) : Expr());
}

Interval Interval::operator&(const Interval& other) const {
  return {combined(Op::Max, lower, other.lower), combined(Op::Min, upper, other.upper)};
}

Interval Distribution::interval(Graph& graph, const Exprs& given) const {
  const bool ends_at_one = support == Range::OpenUnit || support == Range::Binary;
  const Interval own{support != Range::Real ? graph.literal(0) : Expr(),
                     ends_at_one ? graph.literal(1) : Expr()};
  return limits ? own & limits(given) : own;
}

Expr Distribution::log_tail_anywhere(Tail tail, Expr value, const Exprs& given) const {
  const Expr x = is_discrete() ? elementwise(Op::Floor, {value}) : value;
  const auto [lower, upper] = interval(*x->graph, given);
  const Expr least = lower ? lower : literal(x, -infinity);
  const Expr is_before = is_discrete() ? less(x, least) : less_equal(x, least);
  const Expr is_after = less_equal(upper ? upper : literal(x, infinity), x);
  const auto everything_if = [&](Tail whole) { return literal(x, tail == whole ? 0 : -infinity); };
  return select(is_before, everything_if(Tail::Upper),
                select(is_after, everything_if(Tail::Lower), log_tail(tail, x, given)));
}

Expr Distribution::admits(Expr value, const Exprs& given) const {
  const Expr is_inside = contains(support, value);
  const Expr is_at_end = is_inside && closed_end ? closed_end(value, given).is_there : Expr();
  return combined(Op::Max, is_inside, is_at_end);
}

Expr Distribution::log_mass(const Interval& between, const Exprs& given) const {
  if (own_log_mass) {
    return own_log_mass(between, given);
  }
  const auto [by_tails, is_narrow] = tail_difference(*this, between, given);
  return is_narrow ? by_quadrature_unless(1 - is_narrow, by_tails, {this, false}, between, given)
                   : by_tails;
}

Expr Distribution::log_density_between(Expr value, const Interval& between,
                                       const Exprs& given) const {
  // A count's kernel is small only where the count is, and only an upper bound keeps it so.
  if (!factors || (is_discrete() && !(between.upper && is_modest_count(value)))) {
    return log_density(value, given) - log_mass(between, given);
  }
  const auto [kernel, constant, log_far_integral] = factors(value, between, given);
  const auto [by_tails, is_narrow] = tail_difference(*this, between, given);
  const Expr is_near = less(literal(value, -modest_size), by_tails);
  if (!is_narrow && log_far_integral) {
    return kernel - select(is_near, by_tails - constant, log_far_integral);
  }
  return kernel - by_quadrature_unless(is_narrow ? less(is_narrow, is_near) : is_near,
                                       by_tails - constant, {this, true}, between, given);
}

double Distribution::median(const double* given) const {
  return is_symmetric ? given[position_of(Role::Location).value()]
                      : Between::of(*this).quantile(0.5, given, {});
}

double Distribution::expected_value(const double* given, std::optional<double> slope) const {
  if (slope) {
    return log_mean_exp ? log_mean_exp(given, *slope) / *slope : none;
  }
  return mean ? mean(given) : none;
}

std::optional<std::size_t> Distribution::position_of(Role role) const {
  const auto found = std::ranges::find(arguments, role, &Argument::role);
  return found == arguments.end() ? std::nullopt
                                  : std::optional<std::size_t>(found - arguments.begin());
}

Expr Distribution::argument(Role role, const Exprs& given) const {
  const std::optional<std::size_t> position = position_of(role);
  return position ? given[*position] : Expr();
}

std::optional<std::size_t> Distribution::linear_predictor() const {
  const auto found = std::ranges::find_if(arguments, &Argument::takes_linear_predictor);
  return found == arguments.end() ? std::nullopt
                                  : std::optional<std::size_t>(found - arguments.begin());
}

std::optional<std::size_t> Distribution::first_invalid(std::span<const double> values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Ends infinite = arguments[i].infinite;
    const bool is_valid = std::isinf(values[i]) ? (values[i] < 0 ? infinite.lower : infinite.upper)
                                                : contains(arguments[i].range, values[i]);
    if (!is_valid) {
      return i;
    }
  }
  return std::nullopt;
}

std::vector<std::string> Distribution::argument_names() const {
  std::vector<std::string> names(arguments.size());
  std::ranges::transform(arguments, names.begin(), &Argument::name);
  return names;
}

std::string Distribution::describe_argument(std::size_t position) const {
  const Argument& it = arguments[position];
  return fmt::format("the {} of {}", it.name, it.owner.empty() ? name : it.owner);
}

std::string Distribution::requirement(std::size_t position) const {
  return describe_argument(position) + " must be " + describe(arguments[position].range);
}

const Distribution* find_distribution(const std::string& name) {
  const auto found = std::ranges::find(distributions(), name, &Distribution::name);
  return found == distributions().end() ? nullptr : &*found;
}

std::vector<std::string> distribution_names() {
  std::vector<std::string> names(distributions().size());
  std::ranges::transform(distributions(), names.begin(), &Distribution::name);
  return names;
}

const Distribution& flat() { return *find_distribution("flat"); }
const Distribution& normal() { return *find_distribution("normal"); }

const Distribution& remembered(const std::string& name, const std::function<Distribution()>& make) {
  static std::mutex one_at_a_time;
  static std::map<std::string, Distribution> made;
  const std::scoped_lock lock(one_at_a_time);
  const auto found = made.find(name);
  return found != made.end() ? found->second : made.emplace(name, make()).first->second;
}

Distribution composite_of(const Distribution& part, std::string name) {
  Distribution composite{.name = std::move(name),
                         .arguments = part.arguments,
                         .support = part.support,
                         .is_composite = true};
  for (Distribution::Argument& argument : composite.arguments) {
    if (argument.owner.empty()) {
      argument.owner = part.name;
    }
  }
  return composite;
}

}  // namespace cenote::ir
