#include "workflow/predict/mediated.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/parallel.h"
#include "support/text.h"
#include "table/rearrange.h"
#include "workflow/predict/first_response.h"
#include "workflow/predict/new_rows.h"

namespace cenote {
namespace {

constexpr std::size_t mediated_draws_a_batch = 64;
constexpr std::size_t mediated_draws_a_slice = 1U << 23U;
// Work is counted in samples, of all rows and draws.
constexpr std::size_t samples_with_all_draws = 5'000'000;
constexpr std::size_t most_samples = 200'000'000;
constexpr std::size_t fewest_mediated_draws = 1000;

/// The response, and those that it reads, directly or through others.
std::vector<const ast::Statement*> likelihoods_behind(const Model& model,
                                                      const std::string& response) {
  std::vector<const ast::Statement*> found;
  for (const ast::Statement& likelihood : model.likelihoods) {
    if (likelihood.name.text == response) {
      found.push_back(&likelihood);
    }
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Needs needs(model, {found[next], 1});
    for (const ast::Statement& other : model.likelihoods) {
      if (needs.contains(other.name.text) && std::ranges::count(found, &other) == 0) {
        found.push_back(&other);
      }
    }
  }
  return found;
}

bool reads_column(const FitRecord& record, const Needs& needs, const std::string& column) {
  for (const auto& [name, columns] : record.data.columns) {
    if (needs.contains(name) && std::ranges::any_of(columns, [&](const ColumnData& each) {
          return record.data.source_of(each.column) == column;
        })) {
      return true;
    }
  }
  for (const auto& [name, factor] : record.data.factors) {
    for (const std::string& read : record.model.names(Symbol::Kind::Factor)) {
      if (factor.column == column && needs.contains(read) &&
          (record.model.reaches(name, read) || record.model.reaches(read, name))) {
        return true;
      }
    }
  }
  return false;
}

Needs needs_with_limits(const Model& model, const Mediation& mediation) {
  Needs needs(model);
  for (const ast::Statement& likelihood : model.likelihoods) {
    if (mediation.responses.contains(likelihood.name.text)) {
      needs.add_limits(likelihood);
    }
  }
  return needs;
}

/// With a value of the fit's in each mediator's column, which passes every check and is never used;
/// and with a mediator's limit, if the table lacks it and the fit had one for all rows.
Table with_stand_ins(const FitRecord& record, const Table& table, const Mediation& mediation) {
  Assignment cells;
  for (const std::string& response : mediation.responses) {
    const ColumnData& column = record.data.columns.at(response)[0];
    cells[column.column] = fmt::format("{}", column.values[0]);
  }
  const Needs usual(record.model);
  const Needs all = needs_with_limits(record.model, mediation);
  for (const auto& [name, columns] : record.data.columns) {
    if (all.contains(name) && !usual.contains(name) && !table.has(columns[0].column)) {
      const auto [least, most] = std::ranges::minmax(columns[0].values.to_vector());
      if (least == most) {
        cells[columns[0].column] = fmt::format("{}", least);
      }
    }
  }
  return under_each(table, {cells});
}

std::string describe_mediation(const FitRecord& record, const Mediation& mediation) {
  std::vector<std::string> columns;
  columns.reserve(mediation.responses.size());
  for (const std::string& response : mediation.responses) {
    columns.push_back(record.data.columns.at(response)[0].column);
  }
  return fmt::format("note: {} depends on {}, which the model predicts in the table's place",
                     quote(record.data.columns.at(record.model.likelihoods[0].name.text)[0].column),
                     quote_all(columns));
}

std::set<std::string> responses_given(const Model& model, const Mediation& mediation) {
  std::set<std::string> given;
  for (const ast::Statement& likelihood : model.likelihoods) {
    if (!mediation.responses.contains(likelihood.name.text)) {
      given.insert(likelihood.name.text);
    }
  }
  return given;
}

/// Of the mediators, for the expected value of one row in one draw.
std::size_t samples_a_row(const Posterior& fit, const PredictOptions& options,
                          const Mediation& mediation) {
  const ModelData one_row = with_rows(fit.record().model, fit.record().data, {0});
  RowModel outline(fit, one_row, 0);
  return FirstResponse(outline, {responses_given(outline.model(), mediation),
                                 mediation.averaged_rows, options.in_original_units})
      .samples();
}

/// For each row in turn, the expected value or a draw of the first response.
ir::Expr mediated_response(RowModel& rows, const PredictOptions& options,
                           const Mediation& mediation, std::size_t saving) {
  const bool is_drawn = options.noise != PredictOptions::Noise::None;
  FirstResponse response(
      rows, {responses_given(rows.model(), mediation), mediation.averaged_rows * saving,
             options.in_original_units, is_drawn});
  const ir::Exprs arguments = response.under(response.likelihood().arguments);
  return response.average(
      response.in_units(is_drawn ? response.draw(arguments) : response.typical(arguments)));
}

void require_numbers(const Table& table, const PredictedRows& rows) {
  for (std::size_t i = 0; i < rows.count; ++i) {
    if (std::ranges::any_of(rows.draws(i), [](double value) { return std::isnan(value); })) {
      throw UserError(fmt::format(
          "{}: the first response is undefined for some values that the model gives the responses "
          "that it reads. If it takes the log or the root of one, give that one a positive "
          "distribution, such as lognormal.",
          table.place(rows.first + i)));
    }
  }
}

}  // namespace

std::set<std::string> responses_behind_first(const Model& model) {
  std::set<std::string> names;
  if (model.likelihoods.size() > 1) {
    const std::string& first = model.likelihoods[0].name.text;
    for (const ast::Statement* likelihood : likelihoods_behind(model, first)) {
      names.insert(likelihood->name.text);
    }
    std::erase_if(names, [&](const std::string& name) {
      return name == first || model.imputation_of(name) != nullptr;
    });
  }
  return names;
}

bool depends_on(const FitRecord& record, const std::string& response, const std::string& column) {
  return std::ranges::any_of(likelihoods_behind(record.model, response),
                             [&](const ast::Statement* likelihood) {
                               Needs needs(record.model, {likelihood, 1});
                               needs.add_limits(*likelihood);
                               return reads_column(record, needs, column);
                             });
}

std::vector<std::string> predict_mediated(const Posterior& fit, const Table& table,
                                          const PredictOptions& options, const Mediation& mediation,
                                          const std::function<void(const PredictedRows&)>& take) {
  const FitRecord& record = fit.record();
  if (record.model.is_sequential() || record.model.has_process() ||
      std::ranges::any_of(record.model.symbols, &Symbol::may_have_gaps)) {
    throw UserError(
        "the first response reads another, and that cannot be predicted in the table's place in a "
        "model with lags, 'increasing', a process or an optional column; use simulate");
  }
  const Table design = with_stand_ins(record, table, mediation);
  // A prediction refuses what cannot be known of the rows, such as a level that is not pooled.
  PredictOptions of_one_draw = options;
  of_one_draw.enough_draws = std::min<std::size_t>(options.enough_draws, 1);  // 0 is refused too
  std::vector<std::string> notes =
      predict_draws(fit, design, of_one_draw, [](const PredictedRows&) {});
  notes.push_back(describe_mediation(record, mediation));

  const std::size_t threads =
      std::max<std::size_t>(1, options.threads.value_or(available_threads()));
  const std::size_t samples = samples_a_row(fit, options, mediation);
  const std::size_t enough_draws =
      samples == 1 ? options.enough_draws
                   : std::min(options.enough_draws,
                              std::max(fewest_mediated_draws,
                                       samples_with_all_draws / (samples * table.rows())));
  const std::size_t stride = std::max<std::size_t>(1, fit.all_draws() / enough_draws);
  const std::size_t draws = fit.all_draws() / stride;
  const std::size_t saving = 1 + samples * table.rows() * draws / most_samples;
  const NewRows all(record.model, record.data, design, needs_with_limits(record.model, mediation));
  const std::size_t rows_a_slice = 1 + mediated_draws_a_slice / draws;
  for (std::size_t first = 0; first < table.rows(); first += rows_a_slice) {
    const std::size_t count = std::min(rows_a_slice, table.rows() - first);
    const ModelData data = all.slice(first, count);
    RowModel rows(fit, data, all.training_rows());
    const Interpreter prototype =
        rows.interpreter({mediated_response(rows, options, mediation, saving)},
                         mediated_draws_a_batch, options.seed.value_or(record.seed));
    Vector values(count * draws);
    const PredictedRows predicted{0, first, count, values};
    const std::size_t batches = (draws + mediated_draws_a_batch - 1) / mediated_draws_a_batch;
    parallel_for(batches, threads, [&](std::size_t batch) {
      const std::size_t start = batch * mediated_draws_a_batch;
      Interpreter interpreter = prototype;
      interpreter.load(start, stride);
      for (std::size_t i = 0; i < count; ++i) {
        interpreter.run(all.training_rows() + i, (first + i) % mediation.period);
        std::copy_n(interpreter[0].data(), std::min(mediated_draws_a_batch, draws - start),
                    &predicted.draws(i)[start]);
      }
    });
    require_numbers(table, predicted);
    take(predicted);
  }
  return notes;
}

}  // namespace cenote
