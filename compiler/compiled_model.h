#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>

#include "compiler/centring.h"
#include "compiler/codegen/executable.h"
#include "compiler/passes/passes.h"
#include "support/density.h"

namespace cenote {

/// A program as machine code: `prepare`, `density`, `recover` and `centring`.
class CompiledModel {
 public:
  explicit CompiledModel(passes::Lowered lowered, const codegen::JitOptions& options = {});

  const passes::Lowered& form() const { return form_; }

  std::string print(codegen::Listing listing) const { return executable_->print(listing); }

 private:
  friend class ModelDensity;

  passes::Lowered form_;
  ir::Exprs recovered_;
  std::vector<CentringArrays> centrings_;
  std::shared_ptr<const Executable> executable_;
};

/// A compiled model with values for its constants. A copy serves another chain.
class ModelDensity : public Density {
 public:
  ModelDensity(std::shared_ptr<const CompiledModel> model, const ConstantValues& constants);

  const passes::Lowered& form() const { return model_->form(); }

  std::size_t dimension() const override { return dimension_; }
  double log_density_gradient(std::span<const double> position,
                              std::span<double> gradient) override;
  void observe(std::span<const double> position) override;
  bool reparameterise(std::span<double> position) override;

  /// Writes the saved quantities one after another, each laid out as its subscripts are written.
  void recover(std::span<const double> position, Rng& rng, std::span<double> values);
  std::size_t saved_size() const;

  /// The centring weights of one parameter, which start as the compiler's guess.
  std::span<double> centring_weights(std::size_t centring) {
    return machine_[model_->centrings_[centring].weight];
  }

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
  }

 private:
  void load(std::span<const double> position);

  std::shared_ptr<const CompiledModel> model_;
  Machine machine_;
  Executable::Handle density_;
  Executable::Handle recover_;
  std::vector<Machine::Slot> position_;
  std::vector<Machine::Slot> gradient_;
  Machine::Slot log_density_;
  std::size_t dimension_ = 0;
  std::vector<CentringLearner> learners_;
};

}  // namespace cenote
