#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cenote {

struct SourceFile {
  std::string name;
  std::string text;
};

/// A stretch of one line of a model. Lines and columns count from 1, columns in characters.
struct SourceSpan {
  std::shared_ptr<const SourceFile> file;
  std::size_t line = 1;
  std::size_t column = 1;
  std::size_t length = 1;
};

/// "file:line:column: severity: message", then the line, with carets under the span.
std::string annotate(const SourceSpan& span, std::string_view severity, std::string_view message);

/// The model, data or options are at fault. `what()` is ready to show.
class UserError : public std::runtime_error {
 public:
  explicit UserError(std::string_view message);
  UserError(const SourceSpan& span, std::string_view message);

  /// The same error, with one more line.
  UserError with_advice(std::string_view advice) const;
};

/// A file could not be written. The same work may succeed once there is room.
class WriteError : public UserError {
 public:
  /// `what` follows "cannot write".
  explicit WriteError(std::string_view what) : UserError("cannot write " + std::string(what)) {}
};

/// Cenote is at fault.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// The caller asked for the work to stop.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(const std::string& outcome = "nothing was written")
      : std::runtime_error("interrupted; " + outcome) {}
};

/// Throws an InternalError unless the invariant holds.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) {
    throw InternalError(invariant);
  }
}

}  // namespace cenote
