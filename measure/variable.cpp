#include "measure/variable.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"

namespace cenote::tuning {
namespace {

constexpr std::size_t grid_steps = 1000;

std::string with_digits(double value, int digits) {
  return fmt::to_string(parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value));
}

/// How many steps lead from one end of the range to the other.
double steps_in(const Range& range, double step) {
  return range.is_log ? std::log(range.to / range.from) / std::log(step)
                      : (range.to - range.from) / step;
}

void require_sensible(const Range& range, const std::string& origin) {
  constexpr double largest_whole = 9e15;
  const auto require = [&](bool holds, const std::string& cause) {
    if (!holds) {
      throw UserError(origin + ": " + cause);
    }
  };
  require(std::isfinite(range.to - range.from) && range.from <= range.to,
          "a range goes from a finite number to one that is no smaller");
  require(range.is_real || std::max(-range.from, range.to) < largest_whole,
          "whole numbers must lie within 9e15 of 0");
  require(!range.is_log || range.from > 0, "a range on a log scale must start above 0");
  if (range.step) {
    require(*range.step > (range.is_log ? 1 : 0),
            "a step must be above 0; on a log scale it is a factor above 1");
    require(steps_in(range, *range.step) < Variable::most_choices,
            fmt::format("that step gives more than {} values", Variable::most_choices));
  }
}

bool needs_grid(const Range& range) {
  return !range.step && (range.is_real || range.to - range.from >= Variable::most_choices);
}

std::vector<double> points_of(const Range& range) {
  std::vector<double> points;
  if (!needs_grid(range)) {
    const bool multiplies = range.step && range.is_log;
    const double step = range.step.value_or(1);
    const double steps = range.step ? steps_in(range, step) : range.to - range.from;
    for (int i = 0; i <= steps + 1e-9; ++i) {
      points.push_back(multiplies ? range.from * std::pow(step, i) : range.from + i * step);
    }
    return points;
  }
  for (std::size_t i = 0; i <= grid_steps; ++i) {
    const double share = static_cast<double>(i) / grid_steps;
    points.push_back(range.is_log ? range.from * std::pow(range.to / range.from, share)
                                  : std::lerp(range.from, range.to, share));
  }
  return points;
}

/// Inside a grid, a point has just the digits that tell it from its neighbours.
std::string label_of_point(const Range& range, const std::vector<double>& points, std::size_t i) {
  constexpr int all_digits = 14;
  if (!range.is_real) {
    return fmt::to_string(std::llround(points[i]));
  }
  if (i == 0 || points[i] == points[i - 1]) {
    return with_digits(points[i], all_digits);
  }
  const double gaps_from_zero = std::abs(points[i]) / (points[i] - points[i - 1]);
  if (gaps_from_zero < 1e-9) {
    return "0";
  }
  const bool is_exact = range.step || i + 1 == points.size();
  return with_digits(points[i],
                     is_exact ? all_digits : 2 + static_cast<int>(std::log10(1 + gaps_from_zero)));
}

std::vector<Choice> choices_in(const Range& range, const std::string& origin) {
  require_sensible(range, origin);
  const std::vector<double> points = points_of(range);
  std::vector<Choice> choices;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::string label = label_of_point(range, points, i);
    if (choices.empty() || choices.back().label != label) {
      Choice& choice = choices.emplace_back(choice_of_cell(label));
      choice.declared = range.is_real ? choice.number : choice.declared;
    }
  }
  return choices;
}

Operand::Type type_of(const std::vector<Choice>& choices) {
  const auto all_are = [&](auto is_so) {
    return std::ranges::all_of(choices, is_so, &Choice::number);
  };
  // Texts such as "3.1" and "3.10" are not one number twice.
  std::set<double> numbers;
  for (const Choice& choice : choices) {
    const bool is_text = std::holds_alternative<std::string>(choice.declared);
    if (std::isnan(choice.number) || (!numbers.insert(choice.number).second && is_text)) {
      return Operand::Type::Label;
    }
  }
  if (all_are([](double it) { return it == 0 || it == 1; })) {
    return Operand::Type::Truth;
  }
  const bool are_numbers = std::ranges::all_of(
      choices, [](const Choice& choice) { return parse_number(choice.label).has_value(); });
  return are_numbers ? Operand::Type::Number : Operand::Type::Label;
}

}  // namespace

std::string text_of(const Declared& value) {
  return std::visit([](const auto& it) { return fmt::format("{}", it); }, value);
}

Choice plain_choice(const Declared& value) {
  const std::string text = text_of(value);
  return {text.empty() ? "none" : text, text, cell_value(text).value_or(NAN), value};
}

Choice choice_of_cell(const std::string& text) {
  Choice choice = plain_choice(text);
  if (const std::optional<double> number = parse_number(text)) {
    const std::int64_t whole = std::llround(*number);
    choice.declared = fmt::to_string(whole) == text ? Declared(whole) : Declared(*number);
  }
  return choice;
}

Variable::Variable(std::string name, std::vector<Choice> choices, const std::string& origin)
    : name_(std::move(name)), choices_(std::move(choices)), type_(type_of(choices_)) {
  if (choices_.empty() || choices_.size() > most_choices) {
    throw UserError(
        fmt::format("{}: {} needs from 1 to {} values", origin, quote(name_), most_choices));
  }
  std::set<std::string> seen;
  for (const Choice& choice : choices_) {
    if (trim(choice.label) != choice.label || printable(choice.label) != choice.label ||
        choice.label.empty()) {
      throw UserError(fmt::format(
          "{}: {} cannot be a cell of a table; give it a label, as in {{ label = \"'words'\" }}",
          origin, quote(choice.label)));
    }
    const bool is_label = type_ == Operand::Type::Label;
    if (!seen.insert(is_label ? choice.label : fmt::to_string(choice.number)).second) {
      throw UserError(
          fmt::format("{}: {} has the value {} twice", origin, quote(name_), quote(choice.label)));
    }
  }
  for (std::size_t i = 0; i <= choices_.size(); ++i) {
    borders_.push_back(static_cast<double>(i) / static_cast<double>(choices_.size()));
  }
}

Variable::Variable(std::string name, const Range& range, const std::string& origin)
    : Variable(std::move(name), choices_in(range, origin), origin) {
  is_grid_ = needs_grid(range);
  if (range.is_log && !range.is_real && !range.step) {
    for (std::size_t i = 0; i < choices_.size(); ++i) {
      borders_[i] =
          std::log(choices_[i].number / range.from) / std::log((range.to + 1) / range.from);
    }
  }
}

Operand Variable::operand() const {
  Operand operand{name_, type_, std::vector<std::string>(choices_.size())};
  std::ranges::transform(choices_, operand.labels.begin(), &Choice::label);
  return operand;
}

std::uint32_t Variable::choice_at(double place) const {
  return std::upper_bound(borders_.begin() + 1, borders_.end() - 1, place) - borders_.begin() - 1;
}

double Variable::place_of(std::uint32_t choice) const {
  return (borders_[choice] + borders_[choice + 1]) / 2;
}

std::optional<std::uint32_t> Variable::find(std::string_view label) const {
  auto found = std::ranges::find(choices_, label, &Choice::label);
  if (found == choices_.end() && type_ != Operand::Type::Label) {
    found = std::ranges::find(choices_, cell_value(label).value_or(NAN), &Choice::number);
  }
  return found == choices_.end() ? std::nullopt
                                 : std::optional<std::uint32_t>(found - choices_.begin());
}

std::optional<std::uint32_t> Variable::find_near(std::string_view label) const {
  const double number = parse_number(label).value_or(NAN);
  if (!is_grid_ || std::isnan(number) || number < choices_.front().number ||
      number > choices_.back().number) {
    return std::nullopt;
  }
  const auto distance = [&](const Choice& choice) { return std::abs(choice.number - number); };
  return std::ranges::min_element(choices_, {}, distance) - choices_.begin();
}

}  // namespace cenote::tuning
