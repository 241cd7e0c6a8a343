#include "support/options.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "support/text.h"
#include "support/wording.h"

namespace cenote {
namespace {

/// "0.02", "2%" or "1/50".
std::optional<double> parse_share(std::string_view text) {
  text = trim(text);
  if (text.ends_with('%')) {
    const std::optional<double> percent = parse_number(text.substr(0, text.size() - 1));
    return percent ? std::optional(*percent / 100) : std::nullopt;
  }
  const std::size_t slash = text.find('/');
  const std::optional<double> above = parse_number(text.substr(0, slash));
  const std::optional<double> below =
      slash == std::string_view::npos ? 1.0 : parse_number(text.substr(slash + 1));
  return above && below && *below != 0 ? std::optional(*above / *below) : std::nullopt;
}

bool is_within(const WholeOption& limits, std::uint64_t value) {
  return value >= limits.least && value <= limits.most;
}

bool is_within(const NumberOption& limits, double value) {
  return value > limits.above && value < limits.below;
}

template <typename Kind>
auto parsed_or_refused(const Kind& kind, std::string_view text) {
  const auto value = kind.parse(text);
  if (!value) {
    throw kind.refusal(kind.takes(), text);
  }
  return *value;
}

}  // namespace

std::string UserOption::with(double number) const { return with(fmt::format("{}", number)); }

std::string UserOption::with_all(const std::vector<std::string>& values) const {
  return wording().option(*this, values);
}

UserError UserOption::refusal(std::string_view what, std::string_view given) const {
  return UserError(fmt::format("{} takes {}, not {}", name(), what, quote(given)));
}

std::optional<std::uint64_t> parse_whole(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string WholeOption::takes() const {
  return fmt::format("a whole number from {} to {}", least, most);
}

std::optional<std::uint64_t> WholeOption::parse(std::string_view text) const {
  const std::optional<std::uint64_t> value = parse_whole(text);
  return value && is_within(*this, *value) ? value : std::nullopt;
}

std::uint64_t WholeOption::read(std::string_view text) const {
  return parsed_or_refused(*this, text);
}

void WholeOption::require(std::optional<std::uint64_t> value) const {
  if (value && !is_within(*this, *value)) {
    throw refusal(takes(), std::to_string(*value));
  }
}

std::string NumberOption::takes() const {
  if (above == -unbounded) {
    return "a finite number";
  }
  return fmt::format("a number above {:g}{}", above,
                     below < unbounded ? fmt::format(" and below {:g}", below) : "");
}

std::optional<double> NumberOption::parse(std::string_view text) const {
  const std::optional<double> value = parse_share(text);
  return value && is_within(*this, *value) ? value : std::nullopt;
}

double NumberOption::read(std::string_view text) const { return parsed_or_refused(*this, text); }

void NumberOption::require(std::optional<double> value) const {
  if (value && !is_within(*this, *value)) {
    throw refusal(takes(), fmt::format("{}", *value));
  }
}

std::string ChoiceOption::name_at(std::size_t position) const {
  return split(choices, '|').at(position);
}

std::size_t ChoiceOption::position_of(std::string_view text) const {
  std::vector<std::string> all = split(choices, '|');
  if (const auto found = std::ranges::find(all, text); found != all.end()) {
    return found - all.begin();
  }
  const std::string last = all.back();
  all.pop_back();
  throw refusal(join(all, ", ") + " or " + last, text);
}

}  // namespace cenote
