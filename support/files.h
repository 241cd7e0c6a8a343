#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <utility>

namespace cenote {

/// The whole of a file, unpacked if it is gzipped; "-" is the standard input. More than `most`
/// bytes are a UserError. It stops early at what is plainly no text.
std::string read_bytes(const std::filesystem::path& path, std::size_t most = SIZE_MAX);

/// The same as UTF-8, by `decode_text`.
std::string read_text_file(const std::filesystem::path& path, std::size_t most = SIZE_MAX);

/// Whether two paths lead to one file, which need not exist yet.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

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
  /// The file that it replaces, behind any link.
  const std::filesystem::path& target() const { return target_; }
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

/// The copy takes the place of `target` whole or not at all.
void copy_whole(const std::filesystem::path& source, const std::filesystem::path& target);

/// Closes what `open` returned.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

/// Doubles that are appended, and read back.
class DoublesFile {
 public:
  /// One without a name, which the system removes however the process ends.
  static DoublesFile scratch(const std::filesystem::path& folder);
  /// It is created if it is not there.
  static DoublesFile named(const std::filesystem::path& path);

  void append(std::span<const double> values);
  void cut_to(std::size_t count);
  void sync();
  void read(std::size_t first, std::span<double> values) const;

 private:
  DoublesFile(std::filesystem::path folder, int descriptor);

  std::filesystem::path folder_;
  Descriptor descriptor_;
};

/// Keeps other processes from a folder for as long as it lives, if they ask the same way.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);

  /// False if another has it. Where the file system has no locks, it is true.
  bool is_held() const { return is_held_; }

 private:
  Descriptor descriptor_;
  bool is_held_;
};

}  // namespace cenote
