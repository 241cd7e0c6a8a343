#pragma once

#include <set>
#include <string>
#include <vector>

/// A user's names, labels and numbers, as Pool source.
namespace cenote::formula {

/// Gives out Pool names, each once.
class Names {
 public:
  /// A name like `wanted`: `time (ms)` gives `time_ms`, and then `time_ms_2`. The name with
  /// `companion` after it is taken too, as Pool takes `g_index` for a factor `g`.
  std::string claim(const std::string& wanted, const std::string& companion = "");

 private:
  std::set<std::string> taken_;
};

/// In quotes. One with a control character, which a program cannot hold, is a UserError.
std::string as_string(const std::string& text);
/// In quotes, unless it is a name.
std::string as_label(const std::string& text);

/// Rounded to the second digit of `scale`: 2003.46 on a scale of 12 is "2003".
std::string rounded(double value, double scale);
inline std::string rounded(double value) { return rounded(value, value); }

/// Appends the parts with `separator` between them, and starts a line where one would be too long.
void append_wrapped(std::string& text, const std::vector<std::string>& parts,
                    const std::string& separator);

}  // namespace cenote::formula
