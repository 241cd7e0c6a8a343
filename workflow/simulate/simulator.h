#pragma once

#include "compiler/codegen/executable.h"
#include "compiler/ir/program.h"
#include "workflow/simulate/censoring.h"
#include "workflow/simulate/given.h"
#include "workflow/simulate/sequence.h"

namespace cenote {

/// Runs a model forwards: each parameter that is not given from its prior, then each response. The
/// transforms are those of the record's data. A copy serves another thread.
class Simulator {
 public:
  /// For the record's own rows, which are the table's. Both must outlive it. `given` has the
  /// parameters that each draw will be given.
  Simulator(const FitRecord& record, const Table& table, const GivenValues& given = {});

  /// For new rows, which follow `training_rows` of the fit's, with the fit's draws as the given
  /// values.
  Simulator(const FitRecord& record, const Table& table, const ModelData& rows,
            std::size_t training_rows);

  struct Draw {
    Vector elements;                // of all the shapes
    std::vector<Vector> responses;  // for each likelihood, in original units and censored
  };

  /// Of the parameters and definitions, as a fit would save them; none for new rows.
  const std::vector<LabelledShape>& shapes() const { return shapes_; }
  /// The parameters that it reads or draws.
  std::vector<std::string> parameters() const;

  Draw draw(Rng& rng, const GivenValues& given = {});

 private:
  /// One `~`. A function of its own computes its arguments, then the ends of its support.
  struct Step {
    ir::Random statement;
    std::vector<std::int64_t> source;  // for each element, the given one; or -1
    std::optional<std::size_t> likelihood;
    ir::Exprs results;
  };

  void prepare(ir::Program program, std::size_t stored_rows, bool saves);
  std::shared_ptr<const Executable> compile(const ir::Program& program, std::size_t stored_rows,
                                            bool saves);
  void add_priors(const ir::Program& program, std::size_t stored_rows, bool saves);
  void add_likelihoods(const ir::Program& program);
  void run(std::size_t number, Rng& rng, const Vector* given);
  Vector record_response(std::size_t likelihood, std::span<double> drawn) const;

  const FitRecord& record_;
  const Table& table_;
  const ModelData& rows_;
  std::size_t leading_ = 0;
  std::vector<LabelledShape> shapes_;
  std::vector<Censoring> censorings_;
  std::vector<Step> steps_;
  ir::Exprs saved_;
  // One of these runs the model.
  std::optional<Machine> machine_;
  std::optional<SequenceSimulator> sequence_;
};

}  // namespace cenote
