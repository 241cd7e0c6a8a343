#include "workflow/predict/outcomes.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "support/text.h"
#include "workflow/predict/row_model.h"

namespace cenote {

ir::Exprs under_each_outcome(const ir::Program& program, const ir::Exprs& expressions) {
  constexpr std::size_t most_combinations = 256;
  const ir::Axis row = program.dimensions.at(row_dimension);
  ir::Exprs all = expressions;
  all.push_back(program.graph->literal(1));
  const std::size_t each = all.size();
  for (std::size_t i = program.priors.size(); i-- > 0;) {
    const ir::Random& prior = program.priors[i];
    const std::vector<double>& outcomes = prior.distribution->outcomes;
    if (outcomes.empty() || !has(prior.axes, row) ||
        std::ranges::count(nodes_by_row(all, row), prior.value) == 0) {
      continue;
    }
    if (prior.axes.size() > 1 || all.size() / each * outcomes.size() > most_combinations) {
      throw UserError(prior.span,
                      fmt::format("{} has too many values in a row to take an expected value over; "
                                  "predict with noise, or simulate",
                                  quote(prior.name)));
    }
    ir::Exprs finer;
    for (const double outcome : outcomes) {
      const ir::Expr value = program.graph->literal(outcome);
      ir::Exprs own = substitute_by_row(all, row, {{prior.value, value}});
      for (std::size_t last = each - 1; last < own.size(); last += each) {
        own[last] = own[last] * exp(prior.distribution->log_density(value, prior.arguments));
      }
      finer.insert(finer.end(), own.begin(), own.end());
    }
    all = std::move(finer);
  }
  return all.size() == each ? expressions : all;
}

}  // namespace cenote
