#include "measure/pattern.h"

#include <array>

#include <fmt/format.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "support/error.h"
#include "support/text.h"

namespace cenote::tuning {

Pattern::Pattern(std::string text, const std::string& origin) : text_(std::move(text)) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text_.data()), text_.size(),
                            PCRE2_MULTILINE, &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_) {
    std::array<PCRE2_UCHAR, 200> cause{};
    pcre2_get_error_message(error, cause.data(), cause.size());
    throw UserError(fmt::format("{}: {} is no regular expression: {}", origin, quote(text_),
                                reinterpret_cast<const char*>(cause.data())));
  }
}

std::optional<std::string> Pattern::last_match(std::string_view subject) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
  std::optional<std::string> last;
  for (std::size_t start = 0; start < subject.size(); start = std::max(ends[1], start + 1)) {
    const int parts = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(subject.data()),
                                  subject.size(), start, PCRE2_NOTEMPTY, match.get(), nullptr);
    if (parts <= 0) {
      break;
    }
    const PCRE2_SIZE* part = parts > 1 && ends[2] != PCRE2_UNSET ? ends + 2 : ends;
    last = subject.substr(part[0], part[1] - part[0]);
  }
  return last;
}

}  // namespace cenote::tuning
