#include "workflow/formula/design.h"

#include <algorithm>
#include <regex>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote::formula {
namespace {

using Variables = std::vector<std::shared_ptr<const Variable>>;

/// The column whose labels a variable is, or null if it is computed from numbers.
const Expression* column_of_labels(const Expression& variable, const Frame& frame) {
  if (variable.kind == Expression::Kind::Reference) {
    return has_labels(frame.column(variable)) ? &variable : nullptr;
  }
  const bool is_releveled = is_call(variable, "relevel");
  if (!is_releveled && !is_call(variable, "factor") && !is_call(variable, "as.factor")) {
    return nullptr;
  }
  require_arguments(variable, is_releveled ? 2 : 1,
                    "factor(f), or relevel(f, 'label') for another baseline");
  const Expression& argument = variable.operands[0];
  if (argument.kind == Expression::Kind::Reference) {
    return &argument;
  }
  if (!is_releveled || !(is_call(argument, "factor") || is_call(argument, "as.factor"))) {
    throw UserError(argument.name.span, variable.name.text + " takes a column, by its name");
  }
  return column_of_labels(argument, frame);
}

std::size_t baseline_of(const Expression& variable, const std::vector<std::string>& labels) {
  if (!is_call(variable, "relevel")) {
    return 0;
  }
  const Expression* label = &variable.operands[1];
  if (is_operator(*label, "=") && label->operands[0].name.text == "ref") {
    label = &label->operands[1];
  }
  if (label->kind != Expression::Kind::Label) {
    throw UserError(label->name.span, "the baseline is a label in quotes: relevel(f, 'label')");
  }
  return position_among(labels, *label);
}

bool starts_with_date(const std::string& label) {
  static const std::regex date(R"(\d{4}-\d\d-\d\d)");
  return std::regex_search(label, date, std::regex_constants::match_continuous);
}

/// R reads its dates as numbers, so its users expect a trend.
std::string warning_of_dates(const Expression& written, const std::vector<std::string>& labels) {
  if (written.kind != Expression::Kind::Reference ||
      !std::ranges::all_of(labels, starts_with_date)) {
    return "";
  }
  return annotate(written.name.span, "warning",
                  fmt::format("dates are labels, each with its own coefficient. For a trend, give "
                              "the table a column of days; for labels, write factor({})",
                              printable(title_of(written))));
}

Variable variable_of_labels(const Expression& written, const Expression& column, Frame& frame) {
  Frame::Declared& factor = frame.as_factor(column);
  Levels levels = frame.table().levels(factor.column);
  std::vector<std::string>& labels = levels.labels;
  if (labels.size() < 2) {
    throw UserError(column.name.span,
                    fmt::format("the column {} has only the label {}, so it can have no effect",
                                quote(factor.column), quote(labels.at(0))));
  }
  const auto baseline = static_cast<std::int32_t>(baseline_of(written, labels));
  std::rotate(labels.begin(), labels.begin() + baseline, labels.begin() + baseline + 1);
  factor.labels = labels;

  Variable variable{frame.stem_of(column), frame.stem_of(column), written.name.span};
  variable.warning = warning_of_dates(written, labels);
  for (const std::string& label : labels) {
    variable.levels.push_back({label, fmt::format("({} == {})", factor.name, as_string(label))});
  }
  for (const std::int32_t level : levels.of_row) {
    const std::int32_t moved = level < baseline ? level + 1 : level;
    variable.numbers.values.push_back(level == baseline ? 0 : moved);
  }
  return variable;
}

/// As in R, a truth value has the two levels false and true.
Variable variable_of(const Expression& written, Frame& frame) {
  if (const Expression* column = column_of_labels(written, frame)) {
    return variable_of_labels(written, *column, frame);
  }
  Quantity numbers = evaluate(written, frame);
  const std::string title =
      written.kind == Expression::Kind::Reference ? frame.stem_of(written) : title_of(written);
  const std::string stem = is_call(written, "I") ? title_of(written.operands[0]) : title;
  std::vector<Variable::Level> levels;
  if (numbers.is_truth) {
    const std::string holds = numbers.at_least(Precedence::Atom);
    levels = {{"false", fmt::format("(1 - {})", holds)}, {"true", holds}};
  }
  return {title, stem, written.name.span, std::move(numbers), levels};
}

/// R's rule of marginality: a variable's baseline is left out of a term if the term without that
/// variable is empty, or is part of an earlier term.
bool has_margin(const Terms& all, std::size_t term, std::size_t variable) {
  Term margin = all.terms[term];
  margin.erase(variable);
  return margin.empty() ||
         std::ranges::any_of(std::span(all.terms).first(term), [&](const Term& earlier) {
           return std::ranges::includes(earlier, margin);
         });
}

std::vector<DesignColumn::Part> parts_of(const std::shared_ptr<const Variable>& variable,
                                         bool has_baseline) {
  if (variable->levels.empty()) {
    return {{variable}};
  }
  if (variable->numbers.is_truth && has_baseline) {
    return {{variable, 1}};
  }
  std::vector<DesignColumn::Part> parts;
  for (std::size_t level = has_baseline ? 1 : 0; level < variable->levels.size(); ++level) {
    parts.push_back({variable, level, variable->levels[level].label});
  }
  return parts;
}

/// The earlier variables' levels change fastest.
Design products_of(const Design& columns, const std::vector<DesignColumn::Part>& parts) {
  Design products;
  for (const DesignColumn::Part& part : parts) {
    for (const DesignColumn& column : columns) {
      products.emplace_back(column).parts.push_back(part);
    }
  }
  return products;
}

}  // namespace

bool DesignColumn::is_indicator() const {
  return std::ranges::all_of(parts, [](const Part& part) { return part.level.has_value(); });
}

double DesignColumn::at(std::size_t row) const {
  double product = 1;
  for (const Part& part : parts) {
    const double value = part.variable->numbers.values[row];
    product *= part.level ? static_cast<double>(value == static_cast<double>(*part.level)) : value;
  }
  return product;
}

Vector DesignColumn::values(std::size_t rows) const {
  Vector all(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    all[row] = at(row);
  }
  return all;
}

std::string DesignColumn::title() const {
  std::vector<std::string> titles(parts.size());
  std::ranges::transform(parts, titles.begin(), [](const Part& part) {
    return part.variable->title + (part.label.empty() ? "" : "=" + part.label);
  });
  return is_intercept() ? "intercept" : join(titles, ":");
}

std::string DesignColumn::stem() const {
  std::vector<std::string> stems(parts.size());
  std::ranges::transform(parts, stems.begin(),
                         [](const Part& part) { return part.variable->stem + " " + part.label; });
  return join(stems, " ");
}

std::string DesignColumn::times(const std::string& coefficient) const {
  std::string product = coefficient;
  for (const Part& part : parts) {
    product += " * " + (part.level ? part.variable->levels[*part.level].indicator
                                   : part.variable->numbers.at_least(Precedence::Power));
  }
  return product;
}

void note_columns(const Terms& terms, Frame& frame) {
  for (const Term& term : terms.terms) {
    for (const std::size_t position : term) {
      const Expression& variable = terms.variables[position];
      if (const Expression* column = column_of_labels(variable, frame)) {
        frame.will_read(*column, true);
      } else {
        note_columns(variable, frame);
      }
    }
  }
  // A slip in a term that is removed would leave in what was meant to go.
  for (const Expression& variable : terms.variables) {
    if (variable.kind == Expression::Kind::Reference) {
      frame.column(variable);
    }
  }
}

Design design_of(const Terms& terms, Frame& frame) {
  Design design(terms.has_intercept ? 1 : 0);
  Variables variables(terms.variables.size());
  // Without an intercept, the first variable with levels keeps them all.
  bool lacks_intercept = !terms.has_intercept;
  for (std::size_t term = 0; term < terms.terms.size(); ++term) {
    Design columns(1);
    for (const std::size_t position : terms.terms[term]) {
      std::shared_ptr<const Variable>& variable = variables[position];
      if (!variable) {
        variable = std::make_shared<const Variable>(variable_of(terms.variables[position], frame));
      }
      const bool keeps_all = !variable->levels.empty() && std::exchange(lacks_intercept, false);
      const auto parts = parts_of(variable, !keeps_all && has_margin(terms, term, position));
      if (const std::size_t count = design.size() + columns.size() * parts.size();
          count > most_columns) {
        throw UserError(variable->span,
                        fmt::format("with this there are {} coefficients, and the limit is {}; a "
                                    "column of many labels is better a group, as in (1 | g)",
                                    count, most_columns));
      }
      columns = products_of(columns, parts);
    }
    design.insert(design.end(), columns.begin(), columns.end());
  }
  return design;
}

}  // namespace cenote::formula
