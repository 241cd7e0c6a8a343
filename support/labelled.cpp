#include "support/labelled.h"

#include <algorithm>
#include <span>
#include <utility>

#include "support/names.h"
#include "support/text.h"

namespace cenote {
namespace {

/// Whether the text is a label of each dimension with commas between, other than the `known` ones.
bool has_other_reading(std::string_view text, std::span<const Dimension> dimensions,
                       std::span<const std::string> known) {
  const auto is_label = [&](std::string_view label) {
    return std::ranges::find(dimensions[0].labels, label) != dimensions[0].labels.end();
  };
  if (dimensions.size() == 1) {
    return known.empty() && is_label(text);
  }
  for (std::size_t end = text.find(','); end != std::string_view::npos;
       end = text.find(',', end + 1)) {
    const bool is_known = !known.empty() && known[0].size() == end;
    if ((is_known || is_label(text.substr(0, end))) &&
        has_other_reading(text.substr(end + 1), dimensions.subspan(1),
                          is_known ? known.subspan(1) : known.first(0))) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::size_t LabelledShape::size() const {
  std::size_t size = 1;
  for (const Dimension& dimension : dimensions) {
    size *= dimension.labels.size();
  }
  return size;
}

std::string LabelledShape::element_name(std::size_t element) const {
  std::vector<std::string> labels(dimensions.size());
  for (std::size_t i = dimensions.size(), rest = element; i-- > 0;) {
    labels[i] = dimensions[i].labels[rest % dimensions[i].labels.size()];
    rest /= dimensions[i].labels.size();
  }
  if (labels.empty()) {
    return name;
  }
  const std::string plain = join(labels, ",");
  const bool has_own_commas = std::cmp_greater_equal(std::ranges::count(plain, ','), labels.size());
  if (labels.size() == 1 || !has_own_commas || !has_other_reading(plain, dimensions, labels)) {
    return name + "[" + plain + "]";
  }
  const std::string grouped = join_in_parentheses(labels, ',');
  const bool is_clear =
      plain.find_first_of("()") == std::string::npos && !has_other_reading(grouped, dimensions, {});
  return name + "[" + grouped + "]" + (is_clear ? "" : "#" + std::to_string(element + 1));
}

std::size_t total_size(const std::vector<LabelledShape>& shapes) {
  std::size_t total = 0;
  for (const LabelledShape& shape : shapes) {
    total += shape.size();
  }
  return total;
}

}  // namespace cenote
