#include "cenote/workflow/simulate/given.h"

#include <cmath>

#include <fmt/format.h>

#include "cenote/support/text.h"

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

}  // namespace

GivenValues given_values(const FitRecord& record, const std::map<std::string, double>& by_name) {
  const Model& model = record.model;
  GivenValues given;
  std::map<std::string, std::size_t> element_named;
  for (const auto& [name, value] : by_name) {
    const std::string variable = name.substr(0, name.find('['));
    const Symbol* symbol = model.find(variable);
    if (symbol != nullptr && symbol->kind == Symbol::Kind::Definition) {
      continue;
    }
    if (symbol == nullptr || symbol->kind != Symbol::Kind::Parameter) {
      throw UserError(fmt::format("--given: the model has no parameter {}; it has {}",
                                  quote(variable),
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
      throw UserError(fmt::format("--given: there is no {}; the first element is {}", quote(name),
                                  quote(shape_of(model, record.data, *symbol).element_name(0))));
    }
  }
  for (auto& [variable, values] : given) {
    if (model.at(variable).statement.is_drawn_from("lkj")) {
      complete_correlations(values, std::lround(std::sqrt(values.size())));
    }
  }
  return given;
}

}  // namespace cenote
