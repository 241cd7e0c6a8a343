#include "support/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "support/encoding.h"
#include "support/error.h"
#include "support/text.h"

namespace cenote {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int code = errno) {
  throw UserError(
      fmt::format("cannot {} {}: {}", action, quote(path.string()), std::strerror(code)));
}

[[noreturn]] void fail_to_write(std::string_view what, const fs::path& path, int code = errno) {
  throw WriteError(fmt::format("{}{}: {}", what, quote(path.string()), std::strerror(code)));
}

fs::path unused_name(const fs::path& folder) {
  std::random_device entropy;
  return folder / fmt::format(".cenote-{:08x}{:08x}.tmp", entropy(), entropy());
}

int create_new(const fs::path& path) {
  return ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

int open_to_read(const fs::path& path) {
  return path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

void require_no_fault(gzFile file, const fs::path& path) {
  const int system_error = errno;
  int code = Z_OK;
  gzerror(file, &code);
  if (code == Z_ERRNO) {
    fail("read", path, system_error);
  }
  if (code != Z_OK) {
    throw UserError(
        fmt::format("cannot read {}: its gzip is cut short or damaged", quote(path.string())));
  }
}

}  // namespace

std::string read_bytes(const fs::path& path, std::size_t most) {
  const int descriptor = open_to_read(path);
  if (descriptor < 0) {
    fail("read", path);
  }
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzdopen(descriptor, "rb"), gzclose);
  std::string bytes;
  std::error_code no_size;
  if (const auto size = fs::file_size(path, no_size); !no_size && size <= most) {
    bytes.reserve(size);
  }
  constexpr std::array<char, 8> no_text{};
  std::array<char, 1 << 16> block{};
  for (int count = 1; count > 0;) {
    count = gzread(file.get(), block.data(), block.size());
    require_no_fault(file.get(), path);  // the next read would forget it

    bytes.append(block.data(), count);
    if (bytes.size() > most) {
      throw UserError(fmt::format("cannot read {}: it is over {}, the most that there is room for",
                                  quote(path.string()), as_size(static_cast<double>(most))));
    }
    if (memmem(block.data(), count, no_text.data(), no_text.size()) != nullptr) {
      return bytes;
    }
  }
  return bytes;
}

std::string read_text_file(const fs::path& path, std::size_t most) {
  return decode_text(read_bytes(path, most), path.string()).text;
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  const auto full = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, absent), absent);
  };
  return a == b || fs::equivalent(a, b, absent) || (!full(a).empty() && full(a) == full(b));
}

PendingFile::PendingFile(const fs::path& target) {
  std::error_code error;
  // Through a link, it is the file behind it that is replaced.
  target_ = fs::weakly_canonical(fs::absolute(target, error), error);
  if (error || target.empty()) {
    fail_to_write("", target, error ? error.value() : ENOENT);
  }
  if (fs::exists(target_, error) && !fs::is_regular_file(target_, error)) {
    throw WriteError(quote(target.string()) + ": it is not a regular file");
  }
  if (fs::exists(target_, error) && ::access(target_.c_str(), W_OK) != 0) {
    fail_to_write("", target);
  }
  if (!target_.has_filename()) {
    fail_to_write("", target, EISDIR);
  }
  temporary_ = unused_name(target_.parent_path());
  const int descriptor = create_new(temporary_);
  if (descriptor < 0) {
    fail_to_write("", target);
  }
  // The name is free again until there is something to write, so a killed run leaves nothing.
  ::close(descriptor);
  fs::remove(temporary_, error);
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void PendingFile::commit() {
  const int descriptor = ::open(temporary_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    fail_to_write("", target_);
  }
  // A private file stays private. Where a file system has no permissions, there are none to lose.
  if (struct stat earlier{}; ::stat(target_.c_str(), &earlier) == 0) {
    ::fchmod(descriptor, earlier.st_mode & ACCESSPERMS);
  }
  const int flush_error = ::fsync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  if (flush_error != 0) {
    fail_to_write("", target_, flush_error);
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_to_write("", target_);
  }
  // The new name must outlast a power cut, since a checkpoint is removed next. Some file systems
  // cannot sync a folder, and the file is written all the same.
  const Descriptor folder(
      ::open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ::fsync(folder.number());
}

void TextFile::commit() {
  stream_.close();
  if (!stream_) {
    fail_to_write("", target_);
  }
  pending_.commit();
}

void copy_whole(const fs::path& source, const fs::path& target) {
  PendingFile file(target);
  if (std::error_code error; !fs::copy_file(source, file.path(), error)) {
    fail_to_write("", target, error.value());
  }
  file.commit();
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

DoublesFile::DoublesFile(fs::path folder, int descriptor)
    : folder_(std::move(folder)), descriptor_(descriptor) {
  if (descriptor < 0) {
    fail_to_write("in ", folder_);
  }
}

DoublesFile DoublesFile::scratch(const fs::path& folder) {
  const fs::path name = unused_name(folder);
  DoublesFile file(folder, create_new(name));
  ::unlink(name.c_str());
  return file;
}

DoublesFile DoublesFile::named(const fs::path& path) {
  return {path.parent_path(), ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
}

void DoublesFile::append(std::span<const double> values) {
  for (auto bytes = std::as_bytes(values); !bytes.empty();) {
    const ssize_t written = ::write(descriptor_.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      fail_to_write("the draws in ", folder_);
    }
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
}

void DoublesFile::cut_to(std::size_t count) {
  const auto end = static_cast<off_t>(count * sizeof(double));
  if (::ftruncate(descriptor_.number(), end) != 0 ||
      ::lseek(descriptor_.number(), end, SEEK_SET) != end) {
    fail_to_write("the draws in ", folder_);
  }
}

void DoublesFile::sync() {
  if (::fsync(descriptor_.number()) != 0) {
    fail_to_write("the draws in ", folder_);
  }
}

void DoublesFile::read(std::size_t first, std::span<double> values) const {
  const auto size = static_cast<ssize_t>(values.size_bytes());
  if (::pread(descriptor_.number(), values.data(), size,
              static_cast<off_t>(first * sizeof(double))) != size) {
    fail("read the draws back in", folder_);
  }
}

FolderLock::FolderLock(const fs::path& folder)
    : descriptor_(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)),
      is_held_(::flock(descriptor_.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {}

}  // namespace cenote
