#pragma once

#include <optional>

#include "math/columns/design.h"
#include "math/columns/twins.h"
#include "support/density.h"

namespace cenote::math::columns {

/// Columns whose effects have one form of prior. Effects and scales are coordinates of a position,
/// and are given by the first of them. What differs by *cell* is laid out by group, then column.
struct Block {
  std::size_t first_column = 0;  // of the design
  std::size_t columns = 0;
  std::optional<std::size_t> shared;  // an effect for each column
  std::optional<std::size_t> local;   // an effect for each cell
  // The parameters that only the priors of one column's effects read, or of one cell's.
  std::vector<std::size_t> column_scales;
  std::vector<std::size_t> cell_scales;
  bool is_exchangeable = false;  // all columns have the same priors
  Twins twins;
};

/// Of a block, at some position. An array that does not apply is empty.
struct Priors {
  Vector shared_sd;  // infinite if flat
  Vector local_sd;   // by cell, or by column if all groups have the same
  // The log densities of the scales. That of a column includes those of its cells.
  Vector of_column;
  Vector of_cell;

  std::size_t local_index(std::size_t cell) const {
    return local_sd.size() > cell ? cell : cell % local_sd.size();
  }
};

/// The Gaussian likelihood, or its stand-in, as the other parameters make it.
struct Rows {
  Vector response;            // by row, less the offsets; empty if the rows are folded
  Vector weights;             // by row, or empty if all are 1
  Vector precision;           // by group, which multiplies the weights
  std::vector<Vector> means;  // by block and cell: the coefficients less the effects; or empty
};

/// Of a block, with the sizes of its `Priors`' sds: how much the data say of each effect, and
/// which effects are strong. Strong ones are held while the other parameters move, and weak ones
/// are carried along with their sds.
struct Grip {
  Vector shared_information;
  Vector local_information;
  Vector shared_is_strong;
  Vector local_is_strong;
};

/// A model as a sweep over its columns needs it. As a density, it is that of the other parameters,
/// with the effects and their scales held or carried along.
class Model : public Density {
 public:
  virtual const Design& design() const = 0;
  /// The narrowest first.
  virtual const std::vector<Block>& blocks() const = 0;

  virtual void find_rows(std::span<const double> whole, Rows& rows) = 0;
  virtual void find_priors(std::size_t block, std::span<const double> whole, Priors& priors) = 0;

  /// Whether `Rows` are stand-ins.
  virtual bool has_stand_ins() const = 0;
  /// Then the true one, where the columns add up to `fit` in each row. The other parameters are
  /// those of the last call that was given a position.
  virtual double log_likelihood(std::span<const double> fit) = 0;
  /// One step of Newton's method, for the start of a warm-up.
  virtual void fit_stand_ins_at(std::span<const double> whole) = 0;

  /// Whether a term of the density reads the scales of all columns together.
  virtual bool has_coupling() const = 0;
  virtual double log_coupling(std::span<const double> whole) = 0;

  /// Returns the other parameters' coordinates. Each effect must have been made strong with the
  /// probability 1 - exp(-information * sd^2), since the density is the one given that.
  virtual Vector condition_on(std::span<const double> whole, const std::vector<Grip>& grips) = 0;
  /// Writes the whole position that belongs to these coordinates.
  virtual void carry(std::span<const double> position, std::span<double> whole) = 0;
};

}  // namespace cenote::math::columns
