#include "workflow/predict/predict.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "runtime/diagnostics/diagnostics.h"
#include "support/options.h"
#include "support/parallel.h"
#include "support/text.h"
#include "support/wording.h"
#include "workflow/predict/first_response.h"
#include "workflow/predict/forecast.h"
#include "workflow/predict/new_rows.h"
#include "workflow/predict/outcomes.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

using Noise = PredictOptions::Noise;

constexpr std::size_t draws_a_slice = 1U << 23U;
constexpr std::size_t rows_a_stream = 64;  // seeding a stream costs as much as a row's draws

/// Turns the arguments of one likelihood, for one slice of the table, into its response.
class ResponseStep {
 public:
  struct Slice {
    const Table& table;
    const ModelData& rows;
    std::size_t first_in_table;
    std::size_t first_in_rows;
  };

  ResponseStep(const ast::Statement& likelihood, Law law, const Slice& slice,
               std::span<const std::vector<double>> arguments, bool in_original_units)
      : likelihood_(likelihood),
        law_(std::move(law)),
        distribution_(*law_.distribution),
        slice_(slice),
        arguments_(arguments) {
    if (in_original_units) {
      transforms_ = slice.rows.columns.at(likelihood.name.text)[0].transforms;
    }
  }

  void draw(std::size_t row, Rng& rng, std::span<double> values) const {
    fill(row, values, [&](const double* given) {
      const double value = distribution_.draw(rng, given);
      if (std::isnan(value)) {
        throw UserError(
            likelihood_.value.name.span,
            (distribution_.probabilities ? "no label has a probability at "
                                         : "no value is possible between the bounds at ") +
                place(row));
      }
      return value;
    });
    for (std::size_t i = transforms_.size(); i-- > 0;) {
      const std::size_t level = level_of(transforms_[i], row);
      for (double& value : values) {
        value = transforms_[i].invert(value, level);
      }
    }
  }

  /// Of each label in each row; none unless the response is a factor. Any `chances` weigh the
  /// draws.
  void add_probabilities(std::size_t rows, std::size_t draws, std::span<const double> chances,
                         Vector& means) const {
    const std::size_t labels = distribution_.probabilities ? distribution_.outcomes.size() : 0;
    means.resize(rows * labels);
    Vector own(labels);
    Vector unused(draws);
    for (std::size_t row = 0, place = 0; labels > 0 && row < rows; ++row) {
      fill(row, unused, [&](const double* given) {
        distribution_.probabilities(given, own);
        math::add_scaled(std::span(means).subspan(row * labels, labels),
                         (chances.empty() ? 1.0 : chances[place++]) / draws, own);
        return 0;
      });
    }
  }

  /// Returns false if a median had to stand in for an expected value that does not exist.
  bool expect(std::size_t row, std::span<double> values) const {
    const Untransform undo(transforms_, [&](const Transform& step) { return level_of(step, row); });
    bool exists = true;
    fill(row, values, [&](const double* given) {
      const double expected = expectation(undo, given);
      if (!std::isnan(expected)) {
        return expected;
      }
      const double median = distribution_.log_tail ? distribution_.median(given) : expected;
      if (std::isnan(median)) {
        throw UserError(likelihood_.value.name.span,
                        fmt::format("{} has no expected value that Cenote can compute at {}",
                                    quote(likelihood_.name.text), place(row)));
      }
      exists = false;
      return undo(median);
    });
    return exists;
  }

 private:
  std::string place(std::size_t row) const {
    return slice_.table.place(slice_.first_in_table + row);
  }

  std::size_t level_of(const Transform& step, std::size_t row) const {
    return step.factor.empty()
               ? 0
               : slice_.rows.factors.at(step.factor).levels.of_row[slice_.first_in_rows + row];
  }

  double expectation(const Untransform& undo, const double* given) const {
    return undo(distribution_.expected_value(
        given, undo.is_exponential ? std::optional(undo.slope) : std::nullopt));
  }

  template <typename Value>
  void fill(std::size_t row, std::span<double> values, const Value& value_of) const {
    std::vector<double> given(arguments_.size());
    for (std::size_t draw = 0; draw < values.size(); ++draw) {
      for (std::size_t k = 0; k < given.size(); ++k) {
        given[k] = arguments_[k][row * values.size() + draw];
      }
      if (const std::optional<std::size_t> bad = distribution_.first_invalid(given)) {
        throw UserError(law_.arguments[*bad]->name.span,
                        fmt::format("{}, but it is {:.6g} at {}", distribution_.requirement(*bad),
                                    given[*bad], place(row)));
      }
      values[draw] = value_of(given.data());
    }
  }

  const ast::Statement& likelihood_;
  Law law_;
  const ir::Distribution& distribution_;
  Slice slice_;
  std::span<const std::vector<double>> arguments_;
  std::vector<Transform> transforms_;
};

/// Returns false if an expected value does not exist.
bool fill_rows(const ResponseStep& step, const PredictedRows& rows, Noise noise, std::uint64_t seed,
               std::size_t threads) {
  std::atomic<bool> all_exist = true;
  const Rng shared(seed, Rng::Purpose::Noise, rows.response);
  parallel_for((rows.count + rows_a_stream - 1) / rows_a_stream, threads, [&](std::size_t part) {
    const std::size_t first = part * rows_a_stream;
    Rng rng(seed, Rng::Purpose::Noise, ((1 + rows.first + first) << 16U) + rows.response);
    for (std::size_t row = first; row < std::min(first + rows_a_stream, rows.count); ++row) {
      if (noise == Noise::Shared) {
        rng = shared;
      }
      if (noise != Noise::None) {
        step.draw(row, rng, rows.draws(row));
      } else if (!step.expect(row, rows.draws(row))) {
        all_exist = false;
      }
    }
  });
  return all_exist;
}

/// The responses of one slice, from their arguments as `under_each_outcome` gives them.
class Responses {
 public:
  Responses(const FitRecord& record, const ResponseStep::Slice& slice,
            std::span<const Vector> arguments)
      : likelihoods_(record.model.likelihoods), slice_(slice), arguments_(arguments) {
    for (const ast::Statement& likelihood : likelihoods_) {
      laws_.push_back(law_of_response(
          likelihood,
          codes_of_labels(labels_taken_by(record.model, record.data, likelihood.name.text))));
      firsts_.push_back(firsts_.back() + laws_.back().arguments.size());
    }
  }

  /// The options have a seed and threads. Returns false if an expected value does not exist.
  bool fill(const PredictedRows& rows, Vector& probabilities, const PredictOptions& options) const {
    const std::size_t draws = rows.values.size() / rows.count;
    const auto fill_under = [&](std::span<const Vector> arguments, const PredictedRows& into,
                                std::span<const double> chances) {
      const std::size_t i = rows.response;
      const ResponseStep step(likelihoods_[i], laws_[i], slice_,
                              arguments.subspan(firsts_[i], laws_[i].arguments.size()),
                              options.in_original_units);
      step.add_probabilities(rows.count, draws, chances, probabilities);
      return fill_rows(step, into, options.noise, options.seed.value(), options.threads.value());
    };
    if (arguments_.size() == firsts_.back()) {
      return fill_under(arguments_, rows, {});
    }
    bool all_exist = true;
    Vector values(rows.values.size());
    std::ranges::fill(rows.values, 0);
    for (std::span left = arguments_; !left.empty(); left = left.subspan(firsts_.back() + 1)) {
      const Vector& chances = left[firsts_.back()];
      all_exist =
          fill_under(left, {rows.response, rows.first, rows.count, values}, chances) && all_exist;
      math::multiply(values, values, chances);
      math::add_scaled(rows.values, 1, values);
    }
    return all_exist;
  }

 private:
  const std::vector<ast::Statement>& likelihoods_;
  ResponseStep::Slice slice_;
  std::span<const Vector> arguments_;
  std::vector<Law> laws_;
  std::vector<std::size_t> firsts_{0};  // of each likelihood's arguments, and then their number
};

/// The rows of a forecast depend on one another, and so do those of an exact process.
std::size_t rows_in_a_slice(const FitRecord& record, const Table& table, std::size_t draws) {
  const bool is_joint = record.model.is_sequential() ||
                        (record.model.has_process() && !predicts_by_paths(record, table.rows()));
  return is_joint ? table.rows() : 1 + draws_a_slice / draws;
}

bool is_unsteady(const Prediction& row) { return !row.has_steady_mean; }
bool overflows(const Prediction& row) { return !std::isfinite(row.q50); }

std::vector<std::size_t> rows_where(const std::vector<ResponsePredictions>& responses,
                                    bool (*holds)(const Prediction&)) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < responses[0].rows.size(); ++row) {
    if (std::ranges::any_of(responses, [&](const ResponsePredictions& each) {
          return each.labels.empty() && holds(each.rows[row]);
        })) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace

std::vector<std::string> predict_draws(const Posterior& fit, const Table& table,
                                       const PredictOptions& options,
                                       const std::function<void(const PredictedRows&)>& take) {
  option::threads.require(options.threads);
  if (options.enough_draws == 0) {
    throw UserError("`PredictOptions::enough_draws` must be at least 1");
  }
  const Model& model = fit.record().model;
  if (model.likelihoods.empty()) {
    throw UserError("the fit's model has no likelihood, so there is nothing to predict");
  }
  const std::uint64_t seed = options.seed.value_or(fit.record().seed);
  const std::size_t threads =
      std::max<std::size_t>(1, options.threads.value_or(available_threads()));
  const std::size_t stride = std::max<std::size_t>(1, fit.all_draws() / options.enough_draws);
  const std::size_t draws = fit.all_draws() / stride;
  NewRows all(model, fit.record().data, table);
  const bool has_paths = predicts_by_paths(fit.record(), table.rows());
  const auto inducing = has_paths ? inducing_rows(fit.record()) : std::nullopt;
  if (inducing) {
    all.lead_with(*inducing);
  }
  const auto describe_unseen = [&](const std::string& factor) {
    return all.describe_unseen(factor);
  };
  const auto likelihoods_arguments = [&](const ir::Program& program) {
    const ir::Exprs arguments = all_arguments(all_uncensored(model, program));
    return Replay::Targets{
        options.noise == Noise::None ? under_each_outcome(program, arguments) : arguments,
        program.likelihoods[0].axes, all.training_rows()};
  };

  const PredictOptions settled{seed, threads, options.noise, options.in_original_units};
  bool all_exist = true;
  const std::size_t rows_a_slice = rows_in_a_slice(fit.record(), table, draws);
  for (std::size_t first = 0; first < table.rows(); first += rows_a_slice) {
    const std::size_t count = std::min(rows_a_slice, table.rows() - first);
    const ModelData rows = all.slice(first, count);
    const Replay::Input input{rows, all.training_rows(), describe_unseen,
                              has_paths ? std::optional(stride) : std::nullopt,
                              inducing ? &*inducing : nullptr};
    const std::vector<Vector> arguments =
        model.is_sequential()
            ? forecast_arguments(fit, input, table, seed, stride, threads)
            : Replay(fit, input, likelihoods_arguments).run(seed, stride, threads);
    const Responses responses(fit.record(), {table, rows, first, all.training_rows()}, arguments);
    std::vector<double> values(count * draws);
    for (std::size_t i = 0; i < model.likelihoods.size(); ++i) {
      Vector probabilities;
      PredictedRows predicted{i, first, count, values};
      all_exist = responses.fill(predicted, probabilities, settled) && all_exist;
      predicted.probabilities = probabilities;
      take(predicted);
    }
  }
  std::vector<std::string> notes = all.notes();
  if (!all_exist) {
    notes.emplace_back(
        "note: in some or all draws the noise has tails too heavy for an expected value, so in "
        "those its median stands in");
  }
  return notes;
}

void require_numeric_response(const Model& model) {
  if (!model.likelihoods.empty() && model.is_factor(model.likelihoods[0].name.text)) {
    throw UserError(
        fmt::format("this needs a response that is a number, and {} is a factor; {} gives its "
                    "labels' probabilities",
                    quote(model.likelihoods[0].name.text), wording().command("predict")));
  }
}

Prediction Prediction::of(std::span<double> draws) {
  const double mean = math::mean(draws);
  Prediction result{mean, quantile(draws, 0.05), quantile(draws, 0.5), quantile(draws, 0.95)};
  // A draw this far out moves the mean, all alone, by a fiftieth of the interval.
  const double far = (result.q95 - result.q05) * std::max(20.0, draws.size() / 50.0);
  result.has_steady_mean =
      far == 0 || overflows(result) ||
      std::ranges::all_of(draws, [&](double draw) { return std::abs(draw - result.q50) <= far; });
  return result;
}

std::vector<std::string> describe_unsteady_means(const Table& table,
                                                 const std::vector<std::size_t>& rows) {
  if (rows.empty()) {
    return {};
  }
  return {
      fmt::format("warning: a few extreme draws set the mean of {}, the first at {}, so it changes "
                  "with the seed; go by the median, q50",
                  counted(rows.size(), "row"), table.place(rows[0]))};
}

Predictions predict(const Posterior& fit, const Table& table, const PredictOptions& options) {
  Predictions result;
  for (const ast::Statement& likelihood : fit.record().model.likelihoods) {
    result.responses.push_back(
        {likelihood.name.text, std::vector<Prediction>(table.rows()),
         labels_taken_by(fit.record().model, fit.record().data, likelihood.name.text)});
  }
  result.notes = predict_draws(fit, table, options, [&](const PredictedRows& rows) {
    std::ranges::copy(rows.probabilities,
                      std::back_inserter(result.responses[rows.response].probabilities));
    parallel_for(rows.count, options.threads.value_or(available_threads()), [&](std::size_t i) {
      result.responses[rows.response].rows[rows.first + i] = Prediction::of(rows.draws(i));
    });
  });
  std::ranges::copy(describe_unsteady_means(table, rows_where(result.responses, is_unsteady)),
                    std::back_inserter(result.notes));
  if (const auto rows = rows_where(result.responses, overflows); !rows.empty()) {
    result.notes.push_back(
        fmt::format("warning: the prediction is too large for a number in {}, the first at {}",
                    counted(rows.size(), "row"), table.place(rows[0])));
  }
  const Model& model = fit.record().model;
  for (const Symbol* parameter : model.all(Symbol::Kind::Parameter)) {
    if (parameter->is_per_row() && !parameter->is_process() && model.likelihoods.size() > 1) {
      result.notes.push_back(
          fmt::format("warning: {} is drawn afresh for each new row, and learns nothing from that "
                      "row's responses even if the table has some",
                      quote(parameter->name())));
    }
  }
  return result;
}

}  // namespace cenote
