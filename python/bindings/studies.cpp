#include "bindings.h"
#include "cenote/report/analysis_tables.h"
#include "cenote/report/criticism_tables.h"

/// What takes many fits.
namespace cenote::python {
namespace {

Learner learner_of(const std::string& name, const Model* model, const BindOptions& binding,
                   const ConstantValues& constants) {
  Learner learner = model != nullptr ? Learner::of(name, *model) : Learner::named(name);
  learner.binding = binding;
  learner.constants = constants;
  return learner;
}

Output evaluate(const std::vector<Learner>& learners, const Table& table, const Table* test,
                const Vector& alphas, std::size_t repetitions, const std::filesystem::path& scores,
                const FitOptions& options, Monitor& monitor) {
  const Evaluation result =
      Experiment(learners, table,
                 {alphas, repetitions, test, 0, 1, scores, watched(options, monitor)})
          .run();
  return {evaluation_table(result), result.notes};
}

Output sweep(const std::vector<Learner>& learners, const Table& table,
             const std::map<std::string, Vector>& values, const FitOptions& options,
             Monitor& monitor) {
  std::vector<SweptModel> models;
  models.reserve(learners.size());
  for (const Learner& it : learners) {
    models.push_back({it.name, it.model, bind_table(it.model, table, it.binding), it.constants});
  }
  const Sweep result = sweep_priors(models, values, table, watched(options, monitor));
  return {sweep_table(result), result.notes};
}

}  // namespace

void bind_studies(nb::module_& module) {
  nb::class_<Learner>(module, "Learner")
      .def_static("of", learner_of, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("evaluate", evaluate, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), WithoutGil());
  module.def("sweep", sweep, WithoutGil());
}

}  // namespace cenote::python
