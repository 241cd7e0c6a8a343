#include "analysis/decisions/outcome_draws.h"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

tuning::Operand operand_of(const Table& rows, const Column& column) {
  using Type = tuning::Operand::Type;
  tuning::Operand operand{column.name, Type::Truth};
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    operand.labels.emplace_back(column.cells[row]);
    if (column.value(row) != 0 && column.value(row) != 1) {
      operand.type = column.is_text && column.unit.empty() ? Type::Label : Type::Number;
    }
  }
  std::ranges::sort(operand.labels);
  operand.labels.erase(std::ranges::unique(operand.labels).begin(), operand.labels.end());
  return operand;
}

}  // namespace

FittedOutcomes::FittedOutcomes(std::vector<const Posterior*> fits) : fits_(std::move(fits)) {
  for (std::size_t fit = 0; fit < fits_.size(); ++fit) {
    const FitRecord& record = fits_[fit]->record();
    require_numeric_response(record.model);
    for (std::size_t response = 0; response < record.model.likelihoods.size(); ++response) {
      const std::string& variable = record.model.likelihoods[response].name.text;
      if (record.model.is_factor(variable)) {
        continue;
      }
      const std::string& name = record.data.columns.at(variable)[0].column;
      if (std::ranges::count(names_, name) > 0) {
        throw UserError(fmt::format("two of the fits are of {}", quote(name)));
      }
      names_.push_back(name);
      sources_.push_back({fit, response});
    }
  }
}

OutcomeDraws FittedOutcomes::draws(std::size_t outcome, const Table& rows, PredictOptions options,
                                   std::vector<std::string>& notes) const {
  const Source source = sources_[outcome];
  options.noise = PredictOptions::Noise::None;
  OutcomeDraws result;
  const auto take = [&](std::size_t /*row*/, std::span<double> draws) {
    // Fits with one seed share their random numbers, so each starts at another draw.
    const std::size_t first = source.fit * draws.size() / fits_.size();
    std::ranges::rotate_copy(draws, draws.begin() + static_cast<std::ptrdiff_t>(first),
                             std::back_inserter(result.values));
    result.count = draws.size();
  };
  const Posterior& fit = *fits_[source.fit];
  add_new_notes(notes, for_each_row(fit, rows, options, mediation_of_candidates(fit.record()), take,
                                    source.response));
  return result;
}

std::size_t draws_to_keep(std::size_t rows) {
  constexpr std::size_t values = 10'000'000;
  return std::clamp<std::size_t>(values / std::max<std::size_t>(rows, 1), 200, 4000);
}

Constraints::Constraints(const std::vector<std::string>& conditions, const FittedOutcomes& outcomes,
                         const Table& rows, const PredictOptions& options,
                         std::vector<std::string>& notes) {
  std::vector<tuning::Operand> operands;
  std::ranges::transform(outcomes.names(), std::back_inserter(operands),
                         [](const std::string& name) { return tuning::Operand{name}; });
  for (const auto& column : rows.columns()) {
    operands.push_back(operand_of(rows, *column));
  }
  operands_ = operands.size();
  for (const std::string& text : conditions) {
    try {
      conditions_.emplace_back(text, operands, option::subject_to.name());
    } catch (const UserError& error) {
      throw error.with_advice(
          fmt::format("{} names the fit of another outcome.", option::with_fits.name()));
    }
    for (const std::size_t read : conditions_.back().operands_read()) {
      if (read >= outcomes.names().size()) {
        columns_[read] = &rows.at(operands[read].name);
      } else if (!outcomes_.contains(read)) {
        outcomes_[read] = outcomes.draws(read, rows, options, notes);
      }
    }
  }
}

std::vector<bool> Constraints::holds(std::size_t row, std::size_t draws) const {
  std::vector<tuning::Value> values(operands_);
  for (const auto& [operand, column] : columns_) {
    values[operand] = {column->value(row), column->cells[row]};
  }
  std::vector<bool> holds(draws);
  for (std::size_t draw = 0; draw < draws; ++draw) {
    for (const auto& [operand, outcome] : outcomes_) {
      values[operand].number = outcome.at(row, draw);
    }
    holds[draw] =
        std::ranges::all_of(conditions_, [&](const auto& it) { return it.holds(values); });
  }
  return holds;
}

}  // namespace cenote
