#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "measure/condition.h"

namespace cenote::tuning {

/// A value with the type that the space gave it.
using Declared = std::variant<bool, std::int64_t, double, std::string>;

struct Choice {
  std::string label;  // in tables and conditions
  std::string words;  // in a command
  double number;      // NaN unless the label is a number or a truth value
  Declared declared;
};

struct Range {
  double from = 0;
  double to = 0;
  std::optional<double> step;  // a factor, on a log scale
  bool is_real = false;
  bool is_log = false;
};

/// An option or a setting. A real range is a fine grid, so that each has a list of choices.
class Variable {
 public:
  static constexpr std::size_t most_choices = 10'000;

  /// Each is a UserError, whose message starts with `origin`, if it gives no sensible list.
  Variable(std::string name, std::vector<Choice> choices, const std::string& origin);
  Variable(std::string name, const Range& range, const std::string& origin);

  const std::string& name() const { return name_; }
  const std::vector<Choice>& choices() const { return choices_; }
  Value value(std::uint32_t choice) const {
    return {choices_[choice].number, choices_[choice].label};
  }
  Operand::Type type() const { return type_; }
  Operand operand() const;

  /// The choices lie side by side from 0 to 1, each as wide as it is likely to be drawn.
  std::uint32_t choice_at(double place) const;
  double place_of(std::uint32_t choice) const;

  /// By its label, or else by its number, which a spreadsheet may have spelt another way.
  std::optional<std::uint32_t> find(std::string_view label) const;
  /// Whether its choices are only some of the numbers in a range.
  bool is_grid() const { return is_grid_; }
  /// Of a grid, the point next to a number in its range.
  std::optional<std::uint32_t> find_near(std::string_view label) const;

 private:
  std::string name_;
  std::vector<Choice> choices_;
  std::vector<double> borders_;  // one more than the choices
  Operand::Type type_;
  bool is_grid_ = false;
};

std::string text_of(const Declared& value);
/// One whose label and words are the value's text. An empty text has the label "none".
Choice plain_choice(const Declared& value);
/// The same, as a number if the text is how that number is spelt.
Choice choice_of_cell(const std::string& text);

}  // namespace cenote::tuning
