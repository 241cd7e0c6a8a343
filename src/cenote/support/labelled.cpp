#include "cenote/support/labelled.h"

#include "cenote/support/text.h"

namespace cenote {

std::size_t LabelledShape::size() const {
  std::size_t size = 1;
  for (const Dimension& dimension : dimensions) {
    size *= dimension.labels.size();
  }
  return size;
}

std::string LabelledShape::element_name(std::size_t element) const {
  std::vector<std::string> labels(dimensions.size());
  for (std::size_t i = dimensions.size(); i-- > 0;) {
    labels[i] = dimensions[i].labels[element % dimensions[i].labels.size()];
    element /= dimensions[i].labels.size();
  }
  return labels.empty() ? name : name + "[" + join(labels, ",") + "]";
}

std::size_t total_size(const std::vector<LabelledShape>& shapes) {
  std::size_t total = 0;
  for (const LabelledShape& shape : shapes) {
    total += shape.size();
  }
  return total;
}

}  // namespace cenote
