#include "analysis/criticism/compare.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/predict/training_table.h"
#include "workflow/simulate/censoring.h"

namespace cenote {
namespace {

/// What a fit's likelihood is of. The responses are in the order of their values.
struct Observed {
  explicit Observed(const FitRecord& record) {
    for (const ast::Statement& likelihood : record.model.likelihoods) {
      Vector own = record.data.columns.at(likelihood.name.text)[0].values.to_vector();
      // So that gaps are equal to one another.
      std::ranges::replace_if(
          own, [](double value) { return std::isnan(value); },
          std::numeric_limits<double>::denorm_min());
      values.insert(own);
      add_weights(record, likelihood);
      const ir::Distribution& law = *Law(likelihood).distribution;
      counted_responses += law.is_discrete() ? 1 : 0;
      hurdles += law.is_discrete() ? 0 : law.atoms.size();
      if (!likelihood.is_censored()) {
        continue;
      }
      const Censoring censored(record, likelihood, training_table(record));
      for (std::size_t row = 0; row < own.size(); ++row) {
        if (own[row] >= censored(HUGE_VAL, row) || own[row] <= censored(-HUGE_VAL, row)) {
          limits.emplace(row, censored(own[row], row));
        }
      }
    }
  }

  void add_weights(const FitRecord& record, const ast::Statement& likelihood) {
    for (const ast::Statement* side : likelihood.sides()) {
      if (side->weight) {
        const Symbol& column = record.model.at(side->weight->name.text);
        weights.insert(transformed_values(record.model, record.data, column).to_vector());
      }
    }
  }

  std::multiset<Vector> values;
  std::set<Vector> weights;
  std::multiset<std::pair<std::size_t, double>> limits;  // of the rows that are censored
  std::size_t counted_responses = 0;
  std::size_t hurdles = 0;
};

void require_comparable(const std::vector<std::pair<std::string, const Posterior*>>& fits,
                        std::vector<std::string>& notes) {
  const Observed first(fits.at(0).second->record());
  for (const auto& [name, fit] : fits) {
    if (!fit->record().has_posterior()) {
      throw UserError(quote(name) + " is of a prior alone, so it has no rows to leave out");
    }
    const Observed own(fit->record());
    const std::string both = quote(fits[0].first) + " and " + quote(name);
    if (own.values != first.values) {
      const std::size_t rows = fits[0].second->record().data.rows;
      throw UserError(
          fmt::format("{} are fits of different rows: {}\nFit both to one table. To model a "
                      "logarithm, write data y with log.",
                      both,
                      fit->record().data.rows != rows
                          ? fmt::format("{} and {} of them", rows, fit->record().data.rows)
                          : "their responses differ, in value or in order"));
    }
    if (own.weights != first.weights) {
      throw UserError(both +
                      " weight the rows differently, and smaller weights alone give a better "
                      "score; give both the same weights");
    }
    if (own.limits != first.limits) {
      throw UserError(both +
                      " censor the rows differently, so they predict different things; give both "
                      "the same limits");
    }
    if (own.hurdles != first.hurdles) {
      notes.push_back(
          fmt::format("warning: one of {} has a hurdle that the other lacks, and its probability "
                      "does not compare with a density",
                      both));
    }
    if (own.counted_responses != first.counted_responses) {
      notes.push_back(
          fmt::format("warning: one of {} takes a response as a count, and a probability compares "
                      "with a density only if the values are rounded to 1",
                      both));
    }
  }
}

/// A model with a longer lag has terms in fewer rows, and would otherwise gain by that.
void keep_common_terms(Comparison& comparison) {
  std::size_t left_out = 0;
  for (std::size_t row = 0; row < comparison.entries[0].loo.elpd.size(); ++row) {
    const auto with_term = std::ranges::count_if(
        comparison.entries,
        [&](const Comparison::Entry& entry) { return entry.loo.has_term[row] != 0; });
    if (with_term == 0 || with_term == std::ssize(comparison.entries)) {
      continue;
    }
    ++left_out;
    for (Comparison::Entry& entry : comparison.entries) {
      entry.loo.elpd[row] = entry.loo.pareto_k[row] = 0;
    }
  }
  if (left_out > 0) {
    comparison.notes.push_back(
        fmt::format("note: only some of the fits have a term in {}, so none is scored there",
                    counted(left_out, "row")));
  }
}

/// Of a sum of independent terms.
double standard_error(Vector terms) {
  const double mean = math::mean(terms);
  for (double& term : terms) {
    term -= mean;
  }
  return std::sqrt(math::dot(terms, terms));
}

/// How much weight is best moved in this direction, up to `most`. The objective is concave.
double best_move(const Vector& mixed, const Vector& direction, double most) {
  const auto rises_at = [&](double amount) {
    double slope = 0;
    for (std::size_t i = 0; i < mixed.size(); ++i) {
      slope += direction[i] / std::max(mixed[i] + amount * direction[i], 1e-300);
    }
    return slope > 0;
  };
  double low = rises_at(most) ? most : 0;
  for (double high = most; high - low > 1e-12;) {
    const double middle = std::midpoint(low, high);
    (rises_at(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

Vector stacking_weights(const std::vector<Vector>& elpd_by_model) {
  std::vector<Vector> densities = elpd_by_model;
  const std::size_t rows = densities[0].size();
  Vector weights(densities.size(), 1.0 / densities.size());
  Vector mixed(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    double largest = -HUGE_VAL;
    for (const Vector& elpd : elpd_by_model) {
      largest = std::max(largest, elpd[i]);
    }
    for (Vector& density : densities) {
      mixed[i] += weights[0] * (density[i] = std::exp(density[i] - largest));
    }
  }
  // Each round lets every model give weight to every other.
  double moved = 1;
  for (int round = 0; moved > 1e-9 && round < 1000; ++round) {
    moved = 0;
    for (std::size_t pair = 0; pair < weights.size() * weights.size(); ++pair) {
      const std::size_t from = pair / weights.size();
      const std::size_t to = pair % weights.size();
      if (from == to) {
        continue;
      }
      Vector direction = densities[to];
      math::add_scaled(direction, -1, densities[from]);
      const double amount = best_move(mixed, direction, weights[from]);
      math::add_scaled(mixed, amount, direction);
      weights[from] -= amount;
      weights[to] += amount;
      moved += amount;
    }
  }
  return weights;
}

Comparison compare(const std::vector<std::pair<std::string, const Posterior*>>& fits,
                   std::size_t threads) {
  option::threads.require(threads);
  Comparison result;
  require_comparable(fits, result.notes);
  for (const auto& [name, fit] : fits) {
    result.entries.push_back({name, leave_one_out(*fit, threads)});
  }
  keep_common_terms(result);
  for (Comparison::Entry& entry : result.entries) {
    const std::string& name = entry.name;
    const Loo& loo = entry.loo;
    entry.elpd = std::reduce(loo.elpd.begin(), loo.elpd.end());
    // ArviZ divides this variance by n - 1, and that of a difference by n.
    entry.error = standard_error(loo.elpd) * std::sqrt(loo.elpd.size() / (loo.elpd.size() - 1.0));
    entry.unreliable_rows =
        std::ranges::count_if(loo.pareto_k, [&](double k) { return k > loo.greatest_reliable_k; });
    for (const std::string& warning : loo.warnings) {
      result.notes.push_back(fmt::format("warning: {}: {}", printable(name), warning));
    }
    if (entry.unreliable_rows > 0) {
      result.notes.push_back(
          fmt::format("warning: {}: Pareto k is above {:.2g} in {} of {}: each sways the fit so "
                      "much that its elpd is too good; {} lists them",
                      printable(name), loo.greatest_reliable_k, entry.unreliable_rows,
                      counted(loo.elpd.size(), "row"), option::pointwise.name()));
    }
  }
  std::ranges::stable_sort(result.entries, std::greater(), &Comparison::Entry::elpd);
  std::vector<Vector> by_model(fits.size());
  std::ranges::transform(result.entries, by_model.begin(),
                         [](const Comparison::Entry& entry) { return entry.loo.elpd; });
  const Vector weights = stacking_weights(by_model);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    Comparison::Entry& entry = result.entries[i];
    math::add_scaled(by_model[i], -1, result.entries[0].loo.elpd);
    entry.difference = entry.elpd - result.entries[0].elpd;
    entry.difference_error = standard_error(by_model[i]);
    entry.weight = weights[i];
  }
  return result;
}

}  // namespace cenote
