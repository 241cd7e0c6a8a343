#include "measure/space.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"
#include "table/builder.h"
#include "table/rearrange.h"

namespace cenote::tuning {

std::vector<std::string> Space::names() const {
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &Variable::name);
  return names;
}

std::vector<std::string> Space::outcome_names() const {
  std::vector<std::string> names(outcomes.size());
  std::ranges::transform(outcomes, names.begin(), &Outcome::name);
  return names;
}

std::vector<Operand> Space::operands() const {
  std::vector<Operand> operands(variables.size());
  std::ranges::transform(variables, operands.begin(), &Variable::operand);
  return operands;
}

std::vector<Value> Space::values(const Configuration& configuration) const {
  std::vector<Value> values(variables.size());
  std::ranges::transform(variables, configuration, values.begin(), &Variable::value);
  return values;
}

bool Space::meets_requirements(const Configuration& configuration) const {
  const std::vector<Value> given = values(configuration);
  return std::ranges::all_of(requirements, [&](const Condition& it) { return it.holds(given); });
}

Configuration Space::in_setting_of(const Configuration& other, Configuration configuration) const {
  std::copy_n(other.begin(), settings, configuration.begin());
  return configuration;
}

std::string Space::describe(const Configuration& configuration, std::size_t count) const {
  std::vector<std::string> pairs(std::min(count, variables.size()));
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] =
        fmt::format("{}={}", variables[i].name(), variables[i].value(configuration[i]).label);
  }
  return join(pairs, ", ");
}

Table Space::table_of(const std::vector<Configuration>& configurations) const {
  TableBuilder builder(origin, names(), "configuration");
  std::vector<std::string_view> cells(variables.size());
  for (const Configuration& configuration : configurations) {
    std::ranges::transform(values(configuration), cells.begin(), &Value::label);
    builder.add_row(cells, builder.rows() + 1);
  }
  Table table = std::move(builder).finish();
  for (const Variable& variable : variables) {
    if (variable.type() == Operand::Type::Label) {
      set_text(table, variable.name(), true);
    }
  }
  return table;
}

}  // namespace cenote::tuning
