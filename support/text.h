#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cenote {

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// Without spaces at either end, those that do not break or have no width among them.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The number of code points in UTF-8 text. To align text, take its `display_width`.
std::size_t character_count(std::string_view text);

/// Up to `count` characters of UTF-8 text, from character `first` on.
std::string_view characters(std::string_view text, std::size_t first, std::size_t count);

/// The number of bytes before the first that is NUL or not UTF-8.
std::size_t length_of_text(std::string_view text);

/// Control characters and bytes that are not UTF-8 spelt out, so that a user's text cannot drive
/// the terminal.
std::string printable(std::string_view text);

/// A user's text as it stands in a message: printable, in quotes, and cut if very long.
std::string quote(std::string_view text);

/// "'a', 'b' and 3 more".
std::string quote_all(const std::vector<std::string>& names, std::size_t most = 40);

/// One word of a POSIX shell command.
std::string shell_word(std::string_view text);

/// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

/// "1.5 GB".
std::string as_size(double bytes);

/// "; did you mean 'x'?" where a candidate is a likely spelling of `name`, else nothing.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates);

/// A finite number in decimal or scientific notation, whatever the locale.
std::optional<double> parse_number(std::string_view text);

}  // namespace cenote
