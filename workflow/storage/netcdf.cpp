#include "workflow/storage/netcdf.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <utility>

#include <dlfcn.h>
#include <fmt/format.h>
#include <netcdf.h>

#include "support/error.h"
#include "support/text.h"

namespace cenote::netcdf {
namespace {

std::mutex library_lock;

// HDF5 prints even the failures that netCDF expects, and netCDF quiets only the first thread to
// call it. The function is looked up so that it is of whichever HDF5 netCDF was linked with.
void quiet_hdf5_on_this_thread() {
  thread_local bool is_quiet = false;
  if (std::exchange(is_quiet, true)) {
    return;
  }
  using SetPrinter = int (*)(std::int64_t stack, void* printer, void* context);
  if (void* const set_printer = dlsym(RTLD_DEFAULT, "H5Eset_auto2")) {
    reinterpret_cast<SetPrinter>(set_printer)(0, nullptr, nullptr);
  }
}

/// A fit is never changed once it has its name, so it needs no lock, and NFS may have none to give.
/// netCDF has no other way to tell HDF5 so.
void turn_off_file_locks() {
  static std::once_flag once;
  std::call_once(once, [] { setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0); });
}

template <typename Function, typename... Arguments>
int locked(Function function, Arguments... arguments) {
  const std::scoped_lock lock(library_lock);
  turn_off_file_locks();
  quiet_hdf5_on_this_thread();
  return function(arguments...);
}

std::size_t product(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies<>());
}

nc_type stored_as(Type type) {
  switch (type) {
    case Type::Double:
      return NC_DOUBLE;
    case Type::Integer:
      return NC_INT64;
    case Type::Short:
      return NC_SHORT;
    case Type::Boolean:
      return NC_BYTE;
    case Type::Text:
      return NC_STRING;
  }
  throw InternalError("unknown type");
}

}  // namespace

struct Handle {
  Handle(std::string failure_prefix, bool writes)
      : failure(std::move(failure_prefix)), is_written(writes) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (id >= 0 && !has_damaged_attributes) {
      locked(nc_close, id);
    }
  }

  template <typename Function, typename... Arguments>
  void call(Function function, Arguments... arguments) {
    check(locked(function, arguments...));
  }

  /// As `call`, for a question whose answer may be `absent`.
  template <typename Function, typename... Arguments>
  bool finds(int absent, Function function, Arguments... arguments) {
    const int status = locked(function, arguments...);
    if (status != absent) {
      check(status);
    }
    return status != absent;
  }

  void check(int status) {
    if (status == NC_EATTMETA) {
      has_damaged_attributes = true;
    }
    if (status == NC_NOERR) {
      return;
    }
    const std::string message = fmt::format("{} ({})", failure, nc_strerror(status));
    if (is_written) {
      throw WriteError(message);
    }
    throw UserError(message);
  }

  std::string failure;
  bool is_written;
  int id = -1;
  /// netCDF crashes in closing such a file, so it is left open.
  std::atomic<bool> has_damaged_attributes = false;
};

Extents Variable::extents() const {
  int rank = 0;
  file_->call(nc_inq_varndims, group_, id_, &rank);
  std::vector<int> dimensions(rank);
  file_->call(nc_inq_vardimid, group_, id_, dimensions.data());
  Extents extents(rank);
  for (int i = 0; i < rank; ++i) {
    file_->call(nc_inq_dimlen, group_, dimensions[i], &extents[i]);
  }
  return extents;
}

void Variable::write(const Extents& start, const Extents& count,
                     std::span<const double> values) const {
  ensure(values.size() == product(count), "the values fill the box");
  if (!values.empty()) {
    file_->call(nc_put_vara_double, group_, id_, start.data(), count.data(), values.data());
  }
}

void Variable::write(std::span<const double> values) const {
  const Extents count = extents();
  write(Extents(count.size()), count, values);
}

void Variable::write(const std::vector<std::string>& labels) const {
  std::vector<const char*> pointers;
  pointers.reserve(labels.size());
  for (const std::string& label : labels) {
    pointers.push_back(label.c_str());
  }
  if (!labels.empty()) {
    file_->call(nc_put_var_string, group_, id_, pointers.data());
  }
}

std::vector<double> Variable::read(const Extents& start, const Extents& count) const {
  std::vector<double> values(product(count));
  if (!values.empty()) {
    file_->call(nc_get_vara_double, group_, id_, start.data(), count.data(), values.data());
  }
  return values;
}

std::vector<double> Variable::read() const {
  const Extents count = extents();
  return read(Extents(count.size()), count);
}

// Paths are made absolute, since netCDF would take one that looks like a URL for one.

Group Group::for_writing(const std::filesystem::path& path, Opener opener, int mode) {
  const auto file = std::make_shared<Handle>(
      fmt::format("the fit in {}; is the disk full?", quote(path.parent_path().string())), true);
  file->call(opener, std::filesystem::absolute(path).c_str(), mode, &file->id);
  file->call(nc_set_fill, file->id, NC_NOFILL, nullptr);
  return {file, file->id};
}

Group Group::create(const std::filesystem::path& path) {
  return for_writing(path, nc_create, NC_NETCDF4 | NC_NOCLOBBER);
}

Group Group::extend(const std::filesystem::path& path) {
  return for_writing(path, nc_open, NC_WRITE);
}

Group Group::open(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::canonical(path, error);
  if (error) {
    throw UserError(fmt::format("cannot read {}: {}", quote(path.string()), error.message()));
  }
  const auto file =
      std::make_shared<Handle>(quote(path.string()) + " is not a fit, or is damaged", false);
  file->call(nc_open, whole.c_str(), NC_NOWRITE, &file->id);
  return {file, file->id};
}

void Group::close() const { file_->call(nc_close, std::exchange(file_->id, -1)); }

bool Group::has_group(const std::string& name) const {
  return locked(nc_inq_grp_ncid, id_, name.c_str(), nullptr) == NC_NOERR;
}

Group Group::add_group(const std::string& name) const {
  int id = 0;
  file_->call(nc_def_grp, id_, name.c_str(), &id);
  return {file_, id};
}

Group Group::group(const std::string& name) const {
  int id = 0;
  file_->call(nc_inq_ncid, id_, name.c_str(), &id);
  return {file_, id};
}

bool Group::has_dimension(const std::string& name) const {
  int id = 0;
  return locked(nc_inq_dimid, id_, name.c_str(), &id) == NC_NOERR;
}

void Group::add_dimension(const std::string& name, std::size_t extent) const {
  int id = 0;
  file_->call(nc_def_dim, id_, name.c_str(), extent, &id);
}

Variable Group::add_variable(const std::string& name, Type type,
                             const std::vector<std::string>& dimensions) const {
  std::vector<int> ids(dimensions.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    file_->call(nc_inq_dimid, id_, dimensions[i].c_str(), &ids[i]);
  }
  int id = 0;
  file_->call(nc_def_var, id_, name.c_str(), stored_as(type), static_cast<int>(ids.size()),
              ids.data(), &id);
  if (type == Type::Boolean) {
    constexpr std::string_view as_xarray_marks_it = "bool";
    file_->call(nc_put_att_text, id_, id, "dtype", as_xarray_marks_it.size(),
                as_xarray_marks_it.data());
  }
  return {file_, id_, id};
}

Variable Group::variable(const std::string& name) const {
  int id = 0;
  file_->call(nc_inq_varid, id_, name.c_str(), &id);
  for (const char* packing : {"scale_factor", "add_offset"}) {
    if (file_->finds(NC_ENOTATT, nc_inq_attid, id_, id, packing, nullptr)) {
      throw UserError(fmt::format("{} ({} was saved again with a {}; save it without)",
                                  file_->failure, quote(name), packing));
    }
  }
  return {file_, id_, id};
}

std::vector<std::string> Group::labels(const std::string& dimension) const {
  int id = 0;
  nc_type type = NC_NAT;
  if (file_->finds(NC_ENOTVAR, nc_inq_varid, id_, dimension.c_str(), &id)) {
    file_->call(nc_inq_vartype, id_, id, &type);
  }
  std::vector<std::string> labels;
  if (type == NC_INT64) {
    for (const double number : Variable(file_, id_, id).read()) {
      labels.push_back(fmt::format("{:.0f}", number));
    }
  } else if (type == NC_STRING) {
    std::vector<char*> pointers(product(Variable(file_, id_, id).extents()));
    file_->call(nc_get_var_string, id_, id, pointers.data());
    for (const char* pointer : pointers) {
      labels.emplace_back(pointer != nullptr ? pointer : "");
    }
    locked(nc_free_string, pointers.size(), pointers.data());
  }
  return labels;
}

void Group::set_attribute(const std::string& name, const std::string& text) const {
  const char* pointer = text.c_str();
  file_->call(nc_put_att_string, id_, NC_GLOBAL, name.c_str(), std::size_t{1}, &pointer);
}

std::optional<std::string> Group::attribute(const std::string& name) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  if (!file_->finds(NC_ENOTATT, nc_inq_att, id_, NC_GLOBAL, name.c_str(), &type, &length)) {
    return std::nullopt;
  }
  if (type == NC_CHAR) {  // as other tools write it when they save a fit again
    std::string text(length, '\0');
    file_->call(nc_get_att_text, id_, NC_GLOBAL, name.c_str(), text.data());
    return text;
  }
  if (type != NC_STRING || length != 1) {
    return std::nullopt;
  }
  char* pointer = nullptr;
  file_->call(nc_get_att_string, id_, NC_GLOBAL, name.c_str(), &pointer);
  std::string text = pointer != nullptr ? pointer : "";
  locked(nc_free_string, length, &pointer);
  return text;
}

}  // namespace cenote::netcdf
