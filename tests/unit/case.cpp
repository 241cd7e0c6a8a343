#include "case.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/layout.h"
#include "compiler/lower.h"
#include "compiler/passes/sequences/sequences.h"
#include "table/csv.h"
#include "workflow/models.h"

namespace cenote::test {

namespace {

/// A process has a density of its own values only where they are stored.
Dataset as_written(const Model& model, const ModelData& data) {
  Dataset dataset = to_dataset(model, data);
  dataset.has_stored_draws = model.has_process();
  return dataset;
}

}  // namespace

Rewrites all_rewrites() {
  const std::vector<std::string> names = passes::rewrite_names();
  return {names.begin(), names.end()};
}

Case::Case(const std::string& source, const std::string& csv, const Rewrites& disabled,
           const codegen::JitOptions& jit)
    : model(load_model({"test.pool", source})),
      data(bind_table(model, csv.empty() ? Table() : parse_csv(csv, "test.csv"))),
      constants(constants_of(model)),
      written(passes::split_joint_priors(
          passes::solve_recurrences(lower(model, as_written(model, data))))),
      compiled(std::make_shared<const CompiledModel>(
          passes::run_pipeline(lower(model, to_dataset(model, data)), disabled), jit)),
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
    for (const std::int32_t element :
         elements_read(quantity.order, {}, ir::as_set(quantity.order))) {
      values[quantity.name].push_back(next[element]);
    }
    next += size_of(quantity.order);
  }
  for (const ir::Random& prior : written.priors) {
    if (!values.contains(prior.name)) {
      values[prior.name] = variates_of(prior, values, position);
    }
  }
  return values;
}

/// Those of a correlated effect, whose last subscript must be the label; or partial correlations.
Values Case::variates_of(const ir::Random& prior, const ValuesByName& saved,
                         const Values& position) {
  Values variates(size_of(prior.axes));
  if (prior.part_of) {
    const Values& whole = saved.at(prior.variable());
    for (std::size_t i = 0; i < variates.size(); ++i) {
      variates[i] = whole[i * whole.size() / variates.size() + prior.part_of->position];
    }
  } else if (samples(prior.name)) {
    std::ranges::transform(leaves(position).at(prior.name), variates.begin(),
                           [](double free) { return 1 / (1 + std::exp(-free)); });
  }
  return variates;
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
  for (const ir::StandIn& stand_in : compiled->form().program.stand_ins) {
    for (const ir::Expr array : {stand_in.response, stand_in.sd}) {
      values[array->name].assign(density.values_of(array).begin(), density.values_of(array).end());
    }
  }
  for (const auto& [name, value] : constants) {
    values[name] = {value};
  }
  return values;
}

bool Case::fired(const std::string& rewrite) const {
  return compiled->form().program.has_fired(rewrite);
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
