#pragma once

#include <memory>
#include <optional>
#include <string>

struct pcre2_real_code_8;

namespace cenote::tuning {

/// A regular expression, in which ^ and $ match at each line.
class Pattern {
 public:
  /// One that is not valid is a UserError, whose message starts with `origin`.
  Pattern(std::string text, const std::string& origin);

  const std::string& text() const { return text_; }

  /// Of the last match: its first group, or all of it if there is no group.
  std::optional<std::string> last_match(std::string_view subject) const;

 private:
  std::string text_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace cenote::tuning
