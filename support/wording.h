#pragma once

#include "support/options.h"

namespace cenote {

/// How a front writes what its user would type. This one writes C++; each other front derives its
/// own. A message is worded as it is made, so no file stores one that names an option.
class Wording {
 public:
  virtual ~Wording() = default;

  /// With no values, its name alone.
  virtual std::string option(const UserOption& option,
                             const std::vector<std::string>& values) const;
  /// What its users call for the work of a command, such as "summary".
  virtual std::string command(std::string_view name) const;
  /// What its users call one use of Cenote.
  virtual std::string_view request() const { return "call"; }
  virtual std::string_view how_to_give_a_table() const { return "pass it one as data"; }
  /// What its users call an option.
  virtual std::string_view noun() const { return "option"; }
  /// A user's text, as a value.
  virtual std::string literal(std::string_view text) const;
  /// The fit of a standard model. `given` is an option with its value, or empty.
  virtual std::string fit(std::string_view model, std::string_view given) const;
};

const Wording& wording();

/// A process has one front, which calls this before all else. `chosen` must outlive every message.
void set_wording(const Wording& chosen);

/// Between two `mark`s, with the backslashes that C++ and Python need.
std::string string_literal(std::string_view text, char mark);

}  // namespace cenote
