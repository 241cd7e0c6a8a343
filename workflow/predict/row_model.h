#pragma once

#include "compiler/ir/program.h"
#include "workflow/predict/interpreter.h"

namespace cenote {

/// These rows of the data, in this order; a row may be taken twice. All the rows of `before` come
/// first, if it is given; it has the same columns, and its levels are the first of the data's.
ModelData with_rows(const Model& model, const ModelData& data, const std::vector<std::size_t>& rows,
                    const ModelData* before = nullptr);

/// Draws from a distribution. It gives NaN where the arguments are out of range.
Routine drawing(const ir::Distribution& law, const ir::Exprs& arguments, std::uint64_t stream);

/// A fit's model as written, on some rows, to build expressions on and to interpret them.
///
/// A level that the fit has not seen is drawn from the population. Where there is none, it takes
/// the values of the fit's levels in turn, one a draw.
class RowModel {
 public:
  /// Unseen levels follow the fit's, and other rows follow `training_rows` of the fit's.
  RowModel(const Posterior& fit, const ModelData& data, std::size_t training_rows);

  const Model& model() const { return fit_.record().model; }
  const ModelData& data() const { return data_; }
  const ir::Program& program() const { return program_; }
  ir::Graph& graph() const { return *program_.graph; }
  ir::Axis row() const { return program_.dimensions.at(row_dimension); }

  /// What the routine computes, along its operands' axes and these.
  ir::Expr call(Routine routine, ir::Axes axes = {});

  /// It is a UserError if the fit lacks a parameter that the roots need. This must outlive it.
  Interpreter interpreter(const ir::Exprs& roots, std::size_t batch, std::uint64_t seed);

 private:
  Routine routine_for(const ir::Random& prior) const;

  const Posterior& fit_;
  const ModelData& data_;
  std::size_t training_rows_;
  ir::Program program_;
  std::unordered_map<ir::Expr, Routine> routines_;
};

/// The nodes under the roots that have a value for each row. A sum over the rows keeps its
/// training value, so what only that reads is not among them.
ir::Exprs nodes_by_row(const ir::Exprs& roots, ir::Axis row);

/// Replaces some of those nodes.
ir::Exprs substitute_by_row(const ir::Exprs& roots, ir::Axis row, const ir::ExprMap& replacements);

}  // namespace cenote
