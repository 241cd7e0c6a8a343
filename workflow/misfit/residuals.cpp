#include "workflow/misfit/residuals.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/build.h"
#include "compiler/ir/evaluate.h"
#include "math/special.h"
#include "workflow/predict/first_response.h"

namespace cenote::misfit {
namespace {

using ir::Expr;

constexpr std::size_t draws_of_a_residual = 8;
/// A residual is cut off here, so that outliers make no pattern.
constexpr double largest_residual = 3;

double bounded(double residual) {
  return std::isnan(residual) ? 0 : std::clamp(residual, -largest_residual, largest_residual);
}

/// Nothing unless the statement adds symmetric noise to a location, for the value or its log.
Expr standardised(const ir::Random& statement) {
  const ir::Distribution& law = *statement.distribution;
  if (!law.has_symmetric_noise()) {
    return {};
  }
  const Expr value =
      law.gaussian == ir::GaussianForm::OfLog ? log(statement.value) : statement.value;
  return (value - statement.argument(ir::Role::Location)) / statement.argument(ir::Role::Scale);
}

/// Dunn and Smyth's quantile residuals, at the mean of each argument over the draws. A count, or a
/// censored value, has a range of quantiles, of which one is taken at random.
class NormalScores {
 public:
  NormalScores(const ir::Distribution& law, const ir::Distribution& censored)
      : law_(law),
        censored_(censored),
        log_share_below_(law.arguments.size(), [&](Expr value, const ir::Exprs& arguments) {
          return law.log_tail_anywhere(ir::Tail::Lower, value, arguments);
        }) {}

  /// `given` has the arguments of `censored`, which is the law itself if no end is censored.
  double operator()(double value, const Vector& given) {
    const auto share_below = [&](double x) { return std::exp(log_share_below_(x, given.data())); };
    const double step = law_.is_discrete() ? 1 : 0;
    const auto argument = [&](ir::Role role) {
      const std::optional<std::size_t> position = censored_.position_of(role);
      return position ? given[*position] : 0;
    };
    if (argument(ir::Role::CensoredBelow) != 0) {
      return between(0, share_below(argument(ir::Role::LowerLimit)));
    }
    if (argument(ir::Role::CensoredAbove) != 0) {
      const double limit = argument(ir::Role::UpperLimit);
      return between(share_below(step > 0 ? std::ceil(limit) - step : limit), 1);
    }
    const double share = share_below(value);
    return between(step > 0 ? share_below(value - step) : share, share);
  }

 private:
  double between(double low, double high) {
    return math::normal_quantile(std::lerp(low, high, rng_.uniform()));
  }

  const ir::Distribution& law_;
  const ir::Distribution& censored_;
  ir::Formula log_share_below_;
  Rng rng_{0, Rng::Purpose::Noise};
};

void add_standardised(RowModel& model, Expr residual, Residuals& result,
                      const std::vector<std::size_t>& rows, std::size_t stride) {
  Interpreter interpreter = model.interpreter({residual}, draws_of_a_residual, 0);
  interpreter.load(0, stride);
  for (const std::size_t row : rows) {
    interpreter.run(row, 0);
    double total = 0;
    double squares = 0;
    for (const double value : interpreter[0]) {
      total += bounded(value);
      squares += bounded(value) * bounded(value);
    }
    const double mean = total / draws_of_a_residual;
    result.values.push_back(mean);
    result.doubts.push_back(std::max(0.0, squares - total * mean) / (draws_of_a_residual - 1));
  }
}

void add_scores(RowModel& model, std::size_t likelihood, Residuals& result,
                const std::vector<std::size_t>& rows, std::size_t stride) {
  const ir::Random& statement = model.program().likelihoods[likelihood];
  NormalScores score_of(*uncensored(model.model(), model.program(), likelihood).distribution,
                        *statement.distribution);
  ir::Exprs roots = statement.arguments;
  roots.push_back(statement.value);
  Interpreter interpreter = model.interpreter(roots, draws_of_a_residual, 0);
  interpreter.load(0, stride);
  Vector given(statement.arguments.size());
  for (const std::size_t row : rows) {
    interpreter.run(row, 0);
    for (std::size_t k = 0; k < given.size(); ++k) {
      given[k] = math::mean(interpreter[k]);
    }
    result.values.push_back(bounded(score_of(interpreter[given.size()][0], given)));
  }
  result.doubts.resize(rows.size());
  result.are_scores = true;
}

}  // namespace

std::vector<Residuals> residuals_of(const Posterior& fit, const ModelData& data,
                                    const std::vector<std::size_t>& rows) {
  const Model& model = fit.record().model;
  const std::size_t stride = std::max<std::size_t>(1, fit.all_draws() / draws_of_a_residual);
  RowModel on_rows(fit, data, data.rows);
  std::vector<Residuals> all;
  for (std::size_t i = 0; i < model.likelihoods.size(); ++i) {
    const ir::Random& statement = on_rows.program().likelihoods[i];
    const ast::Statement& written = model.likelihoods[i];
    all.push_back({data.columns.at(statement.name)[0].column, &written});
    if (const Expr residual = written.is_censored() ? Expr() : standardised(statement)) {
      add_standardised(on_rows, residual, all.back(), rows, stride);
    } else {
      add_scores(on_rows, i, all.back(), rows, stride);
    }
  }
  // A parameter of each row takes up the misfit that a likelihood would show.
  for (const ir::Random& prior : on_rows.program().priors) {
    if (const Expr residual =
            prior.axes == ir::Axes{on_rows.row()} ? standardised(prior) : Expr()) {
      all.push_back({prior.name, &model.at(prior.variable()).statement});
      add_standardised(on_rows, residual, all.back(), rows, stride);
    }
  }
  return all;
}

}  // namespace cenote::misfit
