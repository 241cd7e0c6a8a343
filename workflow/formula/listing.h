#pragma once

#include <string>
#include <vector>

#include "compiler/check/model.h"

namespace cenote::formula {

/// A Pool program with its layout and comments.
struct Listing {
  /// A statement, with a comment after it or not; or a comment alone; or, with neither, a gap.
  struct Entry {
    std::string statement;
    std::string comment;
  };

  std::string text() const;

  /// With the statements of `model`, which is this program after some were replaced.
  Listing as_in(const Model& model) const;

  std::vector<Entry> entries;
};

}  // namespace cenote::formula
