#include "support/names.h"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote {
namespace {

/// The number of ways in which the text is some words with the separator between them.
double count_readings(std::string_view text, char separator,
                      const std::vector<std::string>& words) {
  std::vector<double> ways_to(text.size() + 2);
  ways_to[0] = 1;
  for (std::size_t start = 0; start <= text.size(); ++start) {
    for (std::size_t i = 0; ways_to[start] > 0 && i < words.size(); ++i) {
      const std::size_t end = start + words[i].size();
      if (text.substr(start).starts_with(words[i]) &&
          (end == text.size() || text[end] == separator)) {
        ways_to[end + 1] += ways_to[start];
      }
    }
  }
  return ways_to.back();
}

}  // namespace

std::string join_in_parentheses(std::vector<std::string> parts, char separator) {
  const auto has_separator = [&](const std::string& part) {
    return part.find(separator) != std::string::npos;
  };
  const bool has_none = std::ranges::none_of(parts, has_separator);
  for (std::string& part : parts) {
    if (has_none || has_separator(part)) {
      part = fmt::format("({})", part);
    }
  }
  return join(parts, {&separator, 1});
}

std::string join_unambiguously(const std::vector<std::string>& parts, char separator,
                               const std::vector<std::string>& words) {
  const std::string plain = join(parts, {&separator, 1});
  return count_readings(plain, separator, words) > 1 ? join_in_parentheses(parts, separator)
                                                     : plain;
}

std::vector<std::string> join_distinctly(const std::vector<std::vector<std::string>>& lists,
                                         char separator, const std::vector<std::string>& taken) {
  std::unordered_map<std::string, std::size_t> uses;
  for (const std::string& name : taken) {
    ++uses[name];
  }
  std::vector<std::string> names;
  names.reserve(lists.size());
  for (const std::vector<std::string>& parts : lists) {
    ++uses[names.emplace_back(join(parts, {&separator, 1}))];
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (uses.at(names[i]) == 1) {
      continue;
    }
    const std::string grouped = names[i] = join_in_parentheses(lists[i], separator);
    for (std::size_t number = 2; !uses.emplace(names[i], 1).second; ++number) {
      names[i] = fmt::format("{}#{}", grouped, number);
    }
  }
  return names;
}

}  // namespace cenote
