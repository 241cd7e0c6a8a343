#include "math/process/inducing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "math/vectors.h"

namespace cenote::math::process {
namespace {

using dense::Matrix;
using dense::OwnedMatrix;

constexpr std::size_t rows_at_once = 512;

/// A block as its factor times standard normal effects.
struct Basis {
  std::size_t process;
  const Layout::Block& block;
  OwnedMatrix points;
  OwnedMatrix root;
  std::size_t first_effect;

  std::size_t effects() const { return block.components.size() * root.rows; }
};

/// A regression on the dense effects and those of all bases, by its normal equations.
class Inducing {
 public:
  Inducing(const Layout& layout, const double* const* operands)
      : layout_(layout), operands_(layout, operands), width_(layout.effects.width()) {
    for (std::size_t process = 0; process < layout.processes.size(); ++process) {
      for (const Layout::Block& block : layout.processes[process].blocks) {
        OwnedMatrix points = points_at(operands_.points(process, block), block.inputs);
        OwnedMatrix root = layout.processes[process].kernel.root_at(points);
        bases_.push_back({process, block, std::move(points), std::move(root), width_});
        width_ += bases_.back().effects();
      }
    }
  }

  /// With a row for each draw.
  OwnedMatrix draw_effects(Rng& rng, std::size_t count) const {
    const OwnedMatrix products = cross_products();
    const Matrix precision{products.cells, width_, width_, products.stride};
    const Matrix pull{&products(width_, 0), 1, width_};
    dense::factor(precision);
    dense::solve(dense::Side::Right, dense::Triangle{precision}.transposed(), pull);
    OwnedMatrix effects(count, width_);
    for (std::size_t draw = 0; draw < count; ++draw) {
      std::ranges::transform(pull.row(0), effects.row(draw).begin(),
                             [&](double mean) { return mean + rng.normal(); });
    }
    dense::solve(dense::Side::Right, {precision}, effects);
    return effects;
  }

  void store(dense::ConstMatrix effects, double* const* results) const {
    store_effects(layout_, effects, results);
    for (const Basis& basis : bases_) {
      const OwnedMatrix values(effects.rows * basis.block.components.size(), basis.root.rows);
      dense::copy(effects.columns_from(basis.first_effect, basis.effects()),
                  {values.cells, effects.rows, basis.effects()});
      dense::multiply(dense::Side::Right, dense::Triangle{basis.root}.transposed(), values);
      store_values(layout_, basis.process, basis.block, values, results);
    }
  }

 private:
  /// Of all effects and then the response, with the priors' precision.
  OwnedMatrix cross_products() const {
    OwnedMatrix products(width_ + 1, width_ + 1);
    for (const auto& [read, members] : members_by_bases()) {
      add_products(read, members, products);
    }
    std::size_t effect = 0;
    for (const DenseRegression::Block& block : layout_.effects.blocks) {
      for (std::size_t i = 0; i < block.width; ++i, ++effect) {
        products(effect, effect) += block.is_flat ? 0 : 1;
      }
    }
    for (; effect < width_; ++effect) {
      products(effect, effect) += 1;
    }
    return products;
  }

  /// Rows that read the same bases have their zeros in the same columns, which are left out.
  std::map<Indices, Indices> members_by_bases() const {
    std::vector<Indices> read(layout_.rows.size());
    for (std::int32_t basis = 0; basis < std::ssize(bases_); ++basis) {
      for (const std::size_t member : bases_[basis].block.members) {
        read[member].push_back(basis);
      }
    }
    std::map<Indices, Indices> members;
    for (std::int32_t member = 0; member < std::ssize(read); ++member) {
      members[read[member]].push_back(member);
    }
    return members;
  }

  void add_products(const Indices& read, std::span<const std::int32_t> members,
                    Matrix products) const {
    std::vector<std::size_t> effects(layout_.effects.width());
    std::iota(effects.begin(), effects.end(), 0);
    for (const std::size_t basis : read) {
      for (std::size_t i = 0; i < bases_[basis].effects(); ++i) {
        effects.push_back(bases_[basis].first_effect + i);
      }
    }
    effects.push_back(width_);
    const OwnedMatrix own(effects.size(), effects.size());
    const OwnedMatrix memory(effects.size(), std::min(rows_at_once, members.size()));
    for (std::size_t first = 0; first < members.size(); first += rows_at_once) {
      const Matrix design = memory.columns_from(0, std::min(rows_at_once, members.size() - first));
      fill_design(read, members.subspan(first, design.columns), design);
      dense::add_outer_product(own, 1, 1, design);
    }
    for (std::size_t i = 0; i < effects.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        products(effects[i], effects[j]) += own(i, j);
      }
    }
  }

  /// With a column for each member, in units of its noise.
  void fill_design(const Indices& read, std::span<const std::int32_t> members,
                   Matrix design) const {
    Vector dense_row(layout_.effects.width());
    Vector variances(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      operands_.copy_design(members[i], dense_row);
      dense::copy({dense_row.data(), dense_row.size(), 1}, design.columns_from(i, 1));
      design(design.rows - 1, i) = operands_.response(members[i]);
      variances[i] = std::pow(operands_.noise(members[i]), 2);
    }
    std::size_t first = dense_row.size();
    for (const std::size_t basis : read) {
      fill_basis(bases_[basis], members, design.rows_from(first, bases_[basis].effects()),
                 variances);
      first += bases_[basis].effects();
    }
    std::ranges::transform(variances, variances.begin(),
                           [](double variance) { return 1 / std::sqrt(variance); });
    for (std::size_t effect = 0; effect < design.rows; ++effect) {
      multiply(design.row(effect), design.row(effect), variances);
    }
  }

  /// Adds what it leaves open to the variances.
  void fill_basis(const Basis& basis, std::span<const std::int32_t> members, Matrix design,
                  Vector& variances) const {
    const Matrix unit = design.rows_from(0, basis.root.rows);
    layout_.processes[basis.process].kernel.correlate(
        basis.points,
        points_at(operands_.points(basis.process, basis.block),
                  operands_.inputs_of(basis.process, members)),
        unit);
    dense::solve(dense::Side::Left, {basis.root}, unit);
    Vector open(members.size(), 1);
    for (std::size_t effect = 0; effect < unit.rows; ++effect) {
      std::ranges::transform(open, unit.row(effect), open.begin(),
                             [](double left, double part) { return left - part * part; });
    }
    const OwnedMatrix multipliers = operands_.multipliers(basis.process, basis.block, members);
    for (std::size_t k = multipliers.rows; k-- > 0;) {
      for (std::size_t effect = 0; effect < unit.rows; ++effect) {
        multiply(design.row(k * unit.rows + effect), unit.row(effect), multipliers.row(k));
      }
      for (std::size_t i = 0; i < members.size(); ++i) {
        variances[i] += std::max(open[i], 0.0) * multipliers(k, i) * multipliers(k, i);
      }
    }
  }

  const Layout& layout_;
  Operands operands_;
  std::size_t width_;
  std::vector<Basis> bases_;
};

}  // namespace

void draw_at_inducing_points(const Layout& layout, const double* const* operands, Rng& rng,
                             std::size_t count, double* const* results) {
  const Inducing regression(layout, operands);
  regression.store(regression.draw_effects(rng, count), results);
}

}  // namespace cenote::math::process
