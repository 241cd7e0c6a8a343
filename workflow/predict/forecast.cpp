#include "workflow/predict/forecast.h"

#include <algorithm>
#include <utility>

#include "support/memory.h"
#include "support/parallel.h"
#include "support/text.h"
#include "workflow/predict/first_response.h"
#include "workflow/predict/forward.h"

namespace cenote {

std::vector<StoredParameter> parameters_under(const ir::Exprs& roots, const ir::Program& program,
                                              const FitRecord& record, std::size_t training_rows) {
  std::vector<StoredParameter> found;
  ir::ExprSet seen;
  for (ir::Exprs open = roots; !open.empty();) {
    for (const ir::Expr node : ir::reachable(std::exchange(open, {}))) {
      const auto prior = node->op == ir::Op::Argument && seen.insert(node).second
                             ? std::ranges::find(program.priors, node, &ir::Random::value)
                             : program.priors.end();
      if (prior == program.priors.end()) {
        continue;
      }
      // A recurrence is computed anew, and the parts of an lkj have no symbol.
      const Symbol* symbol = record.model.find(prior->variable());
      const bool is_stored = symbol != nullptr && symbol->kind == Symbol::Kind::Parameter;
      if (is_stored) {
        found.push_back({&*prior, stored_elements(*program.graph, *prior,
                                                  shape_of(record.model, record.data, *symbol),
                                                  training_rows)});
      }
      if (!is_stored || std::ranges::count(found.back().source, -1) > 0) {
        open.insert(open.end(), prior->arguments.begin(), prior->arguments.end());
      }
    }
  }
  return found;
}

std::vector<Vector> forecast_arguments(const Posterior& fit, const Replay::Input& input,
                                       const Table& table, std::uint64_t seed, std::size_t stride,
                                       std::size_t threads) {
  const FitRecord& record = fit.record();
  const ir::Program program = lower_after_training(record, input.data, input.training_rows);
  const std::vector<ir::Random> responses = all_uncensored(record.model, program);
  const ir::Exprs arguments = all_arguments(responses);
  const std::vector<StoredParameter> parameters =
      parameters_under(arguments, program, record, input.training_rows);
  for (const auto& [prior, source] : parameters) {
    if (std::ranges::count(source, -1) > 0) {
      require_population(record, program, *prior, input);
    }
  }
  const std::size_t draws = fit.all_draws() / stride;
  require_memory(static_cast<double>(arguments.size() + 1) * table.rows() * draws * sizeof(double),
                 "forecasting " + counted(table.rows(), "row"));
  std::vector<Vector> values(arguments.size(), Vector(table.rows() * draws));
  const Forward prototype(
      program, responses, record.constants,
      {input.training_rows, false, [&](std::size_t row) { return table.place(row); }});
  const auto run_draw = [&](Forward& forward, std::size_t draw) {
    Rng rng(seed, Rng::Purpose::NewLevels, draw);
    forward.begin(rng);
    for (const auto& [prior, source] : parameters) {
      forward.give(prior->value, source, fit.read_parameter(prior->variable(), draw * stride, 1));
    }
    auto own = values.begin();
    for (const ir::Random& response : responses) {
      for (std::size_t k = 0; k < response.arguments.size(); ++k, ++own) {
        for (std::size_t row = 0; row < table.rows(); ++row) {
          (*own)[row * draws + draw] = forward.argument(response, k, input.training_rows + row);
        }
      }
    }
  };
  parallel_for(threads, threads, [&](std::size_t worker) {
    Forward forward = prototype;
    for (std::size_t draw = worker * draws / threads; draw < (worker + 1) * draws / threads;
         ++draw) {
      run_draw(forward, draw);
    }
  });
  return values;
}

}  // namespace cenote
