#include "workflow/formula/frame.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"
#include "table/cells.h"

namespace cenote::formula {

std::string Frame::column_name(const Expression& reference) const {
  const auto bound = binding_.columns.find(reference.name.text);
  const std::string& name = bound != binding_.columns.end() ? bound->second : reference.name.text;
  return table_.has(name) ? table_.at(name).name : name;
}

const Column& Frame::column(const Expression& reference) const {
  const std::string name = column_name(reference);
  if (!table_.has(name)) {
    throw UserError(reference.name.span,
                    fmt::format("{} has no column {}{}", printable(table_.origin()), quote(name),
                                did_you_mean(name, table_.names())))
        .with_advice(table_.describe_columns({name}));
  }
  return table_.at(name);
}

void Frame::will_read(const Expression& reference, bool as_labels) {
  (as_labels ? used_.labels : used_.numbers).push_back(column(reference).name);
}

bool Frame::reads(const std::string& column) const {
  return std::ranges::count(used_.labels, column) + std::ranges::count(used_.numbers, column) > 0;
}

std::string Frame::stem_of(const Expression& reference) const {
  return binding_.columns.contains(reference.name.text) ? reference.name.text
                                                        : column_name(reference);
}

const Frame::Declared& Frame::as_numbers(const Expression& reference) {
  const std::string& name = column(reference).name;
  const auto known = std::ranges::find(numbers_, name, &Declared::column);
  if (known != numbers_.end()) {
    return *known;
  }
  const std::string wanted = stem_of(reference) + (name == response_column_ ? "_seen" : "");
  return numbers_.emplace_back(Declared{names_.claim(wanted), name});
}

Frame::Declared& Frame::as_factor(const Expression& reference) {
  const std::string& name = column(reference).name;
  const auto known = std::ranges::find(factors_, name, &Declared::column);
  if (known != factors_.end()) {
    return *known;
  }
  const bool is_also_numbers = std::ranges::count(used_.numbers, name) > 0;
  const std::string wanted = stem_of(reference) + (is_also_numbers ? "_level" : "");
  return factors_.emplace_back(Declared{names_.claim(wanted, "_index"), name});
}

Frame::Declared Frame::as_response(const Expression& reference, bool has_labels) {
  response_column_ = column_name(reference);
  return {names_.claim(stem_of(reference), has_labels ? "_index" : ""), response_column_};
}

bool has_labels(const Column& column) { return column.is_text && column.unit.empty(); }

bool has_truth_values(const Column& column) {
  for (std::size_t row = 0; !column.is_text && row < column.cells.size(); ++row) {
    if (parse_truth(column.cells[row])) {
      return true;
    }
  }
  return false;
}

}  // namespace cenote::formula
