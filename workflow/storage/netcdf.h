#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// As much of netCDF-C as a fit needs. Every failure is a UserError that names the file. The
/// library is not safe for threads, so each call takes one lock.
namespace cenote::netcdf {

using Extents = std::vector<std::size_t>;

enum class Type { Double, Integer, Short, Boolean, Text };

struct Handle;

class Variable {
 public:
  Variable(std::shared_ptr<Handle> file, int group, int id)
      : file_(std::move(file)), group_(group), id_(id) {}

  Extents extents() const;
  void write(const Extents& start, const Extents& count, std::span<const double> values) const;
  void write(std::span<const double> values) const;
  void write(const std::vector<std::string>& labels) const;
  std::vector<double> read(const Extents& start, const Extents& count) const;
  std::vector<double> read() const;

 private:
  std::shared_ptr<Handle> file_;
  int group_;
  int id_;
};

class Group {
 public:
  static Group create(const std::filesystem::path& path);
  /// Opens a file that nothing else has open, to add to it.
  static Group extend(const std::filesystem::path& path);
  static Group open(const std::filesystem::path& path);
  /// Closes the whole file, and reports a failure that the destructor would have to hide.
  void close() const;

  bool has_group(const std::string& name) const;
  Group add_group(const std::string& name) const;
  Group group(const std::string& name) const;

  bool has_dimension(const std::string& name) const;
  void add_dimension(const std::string& name, std::size_t extent) const;

  Variable add_variable(const std::string& name, Type type,
                        const std::vector<std::string>& dimensions) const;
  /// One whose values are packed with a scale or an offset is refused.
  Variable variable(const std::string& name) const;
  /// The coordinates of a dimension as text; none if it has none, or of another type than those of
  /// a fit.
  std::vector<std::string> labels(const std::string& dimension) const;

  void set_attribute(const std::string& name, const std::string& text) const;
  std::optional<std::string> attribute(const std::string& name) const;

 private:
  Group(std::shared_ptr<Handle> file, int id) : file_(std::move(file)), id_(id) {}

  using Opener = int (*)(const char* path, int mode, int* id);
  static Group for_writing(const std::filesystem::path& path, Opener opener, int mode);

  std::shared_ptr<Handle> file_;
  int id_;
};

}  // namespace cenote::netcdf
