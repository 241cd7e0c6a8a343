#pragma once

#include <functional>
#include <optional>

#include "compiler/codegen/executable.h"
#include "compiler/ir/program.h"
#include "workflow/predict/paths.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// A parameter is needed for an unseen level, and nothing says what such a level is like.
class NoPopulation : public UserError {
 public:
  using UserError::UserError;
};

/// Runs the model as written on new data, for stored draws. Draws are the innermost axis of the
/// generated code, a batch at a time, so that it is vector code whatever the model is. Only
/// a model that calls primitives, which know no such axis, takes one draw at a time.
class Replay {
 public:
  /// Unseen levels follow the fit's, and new rows follow `training_rows` of the fit's.
  struct Input {
    const ModelData& data;
    std::size_t training_rows;
    std::function<std::string(const std::string& factor)> describe_unseen;
    /// Then the processes are paths, and the draws are taken this far apart.
    std::optional<std::size_t> stride_of_paths;
    /// Which the training rows are, unless they are all.
    const std::vector<std::size_t>* inducing_rows = nullptr;
  };

  /// What to compute: values along the same axes, without their first few elements.
  struct Targets {
    ir::Exprs values;
    ir::Axes axes;
    std::size_t skipped = 0;
  };

  Replay(const Posterior& fit, const Input& input,
         const std::function<Targets(const ir::Program&)>& choose);

  /// For each target: element by element, its value in every `stride`-th draw.
  std::vector<std::vector<double>> run(std::uint64_t seed, std::size_t stride,
                                       std::size_t threads) const;

 private:
  struct Parameter {
    const ir::Random* prior;
    std::size_t stored_size;
    ir::Expr values;                   // an Argument, over the prior's axes and the batch
    std::vector<std::int64_t> source;  // for each element, the stored one; -1 if it is drawn afresh
    ir::Exprs prior_arguments;         // where any is drawn afresh
    std::string function;              // that computes `prior_arguments`
    std::optional<ProcessPaths> paths;
  };

  /// Of the draws that are taken, `count` from the `first`.
  struct Batch {
    std::size_t first;
    std::size_t count;
    std::size_t stride;
  };

  void choose_parameters(const Input& input);
  Parameter stored_parameter(const ir::Random& prior, const Input& input) const;
  std::size_t width_for_paths(std::size_t stride) const;

  void compile();
  void compile_prior(Parameter& parameter, const ir::ExprMap& by_batch) const;
  ir::Exprs as_arrays(const ir::Exprs& exprs, const ir::ExprMap& by_batch,
                      const ir::Axes& axes) const;
  std::vector<Batch> batches(std::size_t stride) const;
  std::vector<double> read(const Parameter& parameter, const Batch& batch) const;
  void load_paths(const Parameter& parameter, Machine& machine, const Batch& batch,
                  std::uint64_t seed) const;
  void load(const Parameter& parameter, Machine& machine, const Batch& batch,
            std::uint64_t seed) const;

  const Posterior& fit_;
  bool has_paths_;
  ir::Program program_;
  Targets targets_;
  ir::Axes batch_;  // one, or none
  std::vector<Parameter> parameters_;
  ir::Exprs results_;
  std::optional<Machine> machine_;
};

/// Whether the model says what a parameter is like in an unseen level of a factor.
bool has_population(const ir::Program& program, const ir::Random& prior, ir::Axis factor);

/// For a parameter of which some elements must be drawn afresh.
void require_population(const FitRecord& record, const ir::Program& program,
                        const ir::Random& prior, const Replay::Input& input);

/// For each element of a parameter, its number in `stored`; or -1 beyond the training levels or
/// rows.
std::vector<std::int64_t> stored_elements(const ir::Graph& graph, const ir::Random& prior,
                                          const LabelledShape& stored, std::size_t training_rows);

/// The model as written, for stored draws, on rows and levels that follow the fit's.
ir::Program lower_after_training(const FitRecord& record, const ModelData& rows,
                                 std::size_t training_rows, bool draws_responses = false);
/// The same, but with its joint priors whole.
ir::Program lower_whole_after_training(const FitRecord& record, const ModelData& rows,
                                       std::size_t training_rows, bool draws_responses = false);

/// The arguments of each statement in turn.
ir::Exprs all_arguments(const std::vector<ir::Random>& statements);

}  // namespace cenote
