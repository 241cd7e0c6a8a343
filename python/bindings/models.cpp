#include "workflow/models.h"

#include <mutex>

#include <fmt/format.h>

#include "bindings.h"
#include "compiler/compiled_model.h"
#include "report/criticism_tables.h"
#include "report/explain/notation.h"
#include "report/explain/stages.h"
#include "report/tables.h"
#include "table/rearrange.h"

namespace cenote::python {
namespace {

/// A model that is compiled for a table.
class Compiled {
 public:
  Compiled(const Model& model, const Table& table, const BindOptions& binding,
           const FitOptions& options)
      : bound_(BoundModel::of(model, table, binding, options.constants)),
        code_(bound_.compiled(options)) {}

  Output describe() const {
    const ModelData& data = bound_.data();
    Notes notes = with_notes_of(bound_.table(), describe_blocks(data));
    notes.insert(notes.end(), data.warnings.begin(), data.warnings.end());
    return {model_table(bound_.model(), &data), notes};
  }

  Output fit(const FitOptions& options, const std::filesystem::path& file, Monitor& monitor) const {
    FitResult result = cenote::fit(bound_, watched(options, monitor), file);
    if (result.summary.approximation) {
      result.notes.push_back(result.summary.approximation->note());
    }
    std::ranges::copy(result.summary.warnings(), std::back_inserter(result.notes));
    return {summary_table(result.summary), result.notes};
  }

  std::vector<std::pair<std::string, std::size_t>> coordinates() const {
    std::vector<std::pair<std::string, std::size_t>> parts;
    for (const ir::Expr part : code_->form().position) {
      parts.emplace_back(part->name, size_of(part->axes));
    }
    return parts;
  }

  double log_density_gradient(const ArrayOf<double>& position,
                              const nb::ndarray<double, nb::ndim<1>, nb::c_contig>& gradient) {
    const std::scoped_lock lock(one_at_a_time_);
    if (!density_) {
      density_.emplace(code_, bound_.constants());
    }
    if (position.size() != density_->dimension() || gradient.size() != position.size()) {
      throw UserError(fmt::format("the position has {} coordinates, and the model {}",
                                  position.size(), density_->dimension()));
    }
    return density_->log_density_gradient({position.data(), position.size()},
                                          {gradient.data(), gradient.size()});
  }

 private:
  BoundModel bound_;
  std::shared_ptr<const CompiledModel> code_;

  std::mutex one_at_a_time_;  // a density has scratch memory
  std::optional<ModelDensity> density_;
};

std::pair<Output, Output> simulate(const Model& model, const Table& table,
                                   const BindOptions& binding, const ConstantValues& constants,
                                   const std::map<std::string, double>& given, std::size_t draws,
                                   std::uint64_t seed) {
  const BoundModel bound = BoundModel::of_design(model, table, binding, constants);
  const Simulation simulation = simulate_from_prior(bound, given, {draws, seed});
  const auto design = std::make_shared<Table>(without_columns(bound.table(), simulation.columns));
  return {
      {simulated_table(simulation, *design), with_notes_of(bound.table(), bound.data().warnings),
       design, label_columns(bound.data())},
      {simulated_parameters_table(simulation)}};
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::enum_<Stage>(module, "Stage")
      .value("rewrites", Stage::Rewrites)
      .value("ir", Stage::Ir)
      .value("gradient", Stage::Gradient)
      .value("llvm", Stage::Llvm)
      .value("asm", Stage::Assembly);
  nb::class_<Model>(module, "Model")
      .def_static("named", [](const std::string& name,
                              const Notes& priors) { return open_model(name, priors); })
      .def_static("of",
                  [](const std::string& source, const Notes& priors) {
                    return load_model({"the model", source}, priors);
                  })
      .def_ro("source", &Model::source)
      .def_rw("warnings", &Model::warnings)
      .def("require_table", require_table_as_declared)
      .def("source_form",
           [](const Model& model, const std::string& form) {
             return form == "text" ? in_words(model) : print_source_form(form, model);
           })
      .def(
          "stage",
          [](const Model& model, Stage stage, const Table& table, const BindOptions& binding,
             const FitOptions& options) {
            return print_stage(stage, BoundModel::of(model, table, binding), options);
          },
          WithoutGil())
      .def("simulate", simulate, WithoutGil());
  nb::class_<Compiled>(module, "Compiled")
      .def(nb::init<const Model&, const Table&, const BindOptions&, const FitOptions&>(),
           WithoutGil())
      .def("describe", &Compiled::describe)
      .def("coordinates", &Compiled::coordinates)
      .def("fit", &Compiled::fit, WithoutGil())
      .def("log_density_gradient", &Compiled::log_density_gradient);
  module.def("standard_models", [] { return Output{standard_models_table()}; });
}

}  // namespace cenote::python
