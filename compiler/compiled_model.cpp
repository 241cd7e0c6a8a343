#include "compiler/compiled_model.h"

#include <algorithm>

#include "compiler/ir/build.h"

namespace cenote {

CompiledModel::CompiledModel(passes::Lowered lowered, const codegen::JitOptions& options)
    : form_(std::move(lowered)) {
  ir::Exprs arguments = form_.position;
  ir::Exprs density = form_.gradient;
  density.push_back(form_.log_density);
  ir::Exprs of_centrings;
  for (const ir::Centring& centring : form_.program.centrings) {
    const auto sampled =
        std::ranges::find(form_.position, centring.name, [](ir::Expr part) { return part->name; });
    const auto array = [&](ir::Expr value) {
      return of_centrings.emplace_back(broadcast(value, centring.weight->axes));
    };
    centrings_.push_back(
        {centring.weight, *sampled, form_.gradient[sampled - form_.position.begin()],
         array(centring.location), array(centring.log_scale), array(centring.standardised)});
    arguments.push_back(centring.weight);
  }
  for (const ir::Quantity& quantity : form_.program.saved) {
    recovered_.push_back(laid_out(quantity.value, quantity.order));
  }
  const std::vector<codegen::Function> functions{
      {.name = "density", .results = density, .is_hot = true},
      {"recover", recovered_},
      {"centring", of_centrings}};
  executable_ =
      std::make_shared<const Executable>(form_.program.graph, functions, arguments, options);
}

ModelDensity::ModelDensity(std::shared_ptr<const CompiledModel> model,
                           const ConstantValues& constants)
    : model_(std::move(model)),
      machine_(model_->executable_, constants),
      density_(machine_.find("density")),
      recover_(machine_.find("recover")),
      log_density_(machine_.slot_of(model_->form_.log_density)) {
  const passes::Lowered& form = model_->form_;
  for (std::size_t i = 0; i < form.position.size(); ++i) {
    position_.push_back(machine_.slot_of(form.position[i]));
    gradient_.push_back(machine_.slot_of(form.gradient[i]));
    dimension_ += position_.back().size;
  }
  for (std::size_t i = 0; i < model_->centrings_.size(); ++i) {
    std::ranges::copy(form.program.centrings[i].initial_weights, centring_weights(i).begin());
    learners_.emplace_back(model_->centrings_[i]);
  }
}

void ModelDensity::load(std::span<const double> position) {
  const double* next = position.data();
  for (const Machine::Slot& part : position_) {
    std::copy_n(next, part.size, machine_[part].data());
    next += part.size;
  }
}

double ModelDensity::log_density_gradient(std::span<const double> position,
                                          std::span<double> gradient) {
  load(position);
  machine_.run(density_);
  double* next = gradient.data();
  for (const Machine::Slot& part : gradient_) {
    next = std::ranges::copy(machine_[part], next).out;
  }
  return machine_[log_density_][0];
}

void ModelDensity::observe(std::span<const double> position) {
  if (learners_.empty()) {
    return;
  }
  load(position);
  machine_.run(density_);
  machine_.run("centring");
  for (CentringLearner& learner : learners_) {
    learner.observe(machine_);
  }
}

bool ModelDensity::reparameterise(std::span<double> position) {
  if (learners_.empty()) {
    return false;
  }
  load(position);
  machine_.run("centring");
  bool changed = false;
  for (CentringLearner& learner : learners_) {
    changed = learner.update(machine_) || changed;
  }
  double* next = position.data();
  for (const Machine::Slot& part : position_) {
    next = std::ranges::copy(machine_[part], next).out;
  }
  return changed;
}

std::size_t ModelDensity::saved_size() const {
  std::size_t size = 0;
  for (const ir::Expr quantity : model_->recovered_) {
    size += size_of(quantity->axes);
  }
  return size;
}

void ModelDensity::recover(std::span<const double> position, Rng& rng, std::span<double> values) {
  load(position);
  machine_.run(recover_, &rng);
  double* next = values.data();
  for (const ir::Expr quantity : model_->recovered_) {
    next = std::ranges::copy(machine_[quantity], next).out;
  }
}

}  // namespace cenote
