#include "cenote/support/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cenote/support/error.h"
#include "cenote/support/text.h"

namespace cenote {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int code = errno) {
  throw UserError(
      fmt::format("cannot {} {}: {}", action, quote(path.string()), std::strerror(code)));
}

fs::path unused_name(const fs::path& folder) {
  std::random_device entropy;
  return folder / fmt::format(".cenote-{:08x}{:08x}.tmp", entropy(), entropy());
}

int create_new(const fs::path& path) {
  return ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::string read_text_file(const fs::path& path) {
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rb"));
  if (!file) {
    fail("read", path);
  }
  std::string text;
  std::error_code no_size;
  if (const auto size = fs::file_size(path, no_size); !no_size) {
    text.reserve(size);
  }
  std::array<char, 1 << 16> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), count);
    if (std::memchr(block.data(), 0, count) != nullptr) {
      break;  // not text: no need for the rest
    }
  }
  if (std::ferror(file.get()) != 0) {
    fail("read", path);
  }
  if (const auto line = first_line_not_text(text)) {
    throw UserError(fmt::format("{}, line {}: this is not UTF-8 text; save the file as UTF-8",
                                printable(path.string()), *line));
  }
  if (constexpr std::string_view mark = "\xef\xbb\xbf"; text.starts_with(mark)) {
    text.erase(0, mark.size());
  }
  return text;
}

PendingFile::PendingFile(const fs::path& target) {
  std::error_code error;
  // Through a link, it is the file behind it that is replaced.
  target_ = fs::weakly_canonical(fs::absolute(target, error), error);
  if (error || target.empty()) {
    fail("write", target, error ? error.value() : ENOENT);
  }
  if (fs::exists(target_, error) && !fs::is_regular_file(target_, error)) {
    throw UserError(
        fmt::format("cannot write {}: it is not a regular file", quote(target.string())));
  }
  if (!target_.has_filename()) {
    fail("write", target, EISDIR);
  }
  temporary_ = unused_name(target_.parent_path());
  const int descriptor = create_new(temporary_);
  if (descriptor < 0) {
    fail("write", target);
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
    fail("write", target_);
  }
  const int flush_error = ::fsync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  if (flush_error != 0) {
    fail("write", target_, flush_error);
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail("write", target_);
  }
}

void TextFile::commit() {
  stream_.close();
  if (!stream_) {
    fail("write", target_);
  }
  pending_.commit();
}

ScratchFile::ScratchFile(fs::path folder) : folder_(std::move(folder)) {
  const fs::path name = unused_name(folder_);
  descriptor_ = create_new(name);
  if (descriptor_ < 0) {
    fail("write in", folder_);
  }
  ::unlink(name.c_str());
}

ScratchFile::~ScratchFile() { ::close(descriptor_); }

void ScratchFile::append(std::span<const double> values) {
  for (auto bytes = std::as_bytes(values); !bytes.empty();) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      fail("write the draws in", folder_);
    }
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
}

void ScratchFile::clear() {
  if (::ftruncate(descriptor_, 0) != 0 || ::lseek(descriptor_, 0, SEEK_SET) != 0) {
    fail("write the draws in", folder_);
  }
}

void ScratchFile::read(std::size_t first, std::span<double> values) const {
  const auto size = static_cast<ssize_t>(values.size_bytes());
  if (::pread(descriptor_, values.data(), size, static_cast<off_t>(first * sizeof(double))) !=
      size) {
    fail("read the draws back in", folder_);
  }
}

}  // namespace cenote
