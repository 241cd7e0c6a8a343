#include "analysis/fourier/fourier.h"

#include "analysis/fourier/model_file.h"
#include "analysis/fourier/program.h"
#include "bindings.h"
#include "report/fourier_tables.h"
#include "support/parallel.h"
#include "table/missing.h"

namespace cenote::python {
namespace {

using Bounds = std::optional<std::string>;

std::optional<fourier::Range> range_from(const Bounds& bounds) {
  return bounds ? std::optional(fourier::read_range(*bounds)) : std::nullopt;
}

/// The model's file, and the notes on it.
using Learnt = std::pair<std::string, Notes>;

Learnt learn_from(const fourier::System& system, fourier::Options options, Monitor& monitor,
                  Notes& notes) {
  options.learning.threads = available_threads();
  options.learning.tick = monitor.tick();
  options.announce = [&](std::size_t ahead) { monitor.planned = monitor.done + ahead; };
  const fourier::Result result = learn(system, options);
  std::ranges::copy(describe(result), std::back_inserter(notes));
  std::ranges::copy(result.notes, std::back_inserter(notes));
  return {to_json(result), notes};
}

Learnt learn_table(const Table& table, const fourier::TableColumns& columns, const Bounds& bounds,
                   const fourier::Options& options, Monitor& monitor) {
  Notes notes;
  return learn_from(system_of_table(table, columns, range_from(bounds)), options, monitor, notes);
}

Learnt learn_program(fourier::ProgramOptions program, const Table* valid, const Bounds& bounds,
                     const fourier::Options& options, Monitor& monitor) {
  Notes notes;
  program.tick = monitor.tick();
  program.on_measured = [&](const std::string& warning) {
    if (warning.empty()) {
      monitor.planned = std::max(monitor.planned.load(), ++monitor.done);
    } else {
      notes.push_back(warning);
    }
  };
  return learn_from(system_of_program(program, valid, range_from(bounds)), options.for_a_program(),
                    monitor, notes);
}

Output spectral_predictions(const fourier::Predictor& predictor, const Table& table) {
  const auto rows =
      std::make_shared<Table>(without_missing(table, {.of_blocks = predictor.options}));
  Notes notes = rows->notes;
  return {prediction_table(*rows, predictor.target, predictor.predict(*rows, notes)), notes, rows};
}

}  // namespace

void bind_fourier(nb::module_& module) {
  nb::class_<fourier::TableColumns>(module, "TableColumns")
      .def(nb::init<std::string, Notes, Notes, bool>());
  nb::class_<fourier::ProgramOptions>(module, "ProgramOptions")
      .def(nb::init<std::string, Notes, bool, double, std::size_t, std::filesystem::path, bool>());
  nb::class_<fourier::Options>(module, "FourierOptions")
      .def(nb::init<>())
      .def("set_method",
           [](fourier::Options& it, const std::string& name) {
             it.method = option::method.read<fourier::Method>(name);
           })
      .def("set_seed", [](fourier::Options& it, std::uint64_t seed) { it.learning.seed = seed; })
      .def_rw("error", &fourier::Options::error)
      .def_rw("confidence", &fourier::Options::confidence)
      .def_rw("growth", &fourier::Options::growth)
      .def_rw("budget", &fourier::Options::budget);
  nb::class_<fourier::Predictor>(module, "Predictor")
      .def_static("read", fourier::read_model)
      .def("terms",
           [](const fourier::Predictor& predictor) { return Output{terms_table(predictor)}; })
      .def("predict", spectral_predictions, WithoutGil())
      .def("pool", [](const fourier::Predictor& predictor) {
        fourier::require_quotable(predictor.options);
        return to_pool(predictor);
      });
  module.def("learn_table", learn_table, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg(), WithoutGil());
  module.def("learn_program", learn_program, nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg(), nb::arg(), WithoutGil());
}

}  // namespace cenote::python
