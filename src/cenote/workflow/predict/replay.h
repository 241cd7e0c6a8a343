#pragma once

#include <optional>

#include "cenote/workflow/fit_file/fit_file.h"
#include "cenote/workflow/predict/new_rows.h"

namespace cenote {

/// Runs the model as written on new rows, for every stored draw. Draws are the innermost axis of
/// the generated code, a batch at a time, so that it is vector code whatever the model is.
class Replay {
 public:
  /// `rows` is a slice of `all`.
  Replay(const FitFile& fit, const NewRows& all, const ModelData& rows);

  /// For each argument of each likelihood in turn: new row by new row, its value in every draw.
  std::vector<std::vector<double>> run(std::uint64_t seed, std::size_t threads) const;

 private:
  struct Parameter {
    const ir::Random* prior;
    const LabelledShape* stored;
    ir::Expr values;                   // an Argument, over the prior's axes and the batch
    std::vector<std::int64_t> source;  // for each element, the stored one; -1 if it is drawn afresh
    ir::Exprs prior_arguments;         // where any is drawn afresh
    std::size_t function = 0;
  };

  void choose_parameters(const NewRows& all);
  void require_population(const ir::Random& prior, const NewRows& all) const;
  void compile();
  void load(const Parameter& parameter, Machine& machine, std::size_t first_draw,
            std::uint64_t seed) const;

  const FitFile& fit_;
  std::size_t training_rows_;
  ir::Program program_;
  ir::Axis batch_;
  std::vector<Parameter> parameters_;
  ir::Exprs results_;
  std::optional<Machine> machine_;
};

}  // namespace cenote
