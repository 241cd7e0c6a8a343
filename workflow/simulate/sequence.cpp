#include "workflow/simulate/sequence.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/layout.h"
#include "support/text.h"
#include "workflow/predict/first_response.h"

namespace cenote {
namespace {

Indices rows_drawn_for(const Symbol& response, const ir::Program& program) {
  const ir::Axis row = program.dimensions.at(row_dimension);
  Indices rows(row.extent);
  std::iota(rows.begin(), rows.end(), 0);
  if (response.has_cells()) {
    const ir::Cells& cells = program.cells.at(response.name());
    std::ranges::transform(cells.of_row, rows.begin(),
                           [&](std::int32_t cell) { return cells.last_row[cell]; });
  }
  return rows;
}

}  // namespace

SequenceSimulator::SequenceSimulator(const FitRecord& record, const Table& table,
                                     ir::Program program, std::size_t training_rows,
                                     std::size_t stored_rows, bool saves)
    : program_(std::make_shared<const ir::Program>(std::move(program))),
      training_rows_(training_rows) {
  const std::vector<ir::Random> responses = all_uncensored(record.model, *program_);
  ir::Exprs roots = all_arguments(responses);
  for (const ir::Random& response : responses) {
    drawn_rows_.push_back(rows_drawn_for(record.model.at(response.name), *program_));
  }
  for (std::size_t i = 0; saves && i < program_->saved.size(); ++i) {
    roots.push_back(
        saved_.emplace_back(laid_out(program_->saved[i].value, program_->saved[i].order)));
  }
  parameters_ = parameters_under(roots, *program_, record, stored_rows);
  for (std::size_t i = 0; saves && i < parameters_.size(); ++i) {
    const ir::Random& prior = *parameters_[i].prior;
    supports_.push_back(prior.distribution->interval(*program_->graph, prior.arguments));
  }
  forward_.emplace(*program_, responses, record.constants,
                   Forward::Options{training_rows, true,
                                    [&table](std::size_t row) { return table.place(row); }});
}

std::vector<std::string> SequenceSimulator::parameters() const {
  std::vector<std::string> names(parameters_.size());
  std::ranges::transform(parameters_, names.begin(),
                         [](const StoredParameter& it) { return it.prior->variable(); });
  return names;
}

void SequenceSimulator::begin(Rng& rng, const GivenValues& given) {
  forward_->begin(rng);
  for (const auto& [prior, source] : parameters_) {
    if (given.contains(prior->variable())) {
      forward_->give(prior->value, source, given.at(prior->variable()));
    }
  }
  for (std::size_t i = 0; i < supports_.size(); ++i) {
    if (given.contains(parameters_[i].prior->variable())) {
      require_within_support(i);
    }
  }
}

void SequenceSimulator::require_within_support(std::size_t parameter) {
  const ir::Random& prior = *parameters_[parameter].prior;
  const std::size_t stride =
      prior.increases_along ? ir::Offsets(prior.axes, {}, *prior.increases_along).at(1) : 0;
  for (std::size_t i = 0; i < size_of(prior.axes); ++i) {
    const auto at = [&](ir::Expr end, double otherwise) {
      return end ? (*forward_)(end, prior.axes, i) : otherwise;
    };
    const bool follows_another = stride > 0 && i / stride % prior.increases_along->extent > 0;
    const double lower = follows_another ? (*forward_)(prior.value, prior.axes, i - stride)
                                         : at(supports_[parameter].lower, -HUGE_VAL);
    const double upper = at(supports_[parameter].upper, HUGE_VAL);
    if (const double value = at(prior.value, 0); value < lower || value > upper) {
      throw UserError(prior.span, fmt::format("{} is given as {}, but must be from {:g} to {:g}",
                                              quote(prior.name), value, lower, upper));
    }
  }
}

Vector SequenceSimulator::response(std::size_t likelihood) {
  Vector values;
  for (const std::int32_t row : std::span(drawn_rows_[likelihood]).subspan(training_rows_)) {
    values.push_back(forward_->response(likelihood, row));
  }
  return values;
}

Vector SequenceSimulator::saved() {
  Vector elements;
  for (const ir::Expr quantity : saved_) {
    for (std::size_t i = 0; i < size_of(quantity->axes); ++i) {
      elements.push_back((*forward_)(quantity, quantity->axes, i));
    }
  }
  return elements;
}

}  // namespace cenote
