#include "compiler/compiled_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/column_density.h"
#include "compiler/ir/build.h"

namespace cenote {
namespace {

bool needs_values_alone(const passes::Lowered& form) {
  const ir::Program& program = form.program;
  const bool has_dear_gradient =
      program.has_fired(passes::rewrite::sparse) || program.has_fired(passes::rewrite::dense);
  const bool has_batches = program.shortcuts && !program.shortcuts->batches.empty();
  return form.is_swept() || has_batches ||
         (program.has_fired(passes::rewrite::propose) && has_dear_gradient);
}

}  // namespace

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
  ir::Exprs of_stand_ins;
  for (ir::StandIn stand_in : form_.program.stand_ins) {
    for (ir::Expr* array :
         {&stand_in.predictor, &stand_in.slope, &stand_in.curvature, &stand_in.first_response}) {
      if (*array) {
        *array = of_stand_ins.emplace_back(broadcast(*array, stand_in.response->axes));
      }
    }
    arguments.insert(arguments.end(), {stand_in.response, stand_in.sd});
    stand_ins_.push_back(stand_in);
  }
  std::vector<codegen::Function> functions{{.name = "density", .results = density, .is_hot = true},
                                           {"recover", recovered_},
                                           {"centring", of_centrings}};
  if (!stand_ins_.empty()) {
    functions.push_back({"stand_in", of_stand_ins});
  }
  if (needs_values_alone(form_)) {
    functions.push_back({.name = "value", .results = {form_.log_density}, .is_hot = true});
  }
  if (!form_.turns.empty()) {
    add_sweep(functions, arguments);
  }
  if (form_.carry) {
    columns_.emplace(form_, functions, arguments);
  }
  if (form_.program.shortcuts) {
    add_shortcuts(functions, arguments);
  }
  executable_ =
      std::make_shared<const Executable>(form_.program.graph, functions, arguments, options);
}

void CompiledModel::add_sweep(std::vector<codegen::Function>& functions, ir::Exprs& arguments) {
  for (const auto& [value, argument] : form_.program.held) {
    to_hold_.push_back(broadcast(value, argument->axes));
    arguments.push_back(argument);
  }
  functions.push_back({"hold", to_hold_});
  for (std::size_t i = 0; i < form_.turns.size(); ++i) {
    ir::Exprs results = form_.turns[i].gradient;
    results.push_back(form_.turns[i].log_density);
    functions.push_back({.name = density_of_turn(i), .results = results, .is_hot = true});
    functions.push_back({draw_of_turn(i), form_.program.blocks[i].steps});
  }
}

void CompiledModel::add_shortcuts(std::vector<codegen::Function>& functions,
                                  ir::Exprs& arguments) const {
  const ir::Shortcuts& shortcuts = form_.program.shortcuts.value();
  functions.push_back({"batch"});
  for (const auto& [draws, argument] : shortcuts.batches) {
    functions.back().results.push_back(draws);
    arguments.push_back(argument);
  }
  if (shortcuts.part) {
    arguments.push_back(shortcuts.part);
  }
}

ModelDensity::ModelDensity(std::shared_ptr<const CompiledModel> model,
                           const ConstantValues& constants)
    : model_(std::move(model)),
      machine_(model_->executable_, constants),
      density_(machine_.find("density")),
      value_(needs_values_alone(model_->form_) ? machine_.find("value") : density_),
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
  for (const ir::StandIn& arrays : model_->stand_ins_) {
    stand_ins_.emplace_back(arrays);
  }
  standard_.resize(form.program.standard_coordinates);
  find_first_stand_ins();
  if (model_->columns_) {
    columns_ = std::make_shared<const PreparedColumns>(form, *model_->columns_, machine_);
  }
}

/// One step of Newton's method, at the position that is loaded. Returns how far it went.
double ModelDensity::improve_stand_in(StandInLearner& learner) {
  constexpr double longest_step = 3;
  machine_.run("stand_in");
  learner.observe(machine_);
  return learner.update(machine_, longest_step);
}

/// By Newton's method at the origin, which is iteratively reweighted least squares.
void ModelDensity::find_first_stand_ins() {
  constexpr int most_steps = 30;
  constexpr double close_enough = 0.3;
  std::vector<StandInLearner*> guessed;
  for (StandInLearner& learner : stand_ins_) {
    if (learner.begin(machine_)) {
      guessed.push_back(&learner);
    }
  }
  for (int step = 0; step < most_steps && !guessed.empty(); ++step) {
    double change = 0;
    for (StandInLearner* learner : guessed) {
      change = std::max(change, improve_stand_in(*learner));
    }
    if (change < close_enough) {
      break;
    }
  }
  begin_sweeps();
}

void ModelDensity::begin_sweeps() {
  machine_.begin_sweep(density_);
  machine_.begin_sweep(value_);
  machine_.begin_sweep(recover_);
  if (!stand_ins_.empty()) {
    machine_.begin_sweep(machine_.find("stand_in"));
    machine_.begin_sweep(machine_.find("centring"));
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

double ModelDensity::log_density(std::span<const double> position) {
  load(position);
  machine_.run(value_);
  return machine_[log_density_][0];
}

void ModelDensity::observe(std::span<const double> position) {
  load(position);
  if (!stand_ins_.empty()) {
    machine_.run(machine_.find("stand_in"));
  }
  for (StandInLearner& learner : stand_ins_) {
    learner.observe(machine_);
  }
  for (std::size_t i = 0; i < standard_.size(); ++i) {
    standard_[i].add(position.last(standard_.size())[i]);
  }
  if (learners_.empty()) {
    return;
  }
  machine_.run(density_);
  machine_.run(machine_.find("centring"));
  for (CentringLearner& learner : learners_) {
    learner.observe(machine_);
  }
}

bool ModelDensity::reparameterise(std::span<double> position) {
  const bool has_recentred = update_centrings(position);
  return update_stand_ins(position) || has_recentred;
}

/// The new coordinates should be standard normal, so the chain goes on from its standardised place
/// among the draws that were observed. Warm-up may jump so.
bool ModelDensity::update_stand_ins(std::span<double> position) {
  if (stand_ins_.empty()) {
    return false;
  }
  const Machine before = machine_;
  for (StandInLearner& learner : stand_ins_) {
    learner.update(machine_, HUGE_VAL);
  }
  begin_sweeps();
  Vector moved(position.begin(), position.end());
  for (std::size_t i = 0; i < standard_.size(); ++i) {
    const Moments seen = std::exchange(standard_[i], {});
    double& z = moved[dimension_ - standard_.size() + i];
    z = seen.variance() > 0 ? (z - seen.mean()) / std::sqrt(seen.variance()) : 0;
  }
  Vector gradient(dimension_);
  if (!std::isfinite(log_density_gradient(moved, gradient) + math::mean(gradient))) {
    machine_ = before;
    return false;
  }
  std::ranges::copy(moved, position.begin());
  return true;
}

bool ModelDensity::update_centrings(std::span<double> position) {
  if (learners_.empty()) {
    return false;
  }
  load(position);
  machine_.run(machine_.find("centring"));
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

void ModelDensity::recover_batch(std::span<const double> position, Rng& rng,
                                 const std::function<void(std::span<const double>)>& take) {
  const ir::Shortcuts& shortcuts = form().program.shortcuts.value();
  load(position);
  machine_.run("batch", &rng);
  Vector values(saved_size());
  for (std::size_t draw = 0; draw < shortcuts.draws_a_batch; ++draw) {
    for (const auto& [draws, argument] : shortcuts.batches) {
      const std::span<double> one = machine_[argument];
      std::ranges::copy(machine_[draws].subspan(draw * one.size(), one.size()), one.begin());
    }
    recover(position, rng, values);
    take(values);
  }
}

std::size_t ModelDensity::parts() const {
  return form().program.shortcuts ? form().program.shortcuts->parts : 1;
}

void ModelDensity::choose_part(std::size_t part) {
  if (parts() > 1) {
    machine_[form().program.shortcuts->part][0] = static_cast<double>(part);
  }
}

}  // namespace cenote
