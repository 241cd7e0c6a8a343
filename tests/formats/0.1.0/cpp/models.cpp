#include "cenote/workflow/models.h"

#include <cassert>

cenote::Model use_models() {
  assert(cenote::standard_models().size() >= 8);
  const cenote::SourceFile standard = cenote::find_model("partial_pooling");
  assert(standard.name == "partial_pooling" && cenote::load_model(standard).is_factor("setting"));
  try {
    cenote::find_model("no_such_model");
    assert(false);
  } catch (const cenote::UserError& error) {
    assert(std::string(error.what()).find("no_such_model") != std::string::npos);
  }

  cenote::Model model = cenote::load_model({"lines", R"(
factor g
factor age
factor cell = g:age
data x
data y
const noise = 1
level[g] ~ normal(0, 1)
slope ~ normal(0, 100)
y ~ normal(level[g] + slope * x, noise))"},
                                           {"level ~ normal(0, 100)"});
  assert(cenote::constants_of(model).at("noise") == 1);
  assert(cenote::constants_of(model, {{"noise", 2}}).at("noise") == 2);
  assert(model.reads_table() && model.find("slope") != nullptr && !model.source.empty());
  return model;
}
