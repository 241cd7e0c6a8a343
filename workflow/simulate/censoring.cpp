#include "workflow/simulate/censoring.h"

#include <cmath>
#include <limits>

#include "compiler/check/law.h"
#include "workflow/binding/limits.h"

namespace cenote {
namespace {

Vector limits_of(const FitRecord& record, const std::optional<ast::Expression>& limit,
                 const Table& table, double none) {
  const auto everywhere = [&](double value) { return Vector(table.rows(), value); };
  if (!limit || limit->as_number()) {
    return everywhere(limit ? limit->as_number().value_or(none) : none);
  }
  const std::string& name = limit->name.text;
  if (record.constants.contains(name)) {
    return everywhere(record.constants.at(name));
  }
  const std::string& column = record.data.columns.at(name)[0].column;
  return table.has(column) ? with_infinities(table, column).numbers(column).to_vector()
                           : everywhere(none);
}

}  // namespace

Censoring::Censoring(const FitRecord& record, const ast::Statement& likelihood, const Table& table)
    : least_(limits_of(record, likelihood.censored_below, table,
                       -std::numeric_limits<double>::infinity())),
      most_(limits_of(record, likelihood.censored_above, table,
                      std::numeric_limits<double>::infinity())) {
  if (!Law(likelihood).distribution->is_discrete()) {
    return;
  }
  for (double& limit : least_) {
    limit = std::floor(limit);
  }
  for (double& limit : most_) {
    limit = std::ceil(limit);
  }
}

}  // namespace cenote
