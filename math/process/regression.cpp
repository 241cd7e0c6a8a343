#include "math/process/regression.h"

#include <algorithm>

#include "math/vectors.h"

namespace cenote::math::process {
namespace {

/// For one row, with itself and each before it: the sum over the components of their multipliers'
/// products.
void sum_products(dense::ConstMatrix multipliers, std::size_t row, Vector& products) {
  products.assign(row + 1, 0);
  for (std::size_t k = 0; k < multipliers.rows; ++k) {
    add_scaled(products, multipliers(k, row), multipliers.row(k).first(row + 1));
  }
}

}  // namespace

std::size_t Regression::memory_size(const Layout& layout) {
  std::size_t size = layout.effects.memory_size();
  for (const Layout::Process& process : layout.processes) {
    for (const Layout::Block& block : process.blocks) {
      size += block.members.size() * block.members.size();
    }
  }
  return size;
}

Regression::Regression(const Layout& layout, const double* const* operands, double* memory)
    : layout_(layout), operands_(layout, operands), dense_(layout.effects, memory) {
  memory += layout.effects.memory_size();
  for (std::size_t process = 0; process < layout.processes.size(); ++process) {
    for (const Layout::Block& block : layout.processes[process].blocks) {
      const Indices inputs = operands_.inputs_of(process, block.members);
      terms_.push_back({process,
                        block,
                        inputs,
                        points_at(operands_.points(process, block), inputs),
                        operands_.multipliers(process, block, block.members),
                        {memory, inputs.size(), inputs.size()}});
      memory += inputs.size() * inputs.size();
    }
  }
}

void Regression::factor() {
  for (std::size_t i = 0; i < layout_.rows.size(); ++i) {
    dense_.response()(i, 0) = operands_.response(i);
    operands_.copy_design(i, dense_.design().row(i));
    std::ranges::fill(dense_.covariance().row(i).first(i), 0);
    dense_.covariance()(i, i) = operands_.noise(i) * operands_.noise(i);
  }
  for (const Term& term : terms_) {
    add_covariance(term);
  }
  dense_.factor();
}

void Regression::add_covariance(const Term& term) {
  layout_.processes[term.process].kernel.correlate(term.points, term.correlations);
  const Indices& members = term.block.members;
  Vector products;
  for (std::size_t i = 0; i < members.size(); ++i) {
    sum_products(term.multipliers, i, products);
    const std::span<double> own = term.correlations.row(i);
    const std::span<double> total = dense_.covariance().row(members[i]);
    for (std::size_t j = 0; j <= i; ++j) {
      own[j] += term.inputs[j] == term.inputs[i] ? nugget : 0;
      total[members[j]] += own[j] * products[j];
    }
  }
}

void Regression::add_slopes(double weight, double* const* slopes) {
  dense_.find_slopes();
  for (std::size_t i = 0; i < layout_.rows.size(); ++i) {
    const std::size_t row = layout_.rows[i];
    slopes[0][row] += weight * dense_.response()(i, 0);
    slopes[1][row] += weight * 2 * operands_.noise(i) * dense_.covariance()(i, i);
    std::span<const double> by_design = dense_.design().row(i);
    for (std::size_t block = 0; block < layout_.effects.blocks.size(); ++block) {
      const std::size_t width = layout_.effects.blocks[block].width;
      add_scaled({slopes[2 + block] + row * width, width}, weight, by_design.first(width));
      by_design = by_design.subspan(width);
    }
  }
  for (const Term& term : terms_) {
    if (!term.inputs.empty()) {
      add_slopes_of(term, weight, slopes + layout_.operand_of_points(term.process));
    }
  }
}

void Regression::add_slopes_of(const Term& term, double weight, double* const* slopes) const {
  const Layout::Process& process = layout_.processes[term.process];
  const Indices& members = term.block.members;
  const dense::Matrix weights = term.correlations;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::span<const double> by_covariance = dense_.covariance().row(members[i]);
    for (std::size_t j = 0; j <= i; ++j) {
      weights(i, j) *= by_covariance[members[j]];
    }
  }
  const dense::OwnedMatrix by_multipliers(term.multipliers.rows, members.size());
  dense::multiply_by_symmetric(term.multipliers, weights, by_multipliers);
  Vector products;
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (std::size_t k = 0; k < by_multipliers.rows; ++k) {
      slopes[1][term.block.components[k].first_multiplier +
                process.multiplier_stride * layout_.rows[members[i]]] +=
          weight * 2 * by_multipliers(k, i);
    }
    sum_products(term.multipliers, i, products);
    multiply(weights.row(i).first(i + 1), weights.row(i).first(i + 1), products);
  }
  const dense::OwnedMatrix by_points = process.kernel.slopes(term.points, weights);
  for (std::size_t k = 0; k < by_points.rows; ++k) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      slopes[0][term.block.first_point + k * process.inputs + term.inputs[i]] +=
          weight * by_points(k, i);
    }
  }
}

template <typename Visit>
void Regression::for_each_reading(const Term& term, std::size_t draws, const Visit& visit) const {
  const std::size_t components = term.multipliers.rows;
  for (std::size_t i = 0; i < term.inputs.size(); ++i) {
    const std::size_t place =
        std::ranges::lower_bound(term.block.inputs, term.inputs[i]) - term.block.inputs.begin();
    for (std::size_t row = 0; row < draws * components; ++row) {
      visit(row, term.block.members[i], place, term.multipliers(row % components, i));
    }
  }
}

/// A process is a draw from its prior, corrected by what that and a draw of the noise leave of the
/// response (Matheron's rule).
void Regression::draw(Rng& rng, std::size_t count, double* const* results) const {
  const dense::OwnedMatrix offsets(count, layout_.rows.size());
  for (std::size_t i = 0; i < count * offsets.columns; ++i) {
    offsets.cells[i] = operands_.noise(i % offsets.columns) * rng.normal();
  }
  std::vector<dense::OwnedMatrix> roots;
  std::vector<dense::OwnedMatrix> values;
  for (const Term& term : terms_) {
    const std::size_t components = term.multipliers.rows;
    roots.push_back(layout_.processes[term.process].kernel.root_at(
        points_at(operands_.points(term.process, term.block), term.block.inputs)));
    const dense::Matrix drawn = values.emplace_back(count * components, roots.back().rows);
    std::generate_n(drawn.cells, drawn.rows * drawn.columns, [&] { return rng.normal(); });
    dense::multiply(dense::Side::Right, dense::Triangle{roots.back()}.transposed(), drawn);
    for_each_reading(term, count,
                     [&](std::size_t row, std::size_t member, std::size_t place, double times) {
                       offsets(row / components, member) += times * drawn(row, place);
                     });
  }
  store_effects(layout_, dense_.draw(rng, offsets), results);
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const dense::OwnedMatrix correction(values[i].rows, values[i].columns);
    const std::size_t components = terms_[i].multipliers.rows;
    for_each_reading(terms_[i], count,
                     [&](std::size_t row, std::size_t member, std::size_t place, double times) {
                       correction(row, place) += times * offsets(row / components, member);
                     });
    dense::multiply(dense::Side::Right, {roots[i]}, correction);
    dense::add_product(values[i], 1, correction, roots[i], dense::Use::Transposed);
    store_values(layout_, terms_[i].process, terms_[i].block, values[i], results);
  }
}

}  // namespace cenote::math::process
