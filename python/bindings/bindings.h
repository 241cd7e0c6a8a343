#pragma once

#include <atomic>
#include <memory>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "report/result_table.h"
#include "support/options.h"
#include "workflow/fit.h"

/// The library as `cenote._core`. The package around it adds frames and progress.
namespace cenote::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using TablePointer = std::shared_ptr<Table>;
using Notes = std::vector<std::string>;
template <typename Cell>
using ArrayOf = nb::ndarray<const Cell, nb::ndim<1>, nb::c_contig>;

/// A result, with the table whose rows it refers to, if any.
struct Output {
  ResultTable table;
  Notes notes;
  TablePointer input;
  std::vector<std::string> labels;  // the columns of `input` that the model takes as labels
};

/// The columns of its factors, and those of text in its blocks.
std::vector<std::string> label_columns(const ModelData& data);

/// What reading the table had to assume comes first.
inline Notes with_notes_of(const Table& table, Notes notes) {
  notes.insert(notes.begin(), table.notes.begin(), table.notes.end());
  return notes;
}

/// Python's main thread reads it while the work runs on another, and can stop that work.
struct Monitor {
  std::function<void(const Progress&)> hook();
  /// Throws Interrupted once it is cancelled.
  std::function<void()> tick() {
    return [this] { hook()({done, planned}); };
  }

  std::atomic<std::size_t> done = 0;
  std::atomic<std::size_t> planned = 0;
  std::atomic<bool> is_cancelled = false;
};

inline FitOptions watched(FitOptions options, Monitor& monitor) {
  options.on_progress = monitor.hook();
  return options;
}

/// From now on the library names an option as its keyword argument.
void word_options_as_keywords();
std::string_view keyword_of(const UserOption& option);

void bind_options(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_results(nb::module_& module);
void bind_models(nb::module_& module);
void bind_formulas(nb::module_& module);
void bind_fits(nb::module_& module);
void bind_fourier(nb::module_& module);
void bind_regressions(nb::module_& module);
void bind_spaces(nb::module_& module);
void bind_studies(nb::module_& module);

}  // namespace cenote::python
