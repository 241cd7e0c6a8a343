#pragma once

#include "compiler/compiled_model.h"
#include "math/columns/model.h"

namespace cenote {

/// What the chains of one fit share of a sweep over columns.
struct PreparedColumns {
  PreparedColumns(const passes::Lowered& form, const ColumnArrays& arrays, Machine& machine);

  math::columns::Design design;
  std::vector<math::columns::Block> blocks;
};

/// A model's sweep over columns, and the turn of NUTS after it. It computes in the memory of that
/// model's density, which must outlive it.
class ColumnDensity : public math::columns::Model {
 public:
  explicit ColumnDensity(ModelDensity& whole);

  std::size_t dimension() const override { return dimension_; }
  std::size_t standard_coordinates() const override { return whole_.standard_coordinates(); }
  double log_density_gradient(std::span<const double> position,
                              std::span<double> gradient) override;
  void observe(std::span<const double> position) override;
  bool reparameterise(std::span<double> position) override;

  const math::columns::Design& design() const override { return whole_.columns_->design; }
  const std::vector<math::columns::Block>& blocks() const override {
    return whole_.columns_->blocks;
  }
  void find_rows(std::span<const double> whole, math::columns::Rows& rows) override;
  void find_priors(std::size_t block, std::span<const double> whole,
                   math::columns::Priors& priors) override;

  bool has_stand_ins() const override { return static_cast<bool>(arrays_.sweep.weights); }
  double log_likelihood(std::span<const double> fit) override;
  void fit_stand_ins_at(std::span<const double> whole) override;

  bool has_coupling() const override { return static_cast<bool>(arrays_.sweep.coupling); }
  double log_coupling(std::span<const double> whole) override;

  Vector condition_on(std::span<const double> whole,
                      const std::vector<math::columns::Grip>& grips) override;
  void carry(std::span<const double> position, std::span<double> whole) override;

 private:
  void read(ir::Expr array, Vector& values);
  void move_to(std::span<const double> position);
  Vector hold(std::span<const double> whole);

  ModelDensity& whole_;
  Machine& machine_;
  const ColumnArrays& arrays_;
  const passes::Carry& carry_;
  Executable::Handle density_;
  Executable::Handle position_;
  std::vector<Executable::Handle> priors_;
  std::size_t dimension_ = 0;
};

}  // namespace cenote
