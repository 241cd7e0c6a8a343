#include "exact_laws.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/bernoulli.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>

namespace cenote::test::exact {
namespace {

using Big = boost::multiprecision::cpp_bin_float_100;
using Bigs = std::vector<Big>;
using A = const Bigs&;

const Big& pi() {
  static const Big value = boost::math::constants::pi<Big>();
  return value;
}

Big power_of_e(const Big& x) { return x < -1e8 ? Big(0) : exp(x < 1e8 ? x : Big(1e8)); }

/// Halley's steps from a double's logarithm, which are much quicker than Boost's series.
Big ln(const Big& x) {
  int twos = 0;
  const Big mantissa = frexp(x, &twos);
  if (x <= 0 || isinf(x)) {
    return x <= 0 ? -HUGE_VAL : HUGE_VAL;
  }
  Big result = std::log(static_cast<double>(mantissa));
  for (int step = 0; step < 2; ++step) {
    const Big reached = exp(result);
    result += 2 * (mantissa - reached) / (mantissa + reached);
  }
  return result + twos * boost::math::constants::ln_two<Big>();
}

Big softplus(const Big& x) { return (x > 0 ? x : Big(0)) + ln(1 + power_of_e(-abs(x))); }

/// Stirling's series.
Big ln_gamma(Big x) {
  Big product = 1;
  for (; x < 200; x += 1) {
    product *= x;
  }
  static const Big constant = ln(2 * pi()) / 2;
  Big sum = (x - 0.5) * ln(x) - x + constant - ln(product);
  Big power = x;
  for (int n = 1; n < 30; ++n, power *= x * x) {
    sum += boost::math::bernoulli_b2n<Big>(n) / (2 * n * (2 * n - 1) * power);
  }
  return sum;
}

/// The normal density over its upper tail, from 8 up.
Big laplaces_fraction(const Big& size) {
  Big fraction = size;
  for (int n = 6 + static_cast<int>(1500 / size) + (size < 1e6 ? 12 : 0); n > 0; --n) {
    fraction = size + n / fraction;
  }
  return fraction;
}

/// By a power series near zero, and else by Laplace's continued fraction.
Big ln_normal_cdf(const Big& x) {
  if (x > 22) {
    return 0;
  }
  static const Big constant = ln(2 * pi()) / 2;
  const Big square = x * x;
  const Big log_density = -square / 2 - constant;
  const Big size = abs(x);
  if (size < 8) {
    Big sum = 0;
    Big term = x;
    for (int odd = 3; abs(term) > 1e-100 * abs(sum); odd += 2) {
      sum += term;
      term *= square / odd;
    }
    return ln(0.5 + exp(log_density) * sum);
  }
  const Big fraction = laplaces_fraction(size);
  return x < 0 ? Big(log_density - ln(fraction)) : ln(1 - exp(log_density) / fraction);
}

enum class Kind { Location, Positive, Chance, Logarithm, Trials };
enum class Support { Real, Positive, Unit, Count };

struct Point {
  Big x;
  Big log_x = 0;
  Big log_rest = 0;  // of 1 - x
};

using Density = std::function<Big(const Point&)>;

struct Law {
  Support support;
  std::vector<Kind> kinds;
  Density (*density)(A);
  Big (*centre)(A);  // the peak, of the logarithm or the log odds where those are unbounded
  double (*first_step)(const Doubles&) = nullptr;  // from there, if it has detail that is narrow
};

Density normal(const Big& location, const Big& scale, const Big& more = 0) {
  return [=, c = more - ln(2 * pi() * scale * scale) / 2](const Point& p) {
    return c - (p.x - location) * (p.x - location) / (2 * scale * scale);
  };
}

Big student_constant(const Big& freedom, const Big& scale) {
  return ln_gamma((freedom + 1) / 2) - ln_gamma(freedom / 2) - ln(freedom * pi()) / 2 - ln(scale);
}

Density student(const Big& freedom, const Big& location, const Big& scale) {
  return [=, c = student_constant(freedom, scale)](const Point& p) {
    const Big z = (p.x - location) / scale;
    return c - (freedom + 1) / 2 * ln(1 + z * z / freedom);
  };
}

Density half_student(const Big& freedom, const Big& scale) {
  return [=, c = student_constant(freedom, scale / 2), shift = ln(freedom * scale * scale)](
             const Point& p) { return c - (freedom + 1) / 2 * softplus(2 * p.log_x - shift); };
}

Density gamma(const Big& shape, const Big& rate) {
  return [=, c = shape * ln(rate) - ln_gamma(shape)](const Point& p) {
    return c + (shape - 1) * p.log_x - rate * p.x;
  };
}

Density binomial(const Big& trials, const Big& log_odds) {
  return [=, c = ln_gamma(trials + 1) - trials * softplus(log_odds)](const Point& p) {
    return c - ln_gamma(p.x + 1) - ln_gamma(trials - p.x + 1) + p.x * log_odds;
  };
}

Density poisson(const Big& log_rate) {
  return [=, rate = exp(log_rate)](const Point& p) {
    return p.x * log_rate - rate - ln_gamma(p.x + 1);
  };
}

Density laplace(A a) {
  return [=, c = ln(2 * a[1])](const Point& p) { return -abs(p.x - a[0]) / a[1] - c; };
}

Density logistic(A a) {
  return [=, c = ln(a[1])](const Point& p) {
    const Big z = (p.x - a[0]) / a[1];
    return -z - 2 * softplus(-z) - c;
  };
}

Density skew_normal(A a) {
  return [=, twice_normal = normal(a[0], a[1], ln(2))](const Point& p) {
    return twice_normal(p) + ln_normal_cdf(a[2] * (p.x - a[0]) / a[1]);
  };
}

Density lognormal(A a) {
  return [of_log = normal(a[0], a[1])](const Point& p) { return of_log({p.log_x}) - p.log_x; };
}

Density inv_gamma(A a) {
  return [=, c = a[0] * ln(a[1]) - ln_gamma(a[0])](const Point& p) {
    return c - (a[0] + 1) * p.log_x - a[1] * power_of_e(-p.log_x);
  };
}

Density weibull(A a) {
  return [=, c = ln(a[0]), log_scale = ln(a[1])](const Point& p) {
    const Big log_power = a[0] * (p.log_x - log_scale);
    return c - p.log_x + log_power - power_of_e(log_power);
  };
}

Density beta(A a) {
  return [=, c = ln_gamma(a[0] + a[1]) - ln_gamma(a[0]) - ln_gamma(a[1])](const Point& p) {
    return c + (a[0] - 1) * p.log_x + (a[1] - 1) * p.log_rest;
  };
}

Density neg_binomial(A a) {
  return [=, c = a[1] * ln(a[1] / (a[0] + a[1])) - ln_gamma(a[1]),
          log_chance = ln(a[0] / (a[0] + a[1]))](const Point& p) {
    return c + ln_gamma(p.x + a[1]) - ln_gamma(p.x + 1) + p.x * log_chance;
  };
}

Density beta_binomial(A a) {
  return [=, c = ln_gamma(a[0] + 1) + ln_gamma(a[1] + a[2]) - ln_gamma(a[1]) - ln_gamma(a[2]) -
                 ln_gamma(a[0] + a[1] + a[2])](const Point& p) {
    return c - ln_gamma(p.x + 1) - ln_gamma(a[0] - p.x + 1) + ln_gamma(p.x + a[1]) +
           ln_gamma(a[0] - p.x + a[2]);
  };
}

Density gumbel(A a) {
  return [=, c = ln(a[1])](const Point& p) {
    const Big z = (p.x - a[0]) / a[1];
    return -z - power_of_e(-z) - c;
  };
}

Density pareto(A a) {
  return [=, c = ln(a[1]) + a[1] * ln(a[0])](const Point& p) { return c - (a[1] + 1) * p.log_x; };
}

Density skew_laplace(A a) {
  return [=, c = ln(2 * a[2] * (1 - a[2]) / a[1])](const Point& p) {
    return c - 2 * (p.x < a[0] ? a[2] - 1 : a[2]) * (p.x - a[0]) / a[1];
  };
}

Density exp_mod_normal(A a) {
  return [=, c = ln(a[2]), s = Big(a[2] * a[1])](const Point& p) {
    const Big z = (p.x - a[0]) / a[1];
    // Where s is huge, the terms of the textbook form cancel in more digits than there are.
    return s - z > 8 ? Big(c - z * z / 2 - ln(sqrt(2 * pi()) * laplaces_fraction(s - z)))
                     : Big(c + s * (s / 2 - z) + ln_normal_cdf(z - s));
  };
}

Big first(A a) { return a[0]; }
Big log_first(A a) { return ln(a[0]); }
Big log_second(A a) { return ln(a[1]); }
Big log_ratio(A a) { return ln(a[0] / a[1]); }
Big logit(const Big& chance) { return ln(chance / (1 - chance)); }

const std::map<std::string, Law>& laws() {
  using enum Kind;
  constexpr Support real = Support::Real;
  constexpr Support positive = Support::Positive;
  constexpr Support count = Support::Count;
  static const std::map<std::string, Law> all{
      {"normal", {real, {Location, Positive}, [](A a) { return normal(a[0], a[1]); }, first}},
      {"student_t",
       {real,
        {Positive, Location, Positive},
        [](A a) { return student(a[0], a[1], a[2]); },
        [](A a) { return a[1]; }}},
      {"cauchy", {real, {Location, Positive}, [](A a) { return student(1, a[0], a[1]); }, first}},
      {"laplace", {real, {Location, Positive}, laplace, first}},
      {"logistic", {real, {Location, Positive}, logistic, first}},
      {"skew_normal",
       {real,
        {Location, Positive, Location},
        skew_normal,
        first,
        [](const Doubles& a) { return a[1] / (1 + std::abs(a[2])); }}},
      {"exponential",
       {positive, {Positive}, [](A a) { return gamma(1, a[0]); }, [](A a) { return -ln(a[0]); }}},
      {"half_normal",
       {positive, {Positive}, [](A a) { return normal(0, a[0], ln(2)); }, log_first}},
      {"half_cauchy", {positive, {Positive}, [](A a) { return half_student(1, a[0]); }, log_first}},
      {"half_student_t",
       {positive, {Positive, Positive}, [](A a) { return half_student(a[0], a[1]); }, log_second}},
      {"lognormal", {positive, {Logarithm, Positive}, lognormal, first}},
      {"gamma", {positive, {Positive, Positive}, [](A a) { return gamma(a[0], a[1]); }, log_ratio}},
      {"inv_gamma", {positive, {Positive, Positive}, inv_gamma, [](A a) { return -log_ratio(a); }}},
      {"weibull", {positive, {Positive, Positive}, weibull, log_second}},
      {"beta", {Support::Unit, {Positive, Positive}, beta, log_ratio}},
      {"bernoulli", {count, {Chance}, [](A a) { return binomial(1, logit(a[0])); }}},
      {"bernoulli_logit", {count, {Logarithm}, [](A a) { return binomial(1, a[0]); }}},
      {"binomial", {count, {Trials, Chance}, [](A a) { return binomial(a[0], logit(a[1])); }}},
      {"binomial_logit", {count, {Trials, Logarithm}, [](A a) { return binomial(a[0], a[1]); }}},
      {"poisson", {count, {Positive}, [](A a) { return poisson(ln(a[0])); }}},
      {"poisson_log", {count, {Logarithm}, [](A a) { return poisson(a[0]); }}},
      {"beta_binomial", {count, {Trials, Positive, Positive}, beta_binomial}},
      {"gumbel",
       {real, {Location, Positive}, gumbel, first, [](const Doubles& a) { return a[1]; }}},
      {"pareto", {positive, {Positive, Positive}, pareto, log_first}},
      {"skew_double_exponential", {real, {Location, Positive, Chance}, skew_laplace, first}},
      {"exp_mod_normal",
       {real,
        {Location, Positive, Positive},
        exp_mod_normal,
        first,
        [](const Doubles& a) { return a[1]; }}},
      {"neg_binomial", {count, {Positive, Positive}, neg_binomial}},
  };
  return all;
}

Point point_of(const Law& law, const Big& x) {
  const bool has_log = law.support == Support::Positive || law.support == Support::Unit;
  return {x, has_log ? ln(x) : 0, law.support == Support::Unit ? ln(1 - x) : 0};
}

/// Of the value, its logarithm or its log odds.
Point point_at(const Law& law, const Big& place) {
  if (law.support == Support::Unit) {
    const Big log_rest = -softplus(place);
    return {power_of_e(place + log_rest), place + log_rest, log_rest};
  }
  return law.support == Support::Positive ? Point{power_of_e(place), place} : Point{place};
}

/// A density, and the same with each argument moved a little.
class Differences {
 public:
  Differences(const Law& law, const Doubles& arguments) {
    const Bigs given(arguments.begin(), arguments.end());
    density_ = law.density(given);
    for (std::size_t i = 0; i < given.size(); ++i) {
      Bigs moved = given;
      steps_.emplace_back(law.kinds[i] == Kind::Trials ? 0 : 1e-45 * std::abs(arguments[i]));
      moved[i] += steps_.back();
      moved_.push_back(law.density(moved));
    }
  }

  Big operator()(const Point& point) const { return density_(point); }

  /// The log density, then its slopes.
  Bigs all(const Point& point) const {
    Bigs found{density_(point)};
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      found.push_back(steps_[i] == 0 ? Big(0) : (moved_[i](point) - found[0]) / steps_[i]);
    }
    return found;
  }

 private:
  Density density_;
  std::vector<Density> moved_;
  Bigs steps_;
};

LogValue rounded(const Bigs& all) {
  LogValue result{static_cast<double>(all[0])};
  for (std::size_t i = 1; i < all.size(); ++i) {
    result.slopes.push_back(static_cast<double>(all[i]));
  }
  return result;
}

struct Node {
  Point point;
  Big log_width;
};

void add_gauss_points(const Law& law, const Big& from, const Big& to, std::vector<Node>& nodes) {
  using Rule = boost::math::quadrature::gauss<double, 10>;
  for (std::size_t i = 0; i < 2 * Rule::abscissa().size(); ++i) {
    const double offset = Rule::abscissa()[i / 2] * (i % 2 == 0 ? 0.5 : -0.5);
    const Point point = point_at(law, from + (to - from) * (0.5 + Big(offset)));
    const double width = static_cast<double>(abs(to - from)) * Rule::weights()[i / 2] / 2;
    nodes.push_back({point, std::log(width) + point.log_x + point.log_rest});
  }
}

/// Panels of ten Gauss points from the peak to an end, over which the density changes little.
void add_panels(const Law& law, const Differences& density, const Big& peak, const Big& end,
                double t, double first_step, std::vector<Node>& nodes) {
  const auto log_height = [&](const Big& place) {
    const Point point = point_at(law, place);
    return static_cast<Big>(density(point) + point.log_x + point.log_rest);
  };
  const auto exponent = [&](const Big& place) {
    return std::max(-80.0, t * static_cast<double>(point_at(law, place).x));
  };
  const Big top = log_height(peak);
  Big step = end > peak ? first_step : -first_step;
  Big here = top;
  for (Big from = peak; from != end;) {
    const Big to = abs(step) < abs(end - from) ? from + step : end;
    const Big there = log_height(to);
    const bool may_bend = law.support != Support::Real && std::min(abs(from), abs(to)) < 100;
    const double allowed = from == peak ? 0.1 : here > top - 25 ? 3 : 12;
    if (abs(there - here) > allowed || (may_bend && abs(to - from) > 3) ||
        (t > 0 && std::abs(exponent(to) - exponent(from)) > 4)) {
      step = (to - from) / (abs(there - here) > 1e4 ? 10 : 1.5);
      continue;
    }
    add_gauss_points(law, from, to, nodes);
    // A power of x may outweigh so low a density, but only up to a finite end.
    if (there < top - 45 && (isinf(end) || log_height(end) < top - 400)) {
      return;
    }
    step = 1.5 * (to - from);
    from = to;
    here = there;
  }
}

std::vector<Node> nodes_between(const Law& law, const Doubles& arguments,
                                const Differences& density, double lower, double upper, double t) {
  std::vector<Node> nodes;
  if (law.support == Support::Count) {
    for (Big count = lower; count <= upper; count += 1) {
      nodes.push_back({{count}, 0});
    }
    return nodes;
  }
  const auto place_of = [&](double x) {
    const Point point = point_of(law, law.support == Support::Unit ? std::min(x, 1.0) : x);
    return law.support == Support::Real ? point.x : Big(point.log_x - point.log_rest);
  };
  const Big peak = std::clamp(law.centre({arguments.begin(), arguments.end()}), place_of(lower),
                              place_of(upper));
  const double first_step = law.first_step != nullptr ? law.first_step(arguments) : 1e20;
  add_panels(law, density, peak, place_of(lower), t, first_step, nodes);
  add_panels(law, density, peak, place_of(upper), t, first_step, nodes);
  return nodes;
}

}  // namespace

std::vector<std::string> law_names() {
  std::vector<std::string> names;
  for (const auto& entry : laws()) {
    names.push_back(entry.first);
  }
  return names;
}

Doubles extreme_arguments(const std::string& law, Rng& rng) {
  Doubles arguments;
  for (const Kind kind : laws().at(law).kinds) {
    const double logarithm = (rng.uniform() < 0.3 ? 6 : 40) * (2 * rng.uniform() - 1);
    const double size = std::exp(logarithm);
    const std::map<Kind, double> by_kind{{Kind::Location, rng.uniform() < 0.5 ? size : -size},
                                         {Kind::Positive, size},
                                         {Kind::Chance, size / (1 + size * (1 + 1e-15))},
                                         {Kind::Logarithm, logarithm},
                                         {Kind::Trials, std::ceil(std::max(size, 1 / size))}};
    arguments.push_back(by_kind.at(kind));
  }
  return arguments;
}

LogValue log_density(const std::string& law, const Doubles& arguments, double x) {
  return rounded(Differences(laws().at(law), arguments).all(point_of(laws().at(law), x)));
}

double slope_by_value(const std::string& law, const Doubles& arguments, double x) {
  const Law& it = laws().at(law);
  const Density density = it.density({arguments.begin(), arguments.end()});
  const Big step = Big(x) * 1e-45;
  return static_cast<double>((density(point_of(it, x + step)) - density(point_of(it, x))) / step);
}

std::optional<LogValue> log_upper_tail(const std::string& law, const Doubles& arguments,
                                       int least) {
  const Differences density(laws().at(law), arguments);
  Bigs tail(1 + arguments.size());
  tail[0] = 1;
  for (int count = 0; count < least; ++count) {
    const Bigs term = density.all({count});
    const Big chance = power_of_e(term[0]);
    for (std::size_t i = 0; i < tail.size(); ++i) {
      tail[i] -= i == 0 ? chance : chance * term[i];
    }
  }
  if (tail[0] < 1e-25) {
    return std::nullopt;
  }
  for (std::size_t i = tail.size(); i-- > 0;) {
    tail[i] = i == 0 ? ln(tail[0]) : tail[i] / tail[0];
  }
  return rounded(tail);
}

Part between(const std::string& law, const Doubles& arguments, double lower, double upper, double x,
             double t) {
  const Law& it = laws().at(law);
  const Differences density(it, arguments);
  Part part;
  std::vector<Bigs> terms;
  for (const auto& [point, log_width] : nodes_between(it, arguments, density, lower, upper, t)) {
    terms.push_back(density.all(point));
    terms.back()[0] += log_width;
    part.values.push_back(static_cast<double>(point.x));
  }
  const Big top = std::ranges::max(terms, {}, [](const Bigs& term) { return term[0]; })[0];
  Bigs mass(1 + arguments.size());
  for (const Bigs& term : terms) {
    const double weight = std::exp(static_cast<double>(term[0] - top));
    for (std::size_t i = 0; i < mass.size(); ++i) {
      mass[i] += i == 0 ? Big(weight) : weight * term[i];
    }
  }
  Bigs within = density.all(point_of(it, x));
  for (std::size_t i = mass.size(); i-- > 0;) {
    mass[i] = i == 0 ? Big(top + ln(mass[0])) : mass[i] / mass[0];
    within[i] -= mass[i];
  }
  for (const Bigs& term : terms) {
    part.log_weights.push_back(static_cast<double>(term[0] - mass[0]));
  }
  part.log_mass = rounded(mass);
  part.log_density = rounded(within);
  return part;
}

double Part::log_average(const std::function<double(double)>& log_of) const {
  Doubles logs = log_weights;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    logs[i] += log_of(values[i]);
  }
  const double top = std::ranges::max(logs);
  double sum = 0;
  for (const double term : logs) {
    sum += std::exp(term - top);
  }
  return top + std::log(sum);
}

double Part::average(const std::function<double(double)>& of) const {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    sum += std::exp(log_weights[i]) * of(values[i]);
  }
  return sum;
}

}  // namespace cenote::test::exact
