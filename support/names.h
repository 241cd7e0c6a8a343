#pragma once

#include <string>
#include <vector>

/// Names that are made of labels, which may have the separator in them.
namespace cenote {

/// "(eu:west):a", with parentheses around each part that has the separator; or around all, if none
/// has it.
std::string join_in_parentheses(std::vector<std::string> parts, char separator);

/// The parts with the separator between them; in parentheses, if other `words` would read the same.
std::string join_unambiguously(const std::vector<std::string>& parts, char separator,
                               const std::vector<std::string>& words);

/// A name for each list of parts, unlike the others and those that are `taken`. It has parentheses
/// only where the plain one would be shared, and a number too if even that is not enough.
std::vector<std::string> join_distinctly(const std::vector<std::vector<std::string>>& lists,
                                         char separator,
                                         const std::vector<std::string>& taken = {});

}  // namespace cenote
