#include "table/column.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/text.h"
#include "table/cells.h"

namespace cenote {

void TextColumn::push_back(std::string_view cell) {
  if (count_ == 0) {
    common_length_ = cell.size();
  }
  if (starts_.empty() && cell.size() != common_length_) {
    for (std::size_t row = 0; row <= count_; ++row) {
      starts_.push_back(row * common_length_);
    }
  }
  characters_ += cell;
  ++count_;
  if (!starts_.empty()) {
    starts_.push_back(characters_.size());
  }
}

std::string_view TextColumn::operator[](std::size_t row) const {
  if (starts_.empty()) {
    return {characters_.data() + row * common_length_, common_length_};
  }
  return {characters_.data() + starts_[row], starts_[row + 1] - starts_[row]};
}

bool TextColumn::is_all_digits() const {
  return starts_.empty() && common_length_ == 1 &&
         std::ranges::all_of(characters_, [](char c) { return c >= '0' && c <= '9'; });
}

std::string Places::of(std::size_t row) const {
  return fmt::format("{} {}", prefixes[prefix_of_row.empty() ? 0 : prefix_of_row[row]], lines[row]);
}

Places Places::in(std::string_view origin, std::string_view unit) {
  return {{fmt::format("{}, {}", printable(origin), unit)}};
}

double Column::value(std::size_t row) const {
  return values ? (*values)[row] : cell_value(cells[row]).value_or(std::nan(""));
}

bool Column::is_missing(std::size_t row) const {
  return is_text ? lacks_label(row) : std::isnan(value(row)) && spells_missing(cells[row]);
}

std::optional<std::size_t> Column::stray_truth_value() const {
  if (!values) {
    return std::nullopt;  // it is all digits, or all words
  }
  std::optional<std::size_t> first;
  bool has_amounts = false;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const double number = value(row);
    if (number != 0 && number != 1) {
      has_amounts = has_amounts || !std::isnan(number);
    } else if (!first && cells[row].back() > '9' && parse_truth(cells[row])) {
      first = row;
    }
  }
  return has_amounts ? first : std::nullopt;
}

void Column::classify() {
  if (cells.is_all_digits()) {
    return;
  }
  std::size_t numbers = 0;
  std::size_t words = 0;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::string_view cell = cells[row];
    const bool ends_in_letter = !cell.empty() && cell.back() > '9';
    if (std::isnan(value(row))) {
      words += spells_missing(cell) ? 0 : 1;
    } else if (!unit.empty() && (ends_in_letter || cell.find(':') != std::string_view::npos)) {
      ++words;  // it has a unit, or is a time such as 1:02:03
    } else {
      numbers += ends_in_letter ? 0 : 1;  // so no truth value
    }
  }
  is_text = words > numbers;
  if (is_text && numbers == 0 && unit.empty()) {
    values.reset();
  }
}

}  // namespace cenote
