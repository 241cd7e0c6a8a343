#include "cenote/workflow/model_data.h"

#include <cassert>

cenote::ModelData use_model_data(const cenote::Table& table, const cenote::Model& model) {
  cenote::ModelData data =
      cenote::bind_table(model, table, {.columns = {{"y", "y"}}, .ignored = {}});
  assert(data.rows == 4 && data.source_of("x") == "x" && data.centres.empty());
  assert(data.dropped.empty() && data.text_columns.empty());
  assert(data.factors.at("g").column == "g" && data.columns.at("y")[0].values[0] == 1.1);
  cenote::combine_levels(data, model.at("cell"));
  assert(data.factors.at("cell").levels.labels[0] == "a:3");
  assert(cenote::levels_along(model, data, "row", "g") == cenote::Indices({0, 0, 1, 1}));
  assert(cenote::transformed_values(model, data, model.at("x"))[1] == 1);
  assert(cenote::to_dataset(model, data).rows == 4);
  assert(cenote::shape_of(model, data, model.at("level")).element_name(1) == "level[b]");
  return data;
}
