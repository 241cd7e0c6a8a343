#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "compiler/centring.h"
#include "compiler/codegen/executable.h"
#include "compiler/passes/passes.h"
#include "compiler/stand_in_learner.h"
#include "support/density.h"

namespace cenote {

/// The functions of a sweep's turn.
inline std::string density_of_turn(std::size_t turn) { return "turn" + std::to_string(turn); }
inline std::string draw_of_turn(std::size_t turn) { return density_of_turn(turn) + ".draw"; }

/// A sweep over columns, with arrays of machine code for its expressions.
struct ColumnArrays {
  /// Adds the functions and the arguments of the sweep, and of the turn of NUTS after it.
  ColumnArrays(const passes::Lowered& form, std::vector<codegen::Function>& functions,
               ir::Exprs& arguments);

  ir::SweptRegression sweep;
};

struct PreparedColumns;

/// A program as machine code: `prepare`, `density`, `recover`, and what warm-up and the moves need.
class CompiledModel {
 public:
  explicit CompiledModel(passes::Lowered lowered, const codegen::JitOptions& options = {});

  const passes::Lowered& form() const { return form_; }

  std::string print(codegen::Listing listing) const { return executable_->print(listing); }

 private:
  friend class ColumnDensity;
  friend class ModelDensity;
  friend class TurnDensity;

  void add_sweep(std::vector<codegen::Function>& functions, ir::Exprs& arguments);
  void add_shortcuts(std::vector<codegen::Function>& functions, ir::Exprs& arguments) const;

  passes::Lowered form_;
  ir::Exprs recovered_;
  std::vector<CentringArrays> centrings_;
  std::vector<ir::StandIn> stand_ins_;  // as arrays over the rows
  ir::Exprs to_hold_;                   // as arrays
  std::optional<ColumnArrays> columns_;
  std::shared_ptr<const Executable> executable_;
};

/// A compiled model with values for its constants. A copy serves another chain.
class ModelDensity : public Density {
 public:
  ModelDensity(std::shared_ptr<const CompiledModel> model, const ConstantValues& constants);

  const passes::Lowered& form() const { return model_->form(); }

  std::size_t dimension() const override { return dimension_; }
  std::size_t standard_coordinates() const override { return standard_.size(); }
  double log_density_gradient(std::span<const double> position,
                              std::span<double> gradient) override;
  double log_density(std::span<const double> position) override;
  void observe(std::span<const double> position) override;
  bool reparameterise(std::span<double> position) override;
  std::size_t parts() const override;
  void choose_part(std::size_t part) override;

  /// Writes the saved quantities one after another, each laid out as its subscripts are written.
  void recover(std::span<const double> position, Rng& rng, std::span<double> values);
  std::size_t saved_size() const;
  /// The same, but under shortcuts it calls `take` with each draw of a batch.
  void recover_batch(std::span<const double> position, Rng& rng,
                     const std::function<void(std::span<const double>)>& take);

  /// The centring weights of one parameter, which start as the compiler's guess.
  std::span<double> centring_weights(std::size_t centring) {
    return machine_[model_->centrings_[centring].weight];
  }

  /// The present values of an argument, such as a stand-in's.
  std::span<const double> values_of(ir::Expr argument) { return machine_[argument]; }

  /// What each copy takes.
  std::size_t own_bytes() const { return machine_.own_bytes(); }

  /// What it has learned in a warm-up.
  template <typename Archive>
  void serialize(Archive& archive) {
    for (std::size_t i = 0; i < learners_.size(); ++i) {
      archive(learners_[i]);
      for (double& weight : centring_weights(i)) {
        archive(weight);
      }
    }
    for (StandInLearner& learner : stand_ins_) {
      learner.transfer(archive, machine_);
    }
    for (Moments& moments : standard_) {
      archive(moments);
    }
    if (Archive::is_loading::value) {
      begin_sweeps();
    }
  }

 private:
  friend class ColumnDensity;
  friend class TurnDensity;

  bool learns_coordinates() const { return !learners_.empty() || !stand_ins_.empty(); }
  double improve_stand_in(StandInLearner& learner);
  void load(std::span<const double> position);
  void begin_sweeps();
  void find_first_stand_ins();
  bool update_centrings(std::span<double> position);
  bool update_stand_ins(std::span<double> position);

  std::shared_ptr<const CompiledModel> model_;
  Machine machine_;
  Executable::Handle density_;
  Executable::Handle value_;
  Executable::Handle recover_;
  std::vector<Machine::Slot> position_;
  std::vector<Machine::Slot> gradient_;
  Machine::Slot log_density_;
  std::size_t dimension_ = 0;
  std::shared_ptr<const PreparedColumns> columns_;
  std::vector<CentringLearner> learners_;
  std::vector<StandInLearner> stand_ins_;
  std::vector<Moments> standard_;  // of each standard coordinate, since the stand-ins last changed
};

}  // namespace cenote
