#include "analysis/effects/averaged_rows.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "compiler/ir/known.h"
#include "compiler/ir/sides.h"
#include "support/partition.h"
#include "workflow/predict/first_response.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

// Work is counted in evaluations of a plain likelihood, for one row and one draw.
constexpr double work_with_all_draws = 3e7;
constexpr double work_with_all_rows = 6e8;
constexpr double work_of_a_column = 0.02;
constexpr double work_of_a_sample = 2;
constexpr double work_of_an_integral = 200;

constexpr std::size_t fewest_draws = 1000;
constexpr std::size_t fewest_rows_a_setting = 20;
constexpr double doubles_a_pass = 1U << 24U;
constexpr double doubles_a_sample = 2000;  // of one option's steps in the interpreter

Partition alike_in_all_predictors(const FitRecord& record) {
  std::vector<const Indices*> factors;
  factors.reserve(record.data.factors.size());
  for (const auto& [name, factor] : record.data.factors) {
    factors.push_back(&factor.levels.of_row);
  }
  std::vector<const Numbers*> numbers;
  for (const auto& [name, columns] : record.data.columns) {
    if (record.model.at(name).is_per_row() && !record.model.is_response(name)) {
      std::ranges::transform(columns, std::back_inserter(numbers),
                             [](const ColumnData& column) { return &column.values; });
    }
  }
  return partition_rows(
      record.data.rows, factors.size() + numbers.size(), [&](std::size_t row, std::size_t j) {
        return j < factors.size() ? (*factors[j])[row] : (*numbers[j - factors.size()])[row];
      });
}

/// After `else flat()` a response keeps its data, whatever the options are.
std::vector<bool> rows_held(const FitRecord& record) {
  std::vector<bool> is_held(record.data.rows);
  if (record.model.likelihoods[0].ends_in_flat()) {
    const ir::Program program = lower_after_training(record, record.data, record.data.rows);
    const Vector flags = known_values(sides_of(program.likelihoods[0])[1].holds).value();
    is_held.assign(flags.begin(), flags.end());
  }
  return is_held;
}

/// About how many columns one change touches, those of derived blocks among them.
double columns_a_change(const RowModel& rows, const std::vector<OptionChange>& changes) {
  double derived_for_each = 0;
  for (const Symbol* block : rows.model().all(Symbol::Kind::Block)) {
    if (block->is_derived()) {
      derived_for_each += 2.0 * rows.program().dimensions.at(block->dimensions[1]).extent /
                          std::max<std::size_t>(1, rows.data().columns.at(block->source()).size());
    }
  }
  double siblings = 0;
  for (const OptionChange& change : changes) {
    siblings += change.siblings.size();
  }
  return (1 + siblings / changes.size()) * (1 + derived_for_each);
}

}  // namespace

AveragedRows::AveragedRows(const Posterior& fit, const std::string& factor,
                           const std::vector<OptionChange>& changes) {
  const FitRecord& record = fit.record();
  const Partition alike = alike_in_all_predictors(record);
  const std::size_t distinct = alike.first_row.size();
  const Indices levels = levels_along(record.model, record.data, row_dimension, factor);
  settings = std::ranges::max(levels) + 1;

  const ModelData one_row = with_rows(record.model, record.data, {0});
  RowModel outline(fit, one_row, 0);
  const std::size_t samples =
      FirstResponse(outline, {.averaged_rows = distinct / settings}).samples();
  const double columns = columns_a_change(outline, changes);
  const ir::Ends bounds = Law(record.model.likelihoods[0]).bounds;
  const double evaluation = (bounds.lower || bounds.upper ? work_of_an_integral : 1) *
                            (samples > 1 ? samples * work_of_a_sample : 1);
  // Each option has two ends, and each row a twin in an unseen setting.
  const double work = (evaluation + columns * work_of_a_column) * 2 * changes.size() *
                      (factor.empty() ? 1 : 2) * distinct * fit.all_draws();
  stride = static_cast<std::size_t>(std::max(
      1.0, std::min<double>(work / work_with_all_draws, 1.0 * fit.all_draws() / fewest_draws)));
  const double share = work_with_all_rows * stride / work;

  Vector counts(distinct);
  const std::vector<bool> is_held = rows_held(record);
  for (std::size_t row = 0; row < is_held.size(); ++row) {
    counts[alike.class_of_row[row]] += is_held[row] ? 0 : 1;
  }
  std::vector<std::vector<std::size_t>> by_setting(settings);
  for (std::size_t each = 0; each < distinct; ++each) {
    if (counts[each] > 0) {
      by_setting[levels[alike.first_row[each]]].push_back(each);
    }
  }
  if (std::ranges::count(by_setting, std::vector<std::size_t>()) > 0) {
    throw UserError(fmt::format(
        "some {} has no row with a term, so it shows no influence; leave it out of the table",
        factor));
  }
  const auto with_terms =
      static_cast<std::size_t>(std::ssize(counts) - std::ranges::count(counts, 0));
  Rng rng(0, Rng::Purpose::Candidates);
  for (std::vector<std::size_t>& own : by_setting) {
    const double all = own.size();
    if (share < 1) {
      rng.shuffle(own);
      own.resize(std::min(own.size(),
                          std::max(fewest_rows_a_setting, static_cast<std::size_t>(share * all))));
    }
    for (const std::size_t each : own) {
      rows.push_back(alike.first_row[each]);
      weights.push_back(counts[each] * all / own.size());
      setting_of_row.push_back(levels[rows.back()]);
    }
  }
  if (rows.size() < with_terms) {
    notes.push_back(
        fmt::format("note: the influences are averaged over a random {} of the {} distinct rows",
                    rows.size(), with_terms));
  }
  const double doubles_an_option = 2.0 * (settings + 1) * fit.all_draws() / stride +
                                   4 * columns * rows.size() + samples * doubles_a_sample;
  options_a_pass = 1 + static_cast<std::size_t>(doubles_a_pass / doubles_an_option);
}

}  // namespace cenote
