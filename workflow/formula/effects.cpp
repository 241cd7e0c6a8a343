#include "workflow/formula/effects.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/names.h"
#include "support/text.h"
#include "workflow/formula/own_spread.h"

namespace cenote::formula {
namespace {

/// A round number near the column's mean, if that is more than `sds` from 0; otherwise 0.
double centre_if_far(const DesignColumn& column, std::size_t rows, double sds) {
  if (column.is_indicator()) {
    return 0;
  }
  const Moments moments = moments_of(column.values(rows));
  const bool is_far = moments.sd > 0 && std::abs(moments.mean) > sds * moments.sd;
  return is_far ? parse_number(rounded(moments.mean, moments.sd)).value_or(0) : 0;
}

std::string scale_of_prior(double spread, double own_spread, const DesignColumn& column) {
  const double scale = prior_width * spread / own_spread;
  if (!std::isnormal(scale)) {
    throw UserError(fmt::format(
        "the effect of {} would be beyond the range of a double; use other units in the table",
        quote(column.title())));
  }
  return rounded(scale);
}

/// Far from the data, the intercept depends on the slopes. So its prior is put on the predictor
/// at the data's centre, and `b0` keeps lme4's meaning. `shifts` lead from there to 0.
std::vector<Listing::Entry> intercept_entries(const Intercept& intercept, std::string prior,
                                              const std::vector<std::string>& shifts) {
  const bool are_cuts = !intercept.cuts.empty();
  const std::string subscript = are_cuts ? "[" + intercept.cuts + "]" : "";
  prior += are_cuts ? " increasing" : "";
  if (shifts.empty()) {
    return {{intercept.name + subscript + " ~ " + prior}};
  }
  return {{intercept.centred_name + subscript + " ~ " + prior,
           fmt::format("the {} at the centre of the data", are_cuts ? "cut points" : "intercept")},
          {fmt::format("{0}{1} = {2}{1} {3}", intercept.name, subscript, intercept.centred_name,
                       join(shifts, " "))}};
}

Vector spreads_in_block(const GroupBlock& block, std::size_t rows) {
  Vector spreads;
  if (block.is_correlated) {
    spreads = own_spreads(block.columns, Vector(block.columns.size()), rows);
  } else {
    for (const DesignColumn& column : block.columns) {
      spreads.push_back(own_spreads({column}, {0}, rows)[0]);
    }
  }
  if (const auto none = std::ranges::find(spreads, 0.0); none != spreads.end()) {
    throw UserError(block.bar,
                    fmt::format("{} is always 0, or a linear function of the effects before it, so "
                                "it cannot vary by itself",
                                quote(block.columns[none - spreads.begin()].title())));
  }
  return spreads;
}

std::vector<std::string> warn_of_far_slopes(const GroupBlock& block, std::size_t rows) {
  constexpr double far_in_sds = 10;
  std::vector<std::string> warnings;
  for (const DesignColumn& column : block.columns) {
    const double centre = column.parts.size() == 1 && block.columns[0].is_intercept()
                              ? centre_if_far(column, rows, far_in_sds)
                              : 0;
    if (centre != 0) {
      warnings.push_back(annotate(
          block.bar, "warning",
          fmt::format("these intercepts hold where {0} is 0, far from the data, so the priors "
                      "will shape the result; centre it, as in I({0} {1} {2})",
                      printable(column.title()), centre < 0 ? '+' : '-', std::abs(centre))));
    }
  }
  return warnings;
}

/// The expression that has, for each label of the dimension, its number.
std::string by_label(const std::string& dimension, const std::vector<std::string>& labels,
                     const std::vector<std::string>& numbers) {
  if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers)) {
    return numbers[0];
  }
  if (labels.size() == 2) {
    return fmt::format("if({} == {}, {}, {})", dimension, as_string(labels[0]), numbers[0],
                       numbers[1]);
  }
  std::vector<std::string> cases(labels.size());
  for (std::size_t k = 0; k < labels.size(); ++k) {
    cases[k] = fmt::format("{} * ({} == {})", numbers[k], dimension, as_string(labels[k]));
  }
  return "\n    " + join(cases, " +\n    ");
}

}  // namespace

Effects fixed_effects(const Design& design, const Intercept& intercept, double spread,
                      std::size_t rows, Names& names, const std::string& suffix) {
  constexpr double far_in_sds = 3;
  const bool has_intercept = !design.empty() && design[0].is_intercept();
  Vector centres(design.size());
  for (std::size_t j = 1; has_intercept && j < design.size(); ++j) {
    centres[j] = centre_if_far(design[j], rows, far_in_sds);
  }
  const Vector own = own_spreads(design, centres, rows);

  Effects effects;
  std::vector<std::string> shifts;
  std::vector<std::string> dropped;
  for (std::size_t j = has_intercept ? 1 : 0; j < design.size(); ++j) {
    const std::string title = design[j].title();
    if (own[j] == 0) {
      dropped.push_back(title);
      effects.entries.push_back(
          {"", title + " is left out, since the columns above determine it."});
      continue;
    }
    const std::string name = names.claim("b_" + design[j].stem() + suffix);
    effects.entries.push_back(
        {fmt::format("{} ~ normal(0, {})", name, scale_of_prior(spread, own[j], design[j])),
         name == "b_" + title ? "" : title});
    effects.summands.push_back(design[j].times(name));
    if (centres[j] != 0) {
      shifts.push_back(fmt::format("{} {} * {}",
                                   (centres[j] < 0) == intercept.cuts.empty() ? '+' : '-',
                                   std::abs(centres[j]), name));
    }
  }
  if (has_intercept) {
    const auto entries =
        intercept_entries(intercept,
                          fmt::format("normal({}, {})", rounded(intercept.location, spread),
                                      scale_of_prior(spread, own[0], design[0])),
                          shifts);
    effects.entries.insert(effects.entries.begin(), entries.begin(), entries.end());
    effects.has_centred_intercept = !shifts.empty();
    if (intercept.cuts.empty()) {
      effects.summands.insert(effects.summands.begin(), intercept.name);
    }
  }
  if (!dropped.empty()) {
    effects.warnings.push_back(
        fmt::format("warning: left out {}, which the formula's earlier columns determine: {}",
                    counted(dropped.size(), "column"), quote_all(dropped, 10)));
  }
  return effects;
}

Effects group_effects(const GroupBlock& block, double spread, std::size_t rows, Names& names) {
  const Vector own = spreads_in_block(block, rows);
  std::vector<std::vector<std::string>> titles;
  std::vector<std::string> scales;
  for (std::size_t k = 0; k < own.size(); ++k) {
    titles.push_back({block.columns[k].title()});
    scales.push_back(scale_of_prior(spread, own[k], block.columns[k]));
  }
  const std::string sd = names.claim("sd_" + block.stem);
  const std::string u = names.claim("u_" + block.stem);
  if (block.columns.size() == 1) {
    const DesignColumn& column = block.columns[0];
    const std::string effect = fmt::format("{}[{}]", u, block.factor);
    return {{{fmt::format("{} ~ half_normal({})", sd, scales[0]),
              column.is_intercept() ? "" : "of the effect of " + column.title()},
             {fmt::format("{} ~ normal(0, {})", effect, sd)}},
            {column.times(effect)}};
  }

  const std::string k = names.claim("k_" + block.stem, "_2");
  const std::vector<std::string> labels = join_distinctly(titles, ':');
  std::vector<std::string> written(labels.size());
  std::ranges::transform(labels, written.begin(), as_label);
  Effects effects{.entries = {{fmt::format("dim {} = ", k)}},
                  .warnings = warn_of_far_slopes(block, rows)};
  append_wrapped(effects.entries[0].statement, written, ",");
  effects.entries.push_back(
      {fmt::format("{}[{}] ~ half_normal({})", sd, k, by_label(k, labels, scales))});
  std::string prior = fmt::format("{0}[{1}, {2}] ~ normal(0, {3}[{2}])", u, block.factor, k, sd);
  if (block.is_correlated) {
    const std::string rho = names.claim("rho_" + block.stem);
    effects.entries.push_back({fmt::format("{0}[{1}, {1}] ~ lkj(2)", rho, k)});
    prior += " correlated by " + rho;
  }
  effects.entries.push_back({prior});
  for (std::size_t j = 0; j < labels.size(); ++j) {
    effects.summands.push_back(
        block.columns[j].times(fmt::format("{}[{}, {}]", u, block.factor, as_string(labels[j]))));
  }
  return effects;
}

}  // namespace cenote::formula
