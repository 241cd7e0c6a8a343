#include "workflow/simulate/given.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

/// One triangle says it all.
void complete_correlations(Vector& values, std::size_t size) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) {
      values[i] = values[i % size * size + i / size];
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    values[i * size + i] = 1;
  }
}

/// By Gaussian elimination, in which a missing value spoils a pivot too.
bool is_positive_definite(Vector matrix, std::size_t size) {
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    const std::span<const double> row = std::span(matrix).subspan(pivot * size, size);
    if (!(row[pivot] > 0)) {
      return false;
    }
    for (std::size_t i = pivot + 1; i < size; ++i) {
      math::add_scaled(std::span(matrix).subspan(i * size, size),
                       -matrix[i * size + pivot] / row[pivot], row);
    }
  }
  return true;
}

/// Elements that are tied together are given all or not at all.
void complete_and_check(const Symbol& parameter, std::size_t last_extent, Vector& values) {
  if (is_correlation_matrix(parameter.statement)) {
    complete_correlations(values, last_extent);
    if (!is_positive_definite(values, last_extent)) {
      throw UserError(
          fmt::format("{}: {} needs a correlation for each pair, and ones that can hold together: "
                      "a positive definite matrix",
                      option::given.name(), quote(parameter.name())));
    }
    return;
  }
  for (std::size_t first = 0; first < values.size(); first += last_extent) {
    const std::span<const double> shares = std::span(values).subspan(first, last_extent);
    const bool is_drawn =
        std::ranges::all_of(shares, [](double share) { return std::isnan(share); });
    if (!is_drawn && !(std::abs(math::mean(shares) * last_extent - 1) < 1e-3)) {
      throw UserError(fmt::format("{}: {} needs all its shares, with a sum of 1",
                                  option::given.name(), quote(parameter.name())));
    }
  }
}

void require_outcomes(const FitRecord& record, const Symbol& parameter, const Vector& values) {
  const std::vector<std::string> labels =
      labels_taken_by(record.model, record.data, parameter.name());
  const Vector outcomes = labels.empty() ? Vector{0, 1} : codes_of_labels(labels);
  for (const double value : values) {
    if (!std::isnan(value) && std::ranges::count(outcomes, value) == 0) {
      throw UserError(fmt::format(
          "{}: {} is given as {}, but takes only values such as {} and {}; a label that is no "
          "number is given by its position, from 0",
          option::given.name(), quote(parameter.name()), value, outcomes.front(), outcomes.back()));
    }
  }
}

void complete(const FitRecord& record, const Symbol& parameter, std::vector<double>& values) {
  if (Law(parameter.statement).distribution->is_discrete()) {
    require_outcomes(record, parameter, values);
  }
  if (parameter.is_process() &&
      std::ranges::any_of(values, [](double it) { return std::isnan(it); })) {
    throw UserError(fmt::format("{}: the process {} is given whole, or not at all",
                                option::given.name(), quote(parameter.name())));
  }
  if (is_joint(parameter.statement)) {
    complete_and_check(
        parameter, shape_of(record.model, record.data, parameter).dimensions.back().labels.size(),
        values);
  }
}

}  // namespace

GivenValues given_values(const FitRecord& record, const std::map<std::string, double>& by_name) {
  const Model& model = record.model;
  GivenValues given;
  std::map<std::string, std::size_t> element_named;
  for (const auto& [name, value] : by_name) {
    const std::string variable = name.substr(0, name.find('['));
    const Symbol* symbol = model.find(variable);
    if (symbol != nullptr &&
        (symbol->kind == Symbol::Kind::Definition || !symbol->imputed_column.empty())) {
      continue;
    }
    if (symbol == nullptr || symbol->kind != Symbol::Kind::Parameter) {
      throw UserError(fmt::format("{}: the model has no parameter {}; it has {}",
                                  option::given.name(), quote(variable),
                                  quote_all(model.names(Symbol::Kind::Parameter))));
    }
    if (!given.contains(variable)) {
      const LabelledShape shape = shape_of(model, record.data, *symbol);
      given[variable].assign(shape.size(), name == variable ? value : std::nan(""));
      for (std::size_t i = 0; i < shape.size(); ++i) {
        element_named[shape.element_name(i)] = i;
      }
    }
    if (element_named.contains(name)) {
      given[variable][element_named[name]] = value;
    } else if (name != variable) {
      throw UserError(fmt::format("{}: there is no {}; the first element is {}",
                                  option::given.name(), quote(name),
                                  quote(shape_of(model, record.data, *symbol).element_name(0))));
    }
  }
  for (auto& [variable, values] : given) {
    complete(record, model.at(variable), values);
  }
  return given;
}

}  // namespace cenote
