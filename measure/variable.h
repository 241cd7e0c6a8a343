#pragma once

#include <cstdint>
#include <optional>

#include "measure/condition.h"

namespace cenote::tuning {

struct Choice {
  std::string label;  // in tables and conditions
  std::string words;  // in a command
  double number;      // NaN unless the label is a number or a truth value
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

 private:
  std::string name_;
  std::vector<Choice> choices_;
  std::vector<double> borders_;  // one more than the choices
  Operand::Type type_;
};

/// One whose label and words are `text`. An empty text has the label "none".
Choice plain_choice(const std::string& text);

}  // namespace cenote::tuning
