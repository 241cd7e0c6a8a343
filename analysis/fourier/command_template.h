#pragma once

#include <optional>

#include "analysis/fourier/spectrum.h"

namespace cenote::fourier {

/// A command, as in `xz {fast?-1:-9} --threads={parallel} data`. It is cut into words once, by a
/// shell's rules for quotes, so that no value ever is shell text.
class CommandTemplate {
 public:
  /// A UserError if it needs a shell, or does not use each option.
  CommandTemplate(std::string_view text, const std::vector<std::string>& options);

  /// A word of placeholders alone is left out where they are empty.
  std::vector<std::string> words_for(const Configuration& configuration) const;

 private:
  /// Plain text, or a placeholder.
  struct Piece {
    std::string when_on;
    std::string when_off;
    std::optional<std::size_t> option;
  };

  static std::vector<Piece> pieces_of(std::string_view word,
                                      const std::vector<std::string>& options);

  std::vector<std::vector<Piece>> words_;
};

}  // namespace cenote::fourier
