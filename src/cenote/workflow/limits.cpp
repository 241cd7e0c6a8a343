#include "cenote/workflow/limits.h"

#include <cmath>

#include "cenote/support/unicode.h"

namespace cenote {
namespace {

std::optional<double> parse_infinity(std::string_view cell) {
  const double sign = cell.starts_with('-') ? -1 : 1;
  if (cell.starts_with('-') || cell.starts_with('+')) {
    cell.remove_prefix(1);
  }
  const std::string word = folded(cell);
  return word == "inf" || word == "infinity" ? std::optional(sign * HUGE_VAL) : std::nullopt;
}

}  // namespace

bool is_limit(const Model& model, const Symbol& column) {
  if (column.kind != Symbol::Kind::Data || !column.statement.transforms.empty() ||
      model.is_response(column.name())) {
    return false;
  }
  bool is_in_limit = false;
  bool is_in_value = false;
  const auto look_in = [&](const ast::Statement& statement) {
    const auto noting = [&](bool& is_found) {
      return [&](const ast::Expression& use) { is_found |= use.name.text == column.name(); };
    };
    ast::for_each_reference(statement, noting(is_in_limit));
    ast::for_each_reference(statement.value, noting(is_in_value));
  };
  for (const Symbol& symbol : model.symbols) {
    look_in(symbol.statement);
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    look_in(likelihood);
  }
  return is_in_limit && !is_in_value;
}

Table with_infinities(Table table, const std::string& column) {
  if (!table.has(column)) {
    return table;
  }
  Column limits = table.at(column);
  Numbers values(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double value = limits.value(row);
    values.set(row, std::isnan(value) ? parse_infinity(limits.cells[row]).value_or(value) : value);
  }
  limits.values = std::move(values);
  table.put(std::move(limits));
  return table;
}

}  // namespace cenote
