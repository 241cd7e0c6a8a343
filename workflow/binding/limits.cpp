#include "workflow/binding/limits.h"

#include <algorithm>
#include <cmath>

#include "support/unicode.h"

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

template <typename Syntax>
bool reads_any(const Syntax& syntax, const std::set<std::string>& names) {
  bool is_found = false;
  ast::for_each_reference(
      syntax, [&](const ast::Expression& use) { is_found |= names.contains(use.name.text); });
  return is_found;
}

}  // namespace

bool is_limit(const Model& model, const Symbol& column) {
  if (column.kind != Symbol::Kind::Data || !column.statement.transforms.empty() ||
      column.may_have_gaps() || model.is_response(column.name())) {
    return false;
  }
  if (std::ranges::any_of(model.symbols, [&](const Symbol& it) {
        return it.is_derived() && it.source() == column.name();
      })) {
    return false;
  }
  // A definition over the rows is not saved, and so may pass an infinity on.
  std::set<std::string> carriers{column.name()};
  std::vector<const ast::Statement*> others;
  for (const std::string& name : model.evaluation_order) {
    const Symbol& symbol = model.at(name);
    if (symbol.kind != Symbol::Kind::Definition || !symbol.is_per_row()) {
      others.push_back(&symbol.statement);
    } else if (reads_any(symbol.statement, carriers)) {
      carriers.insert(name);
    }
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    others.push_back(&likelihood);
  }
  return std::ranges::any_of(others, [&](const auto* it) { return reads_any(*it, carriers); }) &&
         std::ranges::none_of(others, [&](const auto* it) {
           return std::ranges::any_of(it->sides(), [&](const ast::Statement* side) {
             return reads_any(side->value, carriers) ||
                    (side->weight && reads_any(*side->weight, carriers)) ||
                    (side->kernel && reads_any(*side->kernel, carriers));
           });
         });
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

Table with_infinities(Table table, const Model& model, const ModelData& training) {
  for (const auto& [name, columns] : training.columns) {
    if (is_limit(model, model.at(name))) {
      table = with_infinities(std::move(table), columns[0].column);
    }
  }
  return table;
}

}  // namespace cenote
