#include <algorithm>

#include "bindings.h"
#include "report/files.h"
#include "support/files.h"
#include "support/outputs.h"
#include "support/parallel.h"
#include "support/version.h"

namespace cenote::python {
namespace {

std::vector<std::string> names_of(const Output& output) {
  std::vector<std::string> names(output.table.columns.size());
  std::ranges::transform(output.table.columns, names.begin(), &ResultTable::Column::name);
  return names;
}

std::vector<std::string> input_cells(const Output& output, const std::string& name) {
  const TextColumn& column = output.input->column(name);
  std::vector<std::string> cells(output.table.input_rows.size());
  std::ranges::transform(output.table.input_rows, cells.begin(),
                         [&](std::size_t row) { return column[row]; });
  return cells;
}

bool has_labels(const Output& output, const std::string& name) {
  const Column& column = output.input->at(name);
  return column.is_text || std::ranges::any_of(output.labels, [&](const std::string& each) {
           return output.input->has(each) && &output.input->at(each) == &column;
         });
}

std::vector<std::size_t> input_lines(const Output& output) {
  std::vector<std::size_t> lines = output.table.input_rows;
  for (std::size_t& line : lines) {
    line = output.input->line(line);
  }
  return lines;
}

}  // namespace

std::vector<std::string> label_columns(const ModelData& data) {
  std::vector<std::string> columns;
  columns.reserve(data.factors.size() + data.text_columns.size());
  for (const auto& [name, factor] : data.factors) {
    columns.push_back(factor.column);
  }
  for (const auto& [column, labels] : data.text_columns) {
    columns.push_back(column);
  }
  return columns;
}

std::function<void(const Progress&)> Monitor::hook() {
  return [this](const Progress& progress) {
    if (is_cancelled) {
      throw Interrupted();
    }
    done = progress.done;
    planned = progress.planned;
  };
}

void bind_results(nb::module_& module) {
  nb::class_<Output>(module, "Output")
      .def_prop_ro("names", names_of)
      .def_prop_ro("rows", [](const Output& output) { return output.table.rows; })
      .def_prop_ro("is_whole",
                   [](const Output& output) {
                     std::vector<bool> flags(output.table.columns.size());
                     for (std::size_t j = 0; j < flags.size(); ++j) {
                       flags[j] =
                           output.table.columns[j].style == ResultTable::Column::Style::Whole;
                     }
                     return flags;
                   })
      .def_ro("notes", &Output::notes)
      .def_prop_ro(
          "input_names",
          [](const Output& output) { return output.input ? output.input->names() : Notes(); })
      .def_prop_ro("input_lines", input_lines)
      .def("input_cells", input_cells)
      .def("has_labels", has_labels);
  nb::class_<Monitor>(module, "Monitor")
      .def(nb::init<>())
      .def_prop_ro("progress",
                   [](const Monitor& it) { return std::pair(it.done.load(), it.planned.load()); })
      .def("watch",
           [](Monitor& it, const nb::callable& work) {
             const InterruptibleScope scope(&it.is_cancelled);
             return work(nb::find(it));
           })
      .def("cancel", [](Monitor& it) { it.is_cancelled = true; });
}

void bind_outputs(nb::module_& module) {
  using Path = std::filesystem::path;
  module.def("save_spectrum", [](const Path& path, const std::string& text) {
    write_text({"save", path, outputs::spectrum}, text);
  });
  module.def(
      "save_fit",
      [](const Path& source, const Path& target) {
        require_harmless_output("save", target, outputs::fit);
        copy_whole(source, target);
      },
      WithoutGil());
}

}  // namespace cenote::python

// NOLINTNEXTLINE(performance-unnecessary-value-param, readability-identifier-naming): the library's
// macro
NB_MODULE(_core, module) {
  using namespace cenote;
  python::word_options_as_keywords();
  module.attr("version") = version;
  const nanobind::exception<UserError> error(module, "Error", PyExc_ValueError);
  python::bind_options(module);
  python::bind_tables(module);
  python::bind_results(module);
  python::bind_outputs(module);
  python::bind_models(module);
  python::bind_formulas(module);
  python::bind_fits(module);
  python::bind_fourier(module);
  python::bind_regressions(module);
  python::bind_spaces(module);
  python::bind_studies(module);
}
