#include "report/regressions.h"

#include "bindings.h"
#include "report/plots/figures.h"
#include "support/outputs.h"

namespace cenote::python {
namespace {

/// A result in each form that Python hands out.
struct SuiteReport {
  Output output;
  std::string text;
  std::string markdown;
  bool has_failed = false;
};

template <typename Result>
SuiteReport report_of(const Result& result, ResultTable table, Notes notes) {
  return {{std::move(table), std::move(notes)},
          describe(result, TextFormat::Plain),
          describe(result, TextFormat::Markdown)};
}

SuiteReport gate_report(const Table& before, const Table& after, SuiteOptions suite,
                        bool is_same_machine, double probability, bool is_exact, Monitor& monitor) {
  suite.fit = watched(suite.fit, monitor);
  const Gate result = gate(before, after, {suite, is_same_machine, probability, is_exact});
  SuiteReport report = report_of(result, gate_table(result),
                                 with_notes_of(before, with_notes_of(after, result.notes)));
  report.has_failed = result.has_failed();
  return report;
}

SuiteReport changes_report(const Table& history, SuiteOptions suite, const std::string& order,
                           const std::string& runner, const std::string& date, double rate,
                           const std::string& plot, Monitor& monitor) {
  std::optional<TextFile> file;
  if (!plot.empty()) {
    require_harmless_output("plot", plot, outputs::plot);
    file.emplace(plot);
  }
  suite.fit = watched(suite.fit, monitor);
  const Changes result = changes(history, {suite, order, runner, date, rate});
  if (file) {
    file->write(plots::step_plot(result).svg);
    file->commit();
  }
  return report_of(result, steps_table(result), with_notes_of(history, result.notes));
}

}  // namespace

void bind_regressions(nb::module_& module) {
  nb::class_<SuiteOptions>(module, "SuiteOptions")
      .def("__init__",
           [](SuiteOptions* it, const BindOptions& binding, const std::string& threshold,
              const Notes& priors, const FitOptions& fit) {
             new (it) SuiteOptions{binding.columns, read_least_change(threshold), priors, fit};
           })
      .def_static("default_fit", SuiteOptions::default_fit);
  nb::class_<SuiteReport>(module, "SuiteReport")
      .def_ro("output", &SuiteReport::output)
      .def_ro("text", &SuiteReport::text)
      .def_ro("markdown", &SuiteReport::markdown)
      .def_ro("has_failed", &SuiteReport::has_failed);
  module.def("gate", gate_report, WithoutGil());
  module.def("changes", changes_report, WithoutGil());
}

}  // namespace cenote::python
