#include "analysis/decisions/contrast.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"
#include "table/cells.h"

namespace cenote {
namespace {

/// A slip here would compare a thing with itself, or with a guess, and pass any gate.
void check_assignment(const FitRecord& record, const std::string& asked_by,
                      const Assignment& assignment) {
  const std::vector<std::string> known = predictor_columns(record);
  for (const auto& [column, cell] : assignment) {
    if (std::ranges::count(known, column) == 0) {
      if (std::ranges::count(record.data.dropped, column, &DroppedColumn::column) > 0) {
        throw UserError(
            fmt::format("{}: drop_redundant removed {}, which was constant or follows from the "
                        "other options; leave it out, and set those",
                        asked_by, quote(column)));
      }
      throw UserError(fmt::format("{}: the fit does not predict from a column {}; it reads {}",
                                  asked_by, quote(column),
                                  known.empty() ? "none" : quote_all(known)));
    }
    const std::vector<std::string>* labels = labels_in(record, column);
    if (labels != nullptr && std::ranges::count(*labels, cell) == 0) {
      throw UserError(fmt::format("{}: the fit has no {} {}; it has {}", asked_by,
                                  printable(column), quote(cell), quote_all(*labels)));
    }
    if (labels == nullptr && !cell_value(cell)) {
      throw UserError(
          fmt::format("{}: {} takes a number, not {}", asked_by, quote(column), quote(cell)));
    }
  }
}

bool has_curves(const Model& model) {
  return model.has_process() || std::ranges::any_of(model.symbols, &Symbol::is_basis);
}

/// A number has one slope, which is right for threads and wrong for versions.
std::vector<std::string> describe_numbers(const FitRecord& record, const ContrastOptions& options) {
  std::vector<std::string> lines;
  for (const auto& [name, columns] : record.data.columns) {
    for (const ColumnData& column : columns) {
      if (!options.from.contains(column.column)) {
        continue;
      }
      Vector values = column.values.to_vector();
      std::erase_if(values, [](double value) { return std::isnan(value); });
      const std::set<double> seen(values.begin(), values.end());
      for (const Assignment* side : {&options.from, &options.to}) {
        const double value = cell_value(side->at(column.column)).value_or(0);
        if (value < *seen.begin() || value > *seen.rbegin()) {
          throw UserError(fmt::format(
              "the fit has seen {} from {} to {} only, so it cannot compare {}",
              quote(column.column), *seen.begin(), *seen.rbegin(), quote(side->at(column.column))));
        }
      }
      if (seen.size() > 2 && !has_curves(record.model)) {
        lines.push_back(fmt::format(
            "warning: the fit takes {0} for a number, with one trend through its {1} "
            "values. To compare releases or machines, make it a factor: {2}",
            quote(column.column), seen.size(),
            wording().fit("two_factor", option::bind.with_all({"version", column.column}))));
      }
    }
  }
  return lines;
}

void check_options(const FitRecord& record, const ContrastOptions& options) {
  option::contrast_threshold.require(options.threshold);
  check_assignment(record, option::from.name(), options.from);
  check_assignment(record, option::to.name(), options.to);
  const auto same_column = [](const auto& a, const auto& b) { return a.first == b.first; };
  if (!std::ranges::equal(options.from, options.to, same_column) || options.from == options.to) {
    throw UserError(fmt::format("{} and {} must give different values to the same columns",
                                option::from.name(), option::to.name()));
  }
  if (options.from.contains(options.by)) {
    throw UserError(fmt::format("{}: {} is what {} and {} change", option::by.name(),
                                quote(options.by), option::from.name(), option::to.name()));
  }
}

/// Of the responses that the first reads, those that the change reaches or the table lacks.
std::set<std::string> responses_to_predict(const FitRecord& record, const Table& rows,
                                           const Assignment& changed) {
  std::set<std::string> responses = responses_behind_first(record.model);
  std::erase_if(responses, [&](const std::string& response) {
    return rows.has(record.data.columns.at(response)[0].column) &&
           std::ranges::none_of(
               changed, [&](const auto& cell) { return depends_on(record, response, cell.first); });
  });
  return responses;
}

/// Leaves one of the rows that are alike, since predicting other responses is costly. Returns how
/// many each stands for.
Vector fold_alike(const FitRecord& record, const std::set<std::string>& predicted,
                  const std::string& by, Table& table) {
  std::vector<std::string> more{by};
  for (const std::string& response : responses_behind_first(record.model)) {
    if (!predicted.contains(response)) {
      more.push_back(record.data.columns.at(response)[0].column);
    }
  }
  const Partition alike = alike_rows(record, table, more);
  Vector weights(alike.first_row.size());
  for (const std::int32_t each : alike.class_of_row) {
    ++weights[each];
  }
  table = select_rows(table, {alike.first_row.begin(), alike.first_row.end()});
  return weights;
}

/// How many rows of equal weight would make a mean as steady as the least steady group's.
std::size_t effective_rows(const Levels& groups, std::span<const double> weights) {
  Vector totals(groups.labels.size());
  Vector squares(groups.labels.size());
  for (std::size_t row = 0; row < weights.size(); ++row) {
    totals[groups.of_row[row]] += weights[row];
    squares[groups.of_row[row]] += weights[row] * weights[row];
  }
  std::size_t least = weights.size();
  for (std::size_t i = 0; i < totals.size(); ++i) {
    least = std::min(least, static_cast<std::size_t>(totals[i] * totals[i] / squares[i]));
  }
  return least;
}

Contrast::Group compare(const std::string& label, const Vector& before, Vector after,
                        double threshold) {
  const auto is_negative = [](double value) { return value <= 0; };
  if (100 * std::ranges::count_if(before, is_negative) > std::ssize(before)) {
    throw UserError(
        fmt::format("the expected value under {} may not be positive{}, so a ratio to it means "
                    "nothing; fit a model of its log, such as multiplicative",
                    option::from.name(), label.empty() ? "" : " for " + quote(label)));
  }
  std::ranges::transform(after, before, after.begin(), std::divides<>());
  if (std::ranges::any_of(after, [](double ratio) { return std::isnan(ratio); })) {
    throw UserError(
        "the expected values overflow, so they have no ratio; are the rows far from those that "
        "were fitted?");
  }
  const auto past = std::ranges::count_if(after, [&](double ratio) {
    return threshold < 0 ? ratio < 1 + threshold : ratio > 1 + threshold;
  });
  return {label, Prediction::of(after), static_cast<double>(past) / after.size()};
}

}  // namespace

double read_threshold(std::string_view text) {
  const double threshold = option::contrast_threshold.read(text);
  if (threshold >= 1 && !text.ends_with('%')) {
    throw UserError(fmt::format("{} would be {} times more; for a percentage write {}",
                                option::contrast_threshold.with(text), printable(text),
                                wording().literal(std::string(text) + "%")));
  }
  return threshold;
}

Contrast contrast(const Posterior& fit, const Table& rows, const ContrastOptions& options) {
  check_options(fit.record(), options);
  const std::vector<std::string> warnings = describe_numbers(fit.record(), options);
  Table both =
      under_each(in_every_level(fit.record(), rows, options.by), {options.from, options.to});
  const std::set<std::string> predicted = responses_to_predict(fit.record(), rows, options.from);
  const Vector weights = predicted.empty() ? Vector(both.rows(), 1)
                                           : fold_alike(fit.record(), predicted, options.by, both);
  const Levels groups = groups_by(both, options.by);
  PredictOptions expected = options.predict;
  expected.noise = PredictOptions::Noise::None;

  std::vector<Vector> before(groups.labels.size());
  std::vector<Vector> after(groups.labels.size());
  const std::size_t half = both.rows() / 2;
  const Mediation mediation{predicted, half,
                            effective_rows(groups, std::span(weights).first(half))};
  Contrast result;
  result.notes =
      for_each_row(fit, both, expected, mediation, [&](std::size_t row, std::span<double> draws) {
        Vector& total = (row < half ? before : after)[groups.of_row[row]];
        total.resize(draws.size());
        math::add_scaled(total, weights[row], draws);
      });
  result.notes.insert(result.notes.end(), warnings.begin(), warnings.end());
  for (std::size_t group = 0; group < groups.labels.size(); ++group) {
    result.groups.push_back(
        compare(groups.labels[group], before[group], after[group], options.threshold));
  }
  return result;
}

}  // namespace cenote
