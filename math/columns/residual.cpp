#include "math/columns/residual.h"

#include <algorithm>
#include <utility>

namespace cenote::math::columns {

void Residual::load(const Rows& rows) {
  precision_ = rows.precision;
  const std::vector<std::size_t>& places = design_.place_of_row();
  if (places.empty()) {
    weighted_ = design_.folded_response();
  }
  for (std::size_t row = 0; row < places.size(); ++row) {
    weighted_[places[row]] = rows.response[row];
  }
  if (rows.weights.empty()) {
    return;
  }
  Vector weights(design_.places(), 1.0);
  for (std::size_t row = 0; row < places.size(); ++row) {
    weights[places[row]] = rows.weights[row];
  }
  version_ += std::exchange(weights_, weights) != weights ? 1 : 0;
  multiply(weighted_, weighted_, weights_);
}

void Residual::reset(const Rows& rows, const std::vector<Block>& blocks,
                     std::span<const double> position) {
  std::ranges::fill(weighted_, 0);
  load(rows);
  Vector coefficients(design_.groups());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Block& block = blocks[i];
    for (std::size_t j = 0; j < block.columns; ++j) {
      const double shared = block.shared ? position[*block.shared + j] : 0;
      for (std::size_t group = 0, cell = j; group < coefficients.size();
           ++group, cell += block.columns) {
        const double mean = rows.means[i].empty() ? 0 : rows.means[i][cell];
        coefficients[group] = mean + shared - design_.reference(block.first_column + j) +
                              (block.local ? position[*block.local + cell] : 0);
      }
      move(block.first_column + j, coefficients);
    }
  }
}

void Residual::find_pulls(std::size_t column, std::span<double> by_group) const {
  design_.dot(column, weighted_, by_group);
  for (std::size_t group = 0; group < by_group.size(); ++group) {
    by_group[group] *= precision_[group];
  }
}

double Residual::log_likelihood() const {
  double squares = 0;
  for (std::size_t group = 0; group < precision_.size(); ++group) {
    for (std::size_t i = design_.first_place(group); i < design_.first_place(group + 1); ++i) {
      squares += precision_[group] * weighted_[i] * weighted_[i] / weights_[i];
    }
  }
  return -squares / 2;
}

void Residual::find_fit(const Rows& rows, Vector& by_row) const {
  by_row = rows.response;
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    const std::size_t place = design_.place_of_row()[row];
    by_row[row] -= weighted_[place] / weights_[place];
  }
}

}  // namespace cenote::math::columns
