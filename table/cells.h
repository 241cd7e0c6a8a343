#pragma once

#include <optional>
#include <string>
#include <string_view>

/// What the text of one cell says.
namespace cenote {

/// A finite number whose decimal mark is `decimal`, '.' or ','. The other mark, a space or an
/// apostrophe may group its digits.
std::optional<double> parse_numeral(std::string_view cell, char decimal);

/// True, yes and on are 1, and their opposites 0, in any letter case.
std::optional<double> parse_truth(std::string_view cell);

/// A number with a decimal point, or a truth value.
std::optional<double> cell_value(std::string_view cell);

/// Whether a spreadsheet would run it, once any apostrophes before it were gone. Such a cell is
/// written after an apostrophe, and read without it.
bool is_formula(std::string_view cell);

/// Appends a cell of a CSV file, which no spreadsheet would run.
void append_csv_text(std::string& line, std::string_view text);

/// Whether it is how a program writes a number that is absent or not finite.
bool spells_missing(std::string_view cell);

/// "2" for "2.0" and the other way, as a program that holds whole numbers as doubles may write
/// either. Any other label is returned as it is.
std::string other_spelling(const std::string& label);

}  // namespace cenote
