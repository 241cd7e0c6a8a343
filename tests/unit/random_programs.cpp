#include "random_programs.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cenote::test {
namespace {

std::size_t below(Rng& rng, std::size_t limit) {
  return static_cast<std::size_t>(rng.uniform() * limit);
}

std::string one_of(Rng& rng, const std::vector<std::string>& choices) {
  return choices[below(rng, choices.size())];
}

std::string positive_prior(Rng& rng) {
  return one_of(rng, {"exponential(2)", "half_normal(width)", "half_cauchy(1)",
                      "half_student_t(4, 2)", "lognormal(0, 0.5)", "gamma(2, 3)", "inv_gamma(3, 2)",
                      "weibull(1.5, 1)", "uniform(0.1, 3)", "beta(2, 3)", "half_flat()"});
}

struct Term {
  const char* statements;  // {0} is a positive prior
  const char* expression;
};

std::vector<Term> terms() {
  return {
      {"b0 ~ normal(0.3, 2)", "b0"},
      {"b1 ~ flat()", "b1 * u / width"},
      {"b[k] ~ normal(0, width)", "sum(k, b[k] * x[k])"},
      {"am ~ normal(1, 1)\nas ~ {0}\na[g] ~ normal(am + 5, as)", "a[g] - 5"},
      {"cm[k] ~ normal(0, 1)\ncs[k] ~ {0}\nc[g, k] ~ normal(cm[k], cs[k])",
       "mean(k, x[k] * c[g, k])"},
      {"dl ~ normal(0, 1)\nds ~ {0}\ndf[f] ~ normal(0, ds)\nd[g] ~ normal(df[f] + dl * level[g], "
       "0.7)",
       "d[g] * u"},
      {"es ~ {0}\ne[h] ~ normal(0, es)", "e[h]"},
      {"ps ~ {0}\np[g, h] ~ normal(0, ps)", "p[g, h]"},
      {"qs ~ {0}\nqz[g] ~ normal(0, 1)\nq[g] = qs * qz[g]", "-q[g]"},
      {"rs[k] ~ {0}\nrz[k] ~ normal(0, 1)", "sum(k, rz[k] * rs[k] * (x[k] - mean(row, x[k])))"},
      {"s[h] ~ normal(0, 1)\nsc[h] = s[h] - mean(h, s[h])", "sc[h]"},
      {"dim pair = one, two\nos[pair] ~ {0}\nrho[pair, pair] ~ lkj(2)\n"
       "o[h, pair] ~ normal(0.2, os[pair]) correlated by rho",
       R"(o[h, "one"] + o[h, "two"] * u)"},
      {"dim three = i, j, l\nmm[three] ~ normal(0, 1)\nms[f] ~ {0}\nmr[three, three] ~ lkj(1.5)\n"
       "m[g, three] ~ normal(mm[three], ms[f]) correlated by mr",
       R"(m[g, "l"] * u + m[g, "i"] - m[g, "j"] * u * u)"},
      {"own[row] ~ normal(0, 0.5)\nload[h] ~ {0}\ntrait[g] ~ normal(0, 1)",
       "own[row] + load[h] * trait[g]"},
      {"t ~ logistic(0, 1)", "tanh(t * u) + softplus(t - u) * inv_logit(t) - expm1(-abs(t))"},
      {"v ~ {0}", "v ^ u + log1p(v) * sqrt(v) - lgamma(v + 1) + logit(inv_logit(v))"},
      {"w[f] ~ logistic(0, 1)",
       "if(u > 1, log(u - 1) * w[f], min(w[f], 0.1)) + max(w[f], u - 2) + hypot(w[f], u)"},
      {"lo ~ logistic(0, 1)\nhi ~ uniform(lo, lo + 2)", "hi * (level[g] <= 0)"},
  };
}

std::vector<Term> terms_of_series() {
  return {
      {"b0 ~ normal(0.3, 2)", "b0"},
      {"as ~ {0}\na[t] ~ normal(a[t - 1], as) else normal(1, 2)", "a[t]"},
      {"cs ~ {0}\ncp ~ uniform(-1, 1)\ncm ~ normal(0, 1)\nc[g, t] ~ normal(cm + cp * (c[g, t - 1] "
       "- cm), cs) else normal(cm, 1)",
       "c[g, t] * u"},
      {"d[t] ~ normal(-sum(k, d[t - k]), 0.7) else normal(0, width)", "d[t]"},
      {"es ~ {0}\ne[t] ~ logistic(0.5 * e[t - 1], es) else normal(0, 1)", "e[t]"},
      {"f[t] ~ gamma(4, 4 / f[t - 1]) else exponential(1)", "log(f[t])"},
      {"hp ~ beta(2, 2)\nh[g, t] = hp * h[g, t - 1] + sin(y[g, t - 1] * hp) else hp", "h[g, t]"},
      {"ia ~ normal(0, 1)\nib ~ normal(0, 1)\ni[t] = ia * j[t - 2] + 1 else ib\nj[t] = tanh(i[t] - "
       "ib * j[t - 1]) else ia",
       "i[t] - j[t]"},
      {"m[k, k] ~ normal(0.2 * (k == k_2), 0.5)\nl[t, k] = sum(k_2, m[k, k_2] * erf(l[t - 1, "
       "k_2])) + t else k",
       "0.1 * l[t, 1]"},
      {"o[g, k] ~ normal(0, width) increasing\nq[k] ~ beta(2, k) increasing",
       "o[g, 2] * q[1] - o[g, 1]"},
      {"p[k] ~ normal(0, 0.5)\npast[g, t, k] = y[g, t - k] else 1", "sum(k, p[k] * past[g, t, k])"},
      {"n[g, t] = n[g, t - 1] + y[g, t - 1] else 0\nr ~ normal(0, 0.2)", "r * n[g, t]"},
      {"s[t] ~ normal(0, 1)\nv[t] ~ normal(s[t - 1], 1) else normal(2, 3)", "v[t] + s[t]"},
      {"function bend(x, by) = atan2(x, 1 + by^2) + normal_cdf(by) * cos(x)\nz ~ logistic(0, 1)",
       "bend(u * z, z)"},
  };
}

std::vector<Term> discrete_terms() {
  return {
      {"p ~ beta(2, 2)\nd[row] ~ bernoulli(p)", "d[row] * b"},
      {"d[g] ~ bernoulli_logit(b)", "if(d[g], u, -b)"},
      {"share[k] ~ dirichlet(2)\nd[t] ~ categorical(k, share[k])", "m[d[t]] + 0.1 * d[t]"},
      {"d[row] ~ categorical_logit(k, m[k] * u)", R"(m[d[row]] * (d[row] != "2"))"},
      {"d ~ categorical(t, 1)", "if(t >= d, b, 0) + (t < d) * u"},
      {"d[g] ~ categorical_logit(t, -(t - b)^2)\nlate[g, t] = t > d[g]", "late[g, t] * b"},
      {"d ~ categorical(t, 1 + t)", "max(t - d, 0) * b"},
      {"move[k, k] ~ dirichlet(1 + (k == k_2))\nd[t] ~ categorical(k, move[d[t - 1], k]) else "
       "categorical(k, k)",
       "m[d[t]]"},
      {"d[t] ~ categorical(k, (k >= d[t - 1]) * exp(m[k])) else categorical(k, k == 1)",
       "m[d[t]] * u"},
      {"d[g, t] ~ bernoulli_logit(b * d[g, t - 1] + y[g, t - 1]) else bernoulli(0.3)",
       "d[g, t] * m[1]"},
      {"d[t] ~ bernoulli(if(d[t - 1], 0.8, inv_logit(b * mean(g, t)))) else bernoulli(0.5)\nc[t] ~ "
       "logistic(0, 1 + d[t])",
       "c[t]"},
      {"d[k] ~ bernoulli(0.4)\nc[k] ~ normal(0, if(d[k], 2, 0.3))", "sum(k, c[k]) * u"},
      {"data z optional\nz ~ bernoulli_logit(b + u)", "z * b"},
  };
}

std::vector<Term> smooth_terms() {
  return {
      {"b0 ~ normal(0.3, 2)", "b0"},
      {"b1 ~ flat()", "b1 * u"},
      {"as ~ {0}\na[g] ~ normal(0, as)", "a[g]"},
      {"cs ~ {0}\ncm ~ normal(0, 1)\nc[t] ~ normal(cm, cs) correlated by matern12(t / cs)",
       "c[t] * u"},
      {"dl ~ {0}\nd[row] ~ normal(1, 0.5) correlated by matern32(9 * u * dl) * rbf(t) within g",
       "d[row]"},
      {"el[k] ~ {0}\ne[t, g] ~ normal(0, 1) correlated by matern52(k, (1 + el[k]) * t^k)",
       "e[t, g]"},
      {"fl[k] ~ {0}\nf[t, k] ~ normal(0, 1) correlated by rbf((2 + fl[k]) * t)",
       "sum(k, fl[k] * f[t, k]) + f[t, 2]"},
      {"hl ~ {0}\nh[t] ~ normal(0, 1) correlated by periodic(t, 5 + hl) * matern12(t)",
       "tanh(h[t])"},
      {"columns s[knot] = spline(u, 3)\nws ~ {0}\nw[knot] ~ normal(0, ws)",
       "0.1 * sum(knot, w[knot] * s[knot])"},
      {"data v optional\nvm ~ normal(0, 1)\nvs ~ {0}\nv ~ normal(vm * u, vs)", "v * vs"},
      {"data v[g, t] optional\nvp ~ uniform(-1, 1)\nv[g, t] ~ normal(vp * v[g, t - 1], 1) else "
       "logistic(0, 1)",
       "0.3 * v[g, t]"},
  };
}

std::string likelihood(Rng& rng) {
  const std::string scale = one_of(
      rng, {"noise", "noise * u", "u", "hypot(by_g[g], 0.1)", "by_f[f]", "by_h[h]", "noise + u"});
  const std::string call =
      one_of(rng, {"y ~ normal(mu[row], {})", "y ~ normal(mu[row], {})", "y ~ normal(mu[row], {})",
                   "y ~ lognormal(mu[row], {})", "y ~ student_t(3 + noise, mu[row], {})",
                   "y ~ gamma({}, exp(-mu[row] / 4))", "n ~ poisson_log(mu[row] / 4)",
                   "n ~ binomial_logit(5, mu[row])", "y ~ normal(mu[row], {})\nn ~ poisson(noise)",
                   "y ~ normal(mu[row], {})\nn ~ normal(1 + noise * mu[row], 2)",
                   "y ~ normal(mu[row], {})\nn ~ poisson(exp(mu[row] / 4))",
                   "y ~ lognormal(mu[row], {}) censored above 2"});
  return fmt::format(fmt::runtime(call), scale);
}

}  // namespace

std::string random_table(Rng& rng) {
  const std::size_t groups = 2 + below(rng, 5);
  const std::size_t columns = 1 + below(rng, 6);
  std::string text = "g,f,h,level,u,y,n";
  for (std::size_t k = 0; k < columns; ++k) {
    text += fmt::format(",x{}", k);
  }
  const std::size_t rows = 3 + below(rng, 25);
  const std::size_t repeats = 1 + below(rng, 3);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t g = below(rng, 1 + below(rng, groups + 1));
    const std::size_t h = below(rng, 3);
    const double u = 0.5 + rng.uniform();
    std::string options;
    for (std::size_t k = 0; k < columns; ++k) {
      options += fmt::format(",{}", repeats == 1 ? rng.normal() : below(rng, 2));
    }
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
      const double y = 0.1 + rng.exponential();
      text += fmt::format("\n{},{},{},{},{},{},{}{}", g, g / 2, h, 0.3 * g - 0.5, u, y,
                          below(rng, 6), options);
    }
  }
  return text;
}

std::string random_program(Rng& rng) {
  std::string text =
      "factor f\nfactor g in f\nfactor h\ndata level[g]\ndata u\ndata y\ndata n\ncolumns "
      "x[k]\nconst width = 1.5\n";
  for (const char* scale : {"noise", "by_g[g]", "by_f[f]", "by_h[h]"}) {
    text += fmt::format("{} ~ {}\n", scale, positive_prior(rng));
  }
  std::string mean = "0.1 * u";
  for (const Term& term : terms()) {
    if (rng.uniform() > 0.25) {
      continue;
    }
    text += fmt::format(fmt::runtime(term.statements), positive_prior(rng)) + "\n";
    mean += fmt::format(" + {}", term.expression);
  }
  return text + fmt::format("mu[row] = {}\n{}\n", mean, likelihood(rng));
}

std::string random_series(Rng& rng) {
  const std::size_t steps = 3 + below(rng, 4);
  std::vector<std::string> rows;
  for (std::size_t g = 0, groups = 1 + below(rng, 3); g < groups; ++g) {
    for (std::size_t t = 0, length = g == 0 ? steps : 1 + below(rng, steps); t < length; ++t) {
      rows.push_back(fmt::format("{},{},{},{},{}", g, 0.1 * t * t, 0.5 + rng.uniform(),
                                 t == 2 ? 1.5 : 0.5 * below(rng, 5),
                                 std::min(2.0, 0.1 + rng.exponential())));
    }
  }
  rng.shuffle(rows);
  return fmt::format("g,t,u,w,y\n{}", fmt::join(rows, "\n"));
}

std::string random_program_of_series(Rng& rng) {
  std::string text =
      "factor g\nfactor t ordered\ndim k = 1 to 2\ndata u\ndata w\ndata y[g, t]\nconst width = "
      "1.5\nphi ~ normal(0, 0.5)\nnoise ~ " +
      positive_prior(rng) + "\n";
  std::string mean = "0.1 * u";
  for (const Term& term : terms_of_series()) {
    if (rng.uniform() < 0.2) {
      text += fmt::format(fmt::runtime(term.statements), positive_prior(rng)) + "\n";
      mean += fmt::format(" + {}", term.expression);
    }
  }
  const std::string law = one_of(
      rng, {"normal(mu[row], noise)", "normal(mu[row], noise * u) weighted by w",
            "lognormal(mu[row], noise) weighted by w", "logistic(mu[row], noise) weighted by w",
            "normal(mu[row] + phi * y[g, t - 1], noise) else flat()",
            "normal(mu[row] + phi * y[g, t - 2], noise) else normal(mu[row], 2)",
            "normal(mu[row] + phi * y[g, t - 1], noise) censored above 2 else flat()",
            "normal(mu[row], noise * y[g, t - 1]) else gamma(2, exp(-mu[row] / 4)) weighted by w"});
  return text + fmt::format("mu[row] = {}\ny[g, t] ~ {}\n", mean, law);
}

std::string random_short_series(Rng& rng) {
  std::vector<std::string> rows;
  const auto unless_missing = [&](bool may_be, double value) {
    return may_be && rng.uniform() < 0.6 ? "NA" : fmt::format("{}", value);
  };
  for (std::size_t g = 0; g < 2; ++g) {
    for (std::size_t t = 0, length = 4 - g * below(rng, 2); t < length; ++t) {
      const double u = 0.5 + 0.11 * rows.size() + 0.05 * rng.uniform();
      const double y = 0.1 + rng.exponential();
      const std::string v = unless_missing(g == 0 || t == 1, rng.normal());
      const std::string z = unless_missing(t > 0, static_cast<double>(below(rng, 2)));
      rows.push_back(
          fmt::format("{},{},{},{},{},{},{},{}", g, t + 1, u, y, v, z, t % 2 * y, 1 + (g + t) % 3));
    }
  }
  rng.shuffle(rows);
  return fmt::format("g,t,u,y,v,z,wait,grade\n{}", fmt::join(rows, "\n"));
}

std::string random_discrete_program(Rng& rng) {
  const std::vector<Term> all = discrete_terms();
  const Term& term = all[below(rng, all.size())];
  const std::string law =
      one_of(rng, {"y[g, t] ~ normal(mu[row], noise)",
                   "y[g, t] ~ lognormal(mu[row] / 4, noise) censored above 9",
                   "y[g, t] ~ uniform(0, 6 + mu[row]^2 * noise)",
                   "y[g, t] ~ normal(mu[row] + b * y[g, t - 1], noise) else flat()",
                   "y[g, t] ~ exponential(exp(mu[row] / 4))\nu ~ normal(b, noise + mu[row]^2)"});
  return fmt::format(
      "factor g\nfactor t ordered\ndim k = 1 to 3\ndata u\ndata y[g, t]\nconst width = 1.5\nb ~ "
      "logistic(0, 1)\nm[k] ~ logistic(k, 1)\nnoise ~ {}\n{}\nmu[row] = {}\n{}",
      positive_prior(rng), term.statements, term.expression, law);
}

std::string random_smooth_program(Rng& rng) {
  std::string text =
      "factor g\nfactor t ordered\ndim k = 1 to 2\ndata u\nconst width = 1.5\nnoise ~ " +
      positive_prior(rng) + "\n";
  std::string mean = "0.1 * u";
  for (const Term& term : smooth_terms()) {
    const bool repeats_v = text.find("data v") != std::string::npos;
    if (rng.uniform() < 0.25 && !repeats_v) {
      text += fmt::format(fmt::runtime(term.statements), positive_prior(rng)) + "\n";
      mean += fmt::format(" + {}", term.expression);
    }
  }
  return text + fmt::format("mu[row] = {}\n", mean) +
         one_of(rng,
                {"data y\ny ~ normal(mu[row], noise)", "data y\ny ~ normal(mu[row], noise * u)",
                 "data y\ny ~ lognormal(mu[row], noise)",
                 "data z optional\nz ~ normal(mu[row], noise)",
                 "data y\ny ~ gumbel(mu[row], 1 + noise)",
                 "data wait\nwait ~ mixture(inv_logit(noise - u), point(0), lognormal(mu[row], 1))",
                 R"(factor grade ordered
cut[g, k] ~ normal(0, 2) increasing
grade ~ ordered_logistic(mu[row], k, cut[g, k]))",
                 R"(factor grade
lean[grade] ~ logistic(0, 1)
grade ~ categorical_logit(grade, lean[grade] * mu[row]))"});
}

}  // namespace cenote::test
