#include "analysis/effects/prediction_changes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "analysis/effects/averaged_rows.h"
#include "analysis/effects/coefficient.h"
#include "analysis/effects/counterfactual.h"
#include "analysis/effects/divergence.h"
#include "analysis/effects/unseen_setting.h"
#include "compiler/ir/build.h"
#include "support/parallel.h"
#include "support/text.h"
#include "workflow/binding/needs.h"

namespace cenote {
namespace {

using ir::Expr;

constexpr std::size_t batch_of_draws = 128;

/// What is added up over the rows, for each option.
enum Total : std::size_t { ChangeOnModelScale, ChangeInUnits, PredictionBefore, Totals };

/// Such noise cancels from a change, which is as well: in an unseen setting it may be so wide that
/// the expected value overflows.
bool has_one_noise_a_setting(const RowModel& rows, const ir::Random& likelihood,
                             const std::string& factor) {
  if (!likelihood.distribution->has_symmetric_noise()) {
    return false;
  }
  ir::Exprs noise = likelihood.arguments;
  noise.erase(noise.begin() +
              static_cast<std::ptrdiff_t>(
                  likelihood.distribution->position_of(ir::Role::Location).value()));
  const auto is_by_other_factor = [&](const ir::IndexMap& map) {
    return map.source == rows.row() && rows.graph().name_of(map.target) != factor;
  };
  return std::ranges::none_of(nodes_by_row(noise, rows.row()), [&](Expr node) {
    return node->operands.empty() || std::ranges::any_of(node->maps, is_by_other_factor);
  });
}

/// The expressions for one option's totals.
class TotalsBuilder {
 public:
  TotalsBuilder(const FitRecord& record, RowModel& rows, const std::string& factor, ir::Link link,
                std::size_t averaged_rows)
      : response_(rows, {.averaged_rows = averaged_rows}),
        counterfactuals_(rows),
        link_(link),
        noise_cancels_(has_one_noise_a_setting(rows, response_.likelihood(), factor)),
        inputs_(link == ir::Link::Logit ? ir::Exprs{linear_predictor(record, rows.program())->value}
                                        : response_.likelihood().arguments) {}

  ir::Exprs operator()(const OptionChange& change) {
    const ir::Exprs before = inputs_at(change, change.least);
    const ir::Exprs after = inputs_at(change, change.greatest);
    if (link_ == ir::Link::Logit) {
      const Expr log_odds = response_.average(after[0] - before[0]);
      return {log_odds, log_odds, log_odds};
    }
    const Expr from = typical_value(before);
    const Expr to = typical_value(after);
    const Expr predicted = response_.in_units(from);
    const Expr in_units = response_.average(response_.in_units(to) - predicted);
    if (link_ == ir::Link::Identity) {
      return {response_.average(to - from), in_units, response_.average(predicted)};
    }
    // A row without exposure expects nothing at either end.
    const Expr log_ratio =
        zero_where_zero(in_units, log(response_.average(to) / response_.average(from)));
    return {log_ratio, in_units, response_.average(predicted)};
  }

 private:
  ir::Exprs inputs_at(const OptionChange& change, double value) {
    std::map<std::string, double> cells = change.siblings;
    cells[change.column] = value;
    return response_.under(inputs_, counterfactuals_.where(cells));
  }

  Expr typical_value(const ir::Exprs& arguments) {
    if (!noise_cancels_) {
      return response_.typical(arguments);
    }
    const ir::Distribution& law = *response_.likelihood().distribution;
    const Expr location = law.argument(ir::Role::Location, arguments);
    return law.gaussian == ir::GaussianForm::OfLog ? exp(location) : location;
  }

  FirstResponse response_;
  Counterfactuals counterfactuals_;
  ir::Link link_;
  bool noise_cancels_;
  ir::Exprs inputs_;  // of the prediction
};

/// Weighted sums over the rows of each group, of each root, for one batch of draws.
class Sums {
 public:
  Sums(std::size_t groups, std::size_t roots)
      : roots_(roots), values_(groups * roots * batch_of_draws), weights_(groups) {}

  void add(Interpreter& interpreter, std::size_t group, double weight) {
    weights_[group] += weight;
    for (std::size_t root = 0; root < roots_; ++root) {
      math::add_scaled({&values_[(group * roots_ + root) * batch_of_draws], batch_of_draws}, weight,
                       interpreter[root]);
    }
  }

  /// Over the rows of `count` groups from the `first`.
  double mean(std::size_t first, std::size_t count, std::size_t root, std::size_t draw) const {
    double total = 0;
    double weight = 0;
    for (std::size_t group = first; group < first + count; ++group) {
      total += values_[(group * roots_ + root) * batch_of_draws + draw];
      weight += weights_[group];
    }
    return total / weight;
  }

 private:
  std::size_t roots_;
  Vector values_;
  Vector weights_;
};

class Averaging {
 public:
  Averaging(const Posterior& fit, const std::string& factor, ir::Link link,
            const AveragedRows& averaged, const InfluenceRequest& request)
      : fit_(fit),
        averaged_(averaged),
        request_(request),
        factor_(factor),
        link_(link),
        is_percent_(is_in_percent(fit.record(), link)),
        has_twins_(!factor.empty()),
        leading_(Needs(fit.record().model).reduces_over_rows() ? fit.record().data.rows : 0),
        draws_(fit.all_draws() / averaged.stride) {
    std::vector<std::size_t> rows(leading_);
    std::iota(rows.begin(), rows.end(), 0);
    for (std::size_t copy = 0; copy < (has_twins_ ? 2U : 1U); ++copy) {
      rows.insert(rows.end(), averaged.rows.begin(), averaged.rows.end());
    }
    data_ = with_rows(fit.record().model, fit.record().data, rows);
    if (has_twins_) {
      move_to_new_level(fit.record().model, data_, factor, leading_ + averaged.rows.size());
    }
  }

  std::vector<InfluenceDraws> run(std::span<const OptionChange> changes) const {
    RowModel rows(fit_, data_, leading_);
    TotalsBuilder totals_of(fit_.record(), rows, factor_, link_,
                            averaged_.rows.size() / averaged_.settings);
    ir::Exprs roots;
    for (const OptionChange& change : changes) {
      std::ranges::copy(totals_of(change), std::back_inserter(roots));
    }
    const Interpreter prototype = rows.interpreter(roots, batch_of_draws, request_.seed);
    const InfluenceDraws::Draws room{Vector(draws_), Vector(draws_)};
    std::vector<InfluenceDraws> results(
        changes.size(), {std::vector(has_twins_ ? averaged_.settings : 0, room), room, scale()});
    parallel_for((draws_ + batch_of_draws - 1) / batch_of_draws, request_.threads,
                 [&](std::size_t batch) {
                   const std::size_t first = batch * batch_of_draws;
                   const Sums sums = add_up(prototype, first, roots.size());
                   for (std::size_t option = 0; option < results.size(); ++option) {
                     record(sums, option * Totals, first, results[option]);
                   }
                 });
    return results;
  }

 private:
  double scale() const {
    return link_ == ir::Link::Identity
               ? Untransform(first_response(fit_.record()).transforms, level_of_median_scale).slope
               : 1;
  }

  /// The groups are the settings, and then their twins.
  Sums add_up(Interpreter interpreter, std::size_t first_draw, std::size_t roots) const {
    const std::size_t count = averaged_.rows.size();
    const std::size_t copies = has_twins_ ? 2 : 1;
    Sums sums(copies * averaged_.settings, roots);
    interpreter.load(first_draw, averaged_.stride);
    for (std::size_t copy = 0; copy < copies; ++copy) {
      for (std::size_t i = 0; i < count; ++i) {
        interpreter.run(leading_ + copy * count + i, i);
        sums.add(interpreter, copy * averaged_.settings + averaged_.setting_of_row[i],
                 averaged_.weights[i]);
      }
    }
    return sums;
  }

  void record(const Sums& sums, std::size_t root, std::size_t first_draw,
              InfluenceDraws& result) const {
    const std::size_t settings = averaged_.settings;
    for (std::size_t i = 0; i < std::min(batch_of_draws, draws_ - first_draw); ++i) {
      const auto in_units = [&](std::size_t first, std::size_t count) {
        const double change = sums.mean(first, count, root + ChangeInUnits, i);
        return is_percent_ ? 100 * change / sums.mean(first, count, root + PredictionBefore, i)
                           : change;
      };
      const auto on_model_scale = [&](std::size_t first, std::size_t count) {
        return sums.mean(first, count, root + ChangeOnModelScale, i);
      };
      const std::size_t twins = has_twins_ ? settings : 0;
      const double general = on_model_scale(twins, settings);
      result.general->in_units[first_draw + i] = in_units(twins, settings);
      result.general->compared[first_draw + i] = general;
      for (std::size_t setting = 0; setting < result.by_setting.size(); ++setting) {
        // Settings must not differ only because they were measured in other configurations.
        const double due_to_rows = on_model_scale(twins + setting, 1) - general;
        result.by_setting[setting].in_units[first_draw + i] = in_units(setting, 1);
        result.by_setting[setting].compared[first_draw + i] =
            on_model_scale(setting, 1) - (std::isfinite(due_to_rows) ? due_to_rows : 0);
      }
    }
  }

  const Posterior& fit_;
  const AveragedRows& averaged_;
  const InfluenceRequest& request_;
  const std::string& factor_;
  ir::Link link_;
  bool is_percent_;
  bool has_twins_;
  std::size_t leading_;  // the training rows, if the model sums over them
  std::size_t draws_;
  ModelData data_;
};

}  // namespace

void drop_undefined(const OptionChange& change, InfluenceDraws::Draws& draws) {
  constexpr double least_share = 0.99;
  for (Vector* values : {&draws.in_units, &draws.compared}) {
    const double all = values->size();
    std::erase_if(*values, [](double value) { return !std::isfinite(value); });
    if (values->size() < std::max<double>(least_share * all, Sample::fewest_draws)) {
      throw UserError(
          fmt::format("{} has no influence that is a number: in some rows the prediction is "
                      "undefined, or a percentage of 0, where that option is {} or {}",
                      quote(change.column), change.least, change.greatest));
    }
  }
}

std::vector<std::string> for_each_change(const Posterior& fit, const std::string& factor,
                                         ir::Link link, const std::vector<OptionChange>& changes,
                                         const InfluenceRequest& request,
                                         const VisitInfluence& visit) {
  const AveragedRows averaged(fit, factor, changes);
  const Averaging averaging(fit, factor, link, averaged, request);
  for (std::size_t first = 0; first < changes.size(); first += averaged.options_a_pass) {
    const std::size_t count = std::min(averaged.options_a_pass, changes.size() - first);
    std::vector<InfluenceDraws> results = averaging.run(std::span(changes).subspan(first, count));
    parallel_for(count, request.threads, [&](std::size_t i) {
      for (InfluenceDraws::Draws& draws : results[i].by_setting) {
        drop_undefined(changes[first + i], draws);
      }
      if (!request.has_general) {
        results[i].general.reset();
      } else {
        drop_undefined(changes[first + i], *results[i].general);
      }
      visit(first + i, std::move(results[i]));
    });
  }
  return averaged.notes;
}

}  // namespace cenote
