#include "workflow/models.h"

#include <mutex>

#include <fmt/format.h>

#include "analysis/evaluation/evaluate.h"
#include "bindings.h"
#include "report/criticism_tables.h"
#include "report/explain/notation.h"
#include "report/explain/plates.h"
#include "report/explain/stages.h"
#include "report/tables.h"
#include "table/rearrange.h"
#include "workflow/complete_rows.h"

namespace cenote::python {
namespace {

/// A model that is compiled for a table.
class Compiled {
 public:
  Compiled(Model model, const Table& table, const BindOptions& binding, const FitOptions& options)
      : model_(std::move(model)),
        table_(complete_rows(table, model_, binding)),
        data_(bind_table(model_, table_, binding)),
        code_(compile(model_, data_, options)),
        constants_(constants_of(model_, options.constants)) {}

  Output describe() const {
    Notes notes = with_notes_of(table_, describe_blocks(data_));
    notes.insert(notes.end(), data_.warnings.begin(), data_.warnings.end());
    return {model_table(model_, &data_), notes};
  }

  Output fit(const FitOptions& options, const std::filesystem::path& file, Monitor& monitor) const {
    FitResult result = cenote::fit(code_, model_, data_, table_, watched(options, monitor), file);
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
      density_.emplace(code_, constants_);
    }
    if (position.size() != density_->dimension() || gradient.size() != position.size()) {
      throw UserError(fmt::format("the position has {} coordinates, and the model {}",
                                  position.size(), density_->dimension()));
    }
    return density_->log_density_gradient({position.data(), position.size()},
                                          {gradient.data(), gradient.size()});
  }

 private:
  Model model_;
  Table table_;
  ModelData data_;
  std::shared_ptr<const CompiledModel> code_;
  ConstantValues constants_;
  std::mutex one_at_a_time_;  // a density has scratch memory
  std::optional<ModelDensity> density_;
};

std::pair<Output, Output> simulate(const Model& model, const Table& design_with_gaps,
                                   const BindOptions& binding, const ConstantValues& constants,
                                   const std::map<std::string, double>& given, std::size_t draws,
                                   std::uint64_t seed) {
  const Table table = complete_design(design_with_gaps, model, binding);
  const FitRecord record{model, bind_design(model, table, binding), constants_of(model, constants)};
  const Simulation simulation =
      simulate_from_prior(record, table, given_values(record, given), {draws, seed});
  const auto design = std::make_shared<Table>(without_columns(table, simulation.columns));
  return {{simulated_table(simulation, *design), with_notes_of(table, record.data.warnings), design,
           label_columns(record.data)},
          {simulated_parameters_table(simulation)}};
}

void bind_options(nb::module_& module) {
  nb::class_<BindOptions>(module, "BindOptions")
      .def(nb::init<std::map<std::string, std::string>, Notes>());
  nb::class_<SamplerSettings>(module, "SamplerSettings")
      .def_rw("warmup", &SamplerSettings::warmup)
      .def_rw("target_accept", &SamplerSettings::target_acceptance)
      .def_rw("max_depth", &SamplerSettings::max_depth);
  nb::class_<FitOptions>(module, "FitOptions")
      .def(nb::init<>())
      .def_static("of_evaluation", [] { return EvaluateOptions().fit; })
      .def_static("of_calibration", [] { return CalibrateOptions().fit; })
      .def_static("of_sweep", PriorSweeper::defaults)
      .def_rw("checkpoint_every", &FitOptions::checkpoint_interval)
      .def_rw("resume", &FitOptions::resumes)
      .def_rw("chains", &FitOptions::chains)
      .def_rw("draws", &FitOptions::draws)
      .def_rw("sampler", &FitOptions::sampler)
      .def_rw("threads", &FitOptions::threads)
      .def_rw("seed", &FitOptions::seed)
      .def_rw("constants", &FitOptions::constants)
      .def_rw("no_rewrite", &FitOptions::disabled_rewrites)
      .def_rw("keep", &FitOptions::keep)
      .def_rw("prior_only", &FitOptions::is_prior_only)
      .def_rw("log_likelihood", &FitOptions::stores_log_likelihood);
  module.def("rewrite_names", passes::rewrite_names);
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_options(module);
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
      .def_ro("warnings", &Model::warnings)
      .def_prop_ro("reads_table", &Model::reads_table)
      .def("has",
           [](const Model& model, const std::string& name) { return model.find(name) != nullptr; })
      .def("text", in_words)
      .def("latex", as_latex)
      .def("ast", as_tree)
      .def("dot", plates_as_dot)
      .def("svg", plates_as_svg)
      .def(
          "stage",
          [](const Model& model, Stage stage, const Table& table, const BindOptions& binding,
             const FitOptions& options) {
            return print_stage(stage, model,
                               bind_table(model, complete_rows(table, model, binding), binding),
                               options);
          },
          WithoutGil())
      .def("simulate", simulate, WithoutGil());
  nb::class_<Compiled>(module, "Compiled")
      .def(nb::init<Model, const Table&, const BindOptions&, const FitOptions&>(), WithoutGil())
      .def("describe", &Compiled::describe)
      .def("coordinates", &Compiled::coordinates)
      .def("fit", &Compiled::fit, WithoutGil())
      .def("log_density_gradient", &Compiled::log_density_gradient);
  module.def("standard_models", [] { return Output{standard_models_table()}; });
}

}  // namespace cenote::python
