#include "case.h"

#include <algorithm>

#include "compiler/lower.h"
#include "table/csv.h"
#include "workflow/models.h"

namespace cenote::test {

Rewrites all_rewrites() {
  const std::vector<std::string> names = passes::rewrite_names();
  return {names.begin(), names.end()};
}

Case::Case(const std::string& source, const std::string& csv, const Rewrites& disabled,
           const codegen::JitOptions& jit)
    : model(load_model({"test.pool", source})),
      data(bind_table(model, csv.empty() ? Table() : parse_csv(csv, "test.csv"))),
      constants(constants_of(model)),
      written(passes::split_joint_priors(lower(model, to_dataset(model, data)))),
      compiled(std::make_shared<const CompiledModel>(passes::run_pipeline(written, disabled), jit)),
      density(compiled, constants) {}

double Case::log_density(const Values& position) {
  Values ignored(position.size());
  return density.log_density_gradient(position, ignored);
}

Values Case::gradient(const Values& position) {
  Values result(position.size());
  density.log_density_gradient(position, result);
  return result;
}

ValuesByName Case::recover(const Values& position, Rng& rng) {
  std::size_t size = 0;
  for (const ir::Quantity& quantity : written.saved) {
    size += size_of(quantity.order);
  }
  Values all(size);
  density.recover(position, rng, all);
  ValuesByName values;
  const double* next = all.data();
  for (const ir::Quantity& quantity : written.saved) {
    values[quantity.name].assign(next, next + size_of(quantity.order));
    next += size_of(quantity.order);
  }
  return values;
}

double Case::written_log_density(ValuesByName parameters) const {
  for (const auto& [name, value] : constants) {
    parameters[name] = {value};
  }
  return Interpreter(std::move(parameters)).log_density(written);
}

ValuesByName Case::leaves(const Values& position) {
  ValuesByName values;
  const double* next = position.data();
  for (const ir::Expr part : compiled->form().position) {
    values[part->name].assign(next, next + size_of(part->axes));
    next += size_of(part->axes);
  }
  const std::vector<ir::Centring>& centrings = compiled->form().program.centrings;
  for (std::size_t i = 0; i < centrings.size(); ++i) {
    values[centrings[i].weight->name].assign(density.centring_weights(i).begin(),
                                             density.centring_weights(i).end());
  }
  for (const auto& [name, value] : constants) {
    values[name] = {value};
  }
  return values;
}

bool Case::fired(const std::string& rewrite) const {
  return std::ranges::any_of(compiled->form().program.notes, [&](const ir::RewriteNote& note) {
    return note.fired && note.rewrite == rewrite;
  });
}

bool Case::samples(const std::string& name) const {
  return std::ranges::any_of(compiled->form().position,
                             [&](ir::Expr part) { return part->name == name; });
}

Values random_values(std::size_t count, Rng& rng, double scale) {
  Values values(count);
  for (double& value : values) {
    value = scale * (2 * rng.uniform() - 1);
  }
  return values;
}

}  // namespace cenote::test
