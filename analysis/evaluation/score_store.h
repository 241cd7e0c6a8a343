#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analysis/evaluation/score.h"
#include "support/checksum.h"
#include "table/table.h"

namespace cenote {

/// Finished fits' scores, a file each, so that any number of processes can share a folder.
class ScoreStore {
 public:
  /// It creates the folder, and fails at once if it cannot be written.
  explicit ScoreStore(std::filesystem::path folder);

  /// `key` holds all that the score depends on. A file that is damaged counts as absent.
  std::optional<Score> find(const std::string& key) const;
  void keep(const std::string& key, const Score& score) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
};

/// A short stand-in for it in a key.
std::string fingerprint(const Table& table);

}  // namespace cenote
