#include "bindings.h"
#include "workflow/formula.h"

namespace cenote::python {

void bind_formulas(nb::module_& module) {
  using Purpose = ModelFormula::Purpose;
  nb::class_<ModelFormula>(module, "Formula")
      .def(nb::init<std::string, std::string>())
      .def_static("is_formula", is_formula_not_pool)
      .def("validate", &ModelFormula::validate)
      .def(
          "to_model",
          [](const ModelFormula& formula, const Table& table, const BindOptions& binding,
             const Notes& priors, bool is_to_simulate) {
            return formula.to_model(table, binding, priors,
                                    is_to_simulate ? Purpose::Simulate : Purpose::Fit);
          },
          WithoutGil());
}

}  // namespace cenote::python
