#include "support/wording.h"

#include <algorithm>

#include <fmt/format.h>

#include "bindings.h"
#include "support/text.h"

namespace cenote::python {
namespace {

constexpr std::string_view table_call = "cenote.Table(..., ";

/// These are given to `cenote.Table`, and not to the call that raises the message.
bool is_of_table(const UserOption& option) {
  return std::ranges::count(option::of_tables, option.key) > 0;
}

class KeywordWording : public Wording {
 public:
  std::string option(const UserOption& option,
                     const std::vector<std::string>& values) const override {
    if (option.key == option::emit_model.key) {
      return "to_model";
    }
    const std::string value = value_of(option, values);
    const std::string argument = fmt::format("{}={}", keyword_of(option), value);
    if (value.empty()) {
      return fmt::format("`{}`", argument);
    }
    return is_of_table(option) ? fmt::format("{}{})", table_call, argument) : argument;
  }

  std::string together(const std::string& first, const std::string& second) const override {
    if (first.starts_with(table_call) && second.starts_with(table_call)) {
      return first.substr(0, first.size() - 1) + ", " + second.substr(table_call.size());
    }
    return first + ", " + second;
  }

  std::string command(std::string_view name) const override {
    return fmt::format("{}.{}()", name == "summary" ? "Fit" : "cenote", name);
  }

  std::string_view noun() const override { return "argument"; }

  std::string literal(std::string_view text) const override { return string_literal(text, '\''); }

  std::string fit(std::string_view model, std::string_view given) const override {
    return fmt::format("cenote.Model({}).fit(data{}{})", literal(model), given.empty() ? "" : ", ",
                       given);
  }

 private:
  std::string value_of(const UserOption& option, std::vector<std::string> values) const {
    using enum UserOption::Form;
    if (values.empty()) {
      return option.form == Switch ? "True" : "";
    }
    switch (option.form) {
      case Number:
        return values[0];
      case Numbers:
        return "(" + join(values, ", ") + ")";
      case NamedNumber:
        return fmt::format("{{{}: {}}}", literal(values[0]), values[1]);
      case NamedText:
        return fmt::format("{{{}: {}}}", literal(values[0]), literal(values[1]));
      case Texts:
        for (std::string& value : values) {
          value = literal(value);
        }
        return "[" + join(values, ", ") + "]";
      default:
        return literal(values[0]);
    }
  }
};

}  // namespace

std::string_view keyword_of(const UserOption& option) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"set", "constants"}, {"prior", "priors"}, {"from", "before"},
      {"to", "after"},      {"with", "others"},  {"measure", "command"}};
  return renamed.contains(option.key) ? renamed.at(option.key) : option.key;
}

void word_options_as_keywords() {
  static const KeywordWording as_keywords;
  set_wording(as_keywords);
}

}  // namespace cenote::python
