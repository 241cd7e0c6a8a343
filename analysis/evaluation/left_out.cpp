#include "analysis/evaluation/left_out.h"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "analysis/effects/coefficient.h"
#include "support/wording.h"
#include "workflow/fit.h"
#include "workflow/predict/row_model.h"
#include "workflow/predict/training_table.h"

namespace cenote {
namespace {

using Rows = std::vector<std::size_t>;

constexpr std::size_t parts = 5;
constexpr std::size_t rows_of_a_short_table = 300;
constexpr double quick_seconds = 10;
constexpr std::size_t most_rows_left_out = 1000;
constexpr std::size_t most_rows_of_a_process = 1200;  // whose cost is cubic in them

/// About what another fit would take.
double seconds_of(const FitRecord& record) {
  double seconds = 0;
  for (const ChainSeconds& chain : record.seconds) {
    seconds += chain.warmup + chain.sampling;
  }
  return seconds;
}

void require_quick_fit(const Posterior& fit) {
  constexpr double most_seconds = 60;
  constexpr std::size_t most_elements = 20'000;  // with more, it was quick only if cut short
  const FitRecord& record = fit.record();
  const bool gets_fewer_rows = record.model.has_process() && record.approximation;
  if (!gets_fewer_rows &&
      (seconds_of(record) > most_seconds || total_size(fit.shapes()) > most_elements)) {
    throw UserError(fmt::format("another fit would take long; {} and {} measure this",
                                wording().command("compare"), wording().command("evaluate")));
  }
}

/// In a random order. The first are one row of each level, which every fit needs; it returns how
/// many those are.
std::size_t shuffle_rows(const ModelData& data, Rows& rows) {
  Rng(0, Rng::Purpose::Splits).shuffle(rows);
  std::set<std::pair<std::string, std::int32_t>> seen;
  std::set<std::size_t> needed;
  for (const std::size_t row : rows) {
    for (const auto& [name, factor] : data.factors) {
      if (seen.emplace(name, factor.levels.of_row[row]).second) {
        needed.insert(row);
      }
    }
  }
  std::ranges::stable_partition(rows, [&](std::size_t row) { return needed.contains(row); });
  return needed.size();
}

SampledFit fit_again(const FitRecord& record, const Rows& rows, std::size_t threads) {
  const ModelData data = with_rows(record.model, record.data, rows);
  const FitOptions options{
      .chains = 2,
      .draws = 500,
      .sampler = record.sampler,
      .threads = threads,
      .seed = record.seed,
      .constants = record.constants,
      .method = record.approximation ? Inference::Variational : Inference::Nuts};
  return sample_posterior({record.model, data, table_of(record.model, data)}, options,
                          std::filesystem::temp_directory_path());
}

}  // namespace

bool can_leave_rows_out(const FitRecord& record) {
  const Model& model = record.model;
  return record.has_posterior() && !model.is_factor(model.likelihoods[0].name.text) &&
         !model.is_sequential() && !model.likelihoods[0].is_censored() &&
         std::ranges::none_of(model.symbols, &Symbol::may_have_gaps);
}

LeftOut predict_left_out(const Posterior& fit, std::size_t threads) {
  const FitRecord& record = fit.record();
  require_quick_fit(fit);
  Rows all(record.data.rows);
  std::iota(all.begin(), all.end(), 0);
  const std::size_t needed = shuffle_rows(record.data, all);
  const std::size_t each = std::min(most_rows_left_out, (all.size() - needed) / parts);
  if (each < 2) {
    throw UserError("too few rows could be left out, since each level must keep one");
  }
  const ColumnData& response = first_response(record);
  const bool is_short = all.size() <= rows_of_a_short_table && seconds_of(record) < quick_seconds;
  LeftOut result{.rows = {response.column}, .fits = is_short ? parts : 1};
  Scorer scorer;
  for (std::size_t part = 0; part < result.fits; ++part) {
    Rows training = all;
    const auto first = training.end() - static_cast<std::ptrdiff_t>((part + 1) * each);
    const Rows test(first, first + static_cast<std::ptrdiff_t>(each));
    training.erase(first, first + std::ssize(test));
    if (record.model.has_process()) {
      training.resize(std::min(training.size(), std::max(needed, most_rows_of_a_process)));
    }
    result.rows_a_fit = training.size();
    for_each_row(*fit_again(record, training, threads).posterior,
                 table_of(record.model, with_rows(record.model, record.data, test)),
                 {.threads = threads, .noise = PredictOptions::Noise::Independent}, {},
                 [&](std::size_t row, std::span<double> draws) {
                   result.rows.observed.push_back(response.values[test[row]]);
                   result.rows.predicted.push_back(Prediction::of(draws));
                   scorer.add(draws, result.rows.observed.back());
                 });
  }
  result.score = scorer.score();
  return result;
}

}  // namespace cenote
