#include <iostream>

#include "cenote/workflow/fit.h"

using cenote::Model;
using cenote::ModelData;
using cenote::Table;

Table use_read();
Model use_models();
Table use_complete_rows(const Table& table, const Model& model);
ModelData use_model_data(const Table& table, const Model& model);
cenote::SampledFit use_fit(const Table& table, const Model& model, const ModelData& data);
void use_summary(const cenote::Posterior& fit);
void use_predict(const cenote::Posterior& fit, const Table& table);
void use_fit_file(const cenote::SpooledPosterior& sampled);

int main() {
  const Model model = use_models();
  const Table table = use_complete_rows(use_read(), model);
  const cenote::SampledFit fit = use_fit(table, model, use_model_data(table, model));
  use_summary(*fit.posterior);
  use_predict(*fit.posterior, table);
  use_fit_file(*fit.posterior);
  std::cout << "all held\n";
}
