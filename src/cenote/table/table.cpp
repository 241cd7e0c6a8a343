#include "cenote/table/table.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "cenote/support/error.h"
#include "cenote/support/text.h"

namespace cenote {
namespace {

void sort_labels(std::vector<std::string>& labels) {
  std::ranges::sort(labels);
  const auto is_number = [](const std::string& label) { return parse_number(label).has_value(); };
  if (std::ranges::all_of(labels, is_number)) {
    std::ranges::stable_sort(labels, {},
                             [](const std::string& label) { return *parse_number(label); });
  }
}

}  // namespace

std::optional<double> cell_value(std::string_view cell) {
  if (cell.size() == 1 && cell[0] >= '0' && cell[0] <= '9') {
    return cell[0] - '0';
  }
  if (cell == "True" || cell == "true" || cell == "TRUE") {
    return 1;
  }
  if (cell == "False" || cell == "false" || cell == "FALSE") {
    return 0;
  }
  return parse_number(trim(cell));
}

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

Table::Table(std::string origin, std::vector<std::string> names, std::string unit)
    : origin_(std::move(origin)),
      unit_(std::move(unit)),
      names_(std::move(names)),
      columns_(names_.size()) {
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const auto [first, is_new] = positions_.emplace(names_[i], i);
    if (!is_new) {
      throw UserError(fmt::format("{}: columns {} and {} of the header are both named {}",
                                  printable(origin_), first->second + 1, i + 1, quote(names_[i])));
    }
  }
}

void Table::add_row(const std::vector<std::string_view>& cells, std::size_t line) {
  if (cells.size() != names_.size()) {
    throw UserError(fmt::format("{}, line {}: this row has {}, but the header has {}",
                                printable(origin_), line, counted(cells.size(), "cell"),
                                names_.size()));
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    columns_[i].push_back(cells[i]);
  }
  lines_.push_back(line);
}

const TextColumn& Table::column(const std::string& name) const {
  const auto found = positions_.find(name);
  if (found == positions_.end()) {
    throw UserError(fmt::format("{} has no column {}{}\nIts columns are {}.", printable(origin_),
                                quote(name), did_you_mean(name, names_), quote_all(names_)));
  }
  return columns_[found->second];
}

std::string Table::place(std::size_t row) const {
  return fmt::format("{}, {} {}", printable(origin_), unit_, lines_[row]);
}

std::string Table::place(std::size_t row, const std::string& name) const {
  return fmt::format("{}, column {}", place(row), quote(name));
}

Numbers Table::numbers(const std::string& name) const {
  const TextColumn& cells = column(name);
  Numbers values(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    const std::optional<double> value = cell_value(cells[row]);
    if (!value) {
      throw UserError(fmt::format("{}: {}", place(row, name),
                                  cells[row].empty()
                                      ? "the cell is empty, but a number is needed"
                                      : quote(cells[row]) + " is not a finite number"));
    }
    values.set(row, *value);
  }
  return values;
}

bool Table::is_mostly_numbers(const std::string& name) const {
  const TextColumn& cells = column(name);
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows(); ++row) {
    count += cell_value(cells[row]) ? 1 : 0;
  }
  return 2 * count >= rows();
}

Levels Table::levels(const std::string& name) const {
  const TextColumn& cells = column(name);
  std::unordered_map<std::string_view, std::int32_t> level_of;
  Levels levels{{}, Indices(rows())};
  for (std::size_t row = 0; row < rows(); ++row) {
    if (cells[row].empty()) {
      throw UserError(place(row, name) + ": the cell is empty, but a label is needed");
    }
    if (level_of.try_emplace(cells[row]).second) {
      levels.labels.emplace_back(cells[row]);
    }
  }
  sort_labels(levels.labels);
  for (std::size_t level = 0; level < levels.labels.size(); ++level) {
    level_of.at(levels.labels[level]) = static_cast<std::int32_t>(level);
  }
  for (std::size_t row = 0; row < rows(); ++row) {
    levels.of_row[row] = level_of.at(cells[row]);
  }
  return levels;
}

}  // namespace cenote
