#pragma once

#include <string>

/// A fit records these notes, so this header is installed, unlike the rest of the IR.
namespace cenote::ir {

/// What a rewrite did with one statement, or why it did nothing.
struct RewriteNote {
  std::string rewrite;
  bool fired = false;
  std::string text;
};

}  // namespace cenote::ir
