#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>

namespace cenote {

/// The whole of a UTF-8 file, without its byte-order mark. Anything else is a UserError.
std::string read_text_file(const std::filesystem::path& path);

/// A file that takes the place of `target` whole or not at all. It is created at once, so that a
/// path that cannot be written fails before any work is done.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// Where to write.
  const std::filesystem::path& path() const { return temporary_; }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

/// Text that takes the place of `target` whole or not at all.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& target)
      : target_(target), pending_(target), stream_(pending_.path(), std::ios::binary) {}

  void write(std::string_view text) { stream_ << text; }
  void commit();

 private:
  std::filesystem::path target_;
  PendingFile pending_;
  std::ofstream stream_;
};

/// A file of doubles without a name, which the system removes however the process ends.
class ScratchFile {
 public:
  explicit ScratchFile(std::filesystem::path folder);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void append(std::span<const double> values);
  void clear();
  void read(std::size_t first, std::span<double> values) const;

 private:
  std::filesystem::path folder_;
  int descriptor_;
};

}  // namespace cenote
