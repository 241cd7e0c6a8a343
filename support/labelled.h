#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace cenote {

struct Dimension {
  std::string name;
  std::vector<std::string> labels;
};

/// The name and labelled dimensions of an array whose last dimension varies fastest.
struct LabelledShape {
  std::string name;
  std::vector<Dimension> dimensions;

  std::size_t size() const;
  /// "beta[cctv,threads]"; or "beta[(a,b),c]", where "beta[a,b,c]" could be another element too.
  std::string element_name(std::size_t element) const;
};

std::size_t total_size(const std::vector<LabelledShape>& shapes);

}  // namespace cenote
