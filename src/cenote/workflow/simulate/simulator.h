#pragma once

#include "cenote/workflow/simulate/censoring.h"
#include "cenote/workflow/simulate/given.h"

namespace cenote {

/// Runs a model forwards: each parameter from its prior, then each response. The transforms are
/// those of the record's data. A copy serves another thread.
class Simulator {
 public:
  /// Both must outlive it.
  Simulator(const FitRecord& record, const Table& table, const GivenValues& given = {});

  struct Draw {
    Vector elements;                // of all the shapes
    std::vector<Vector> responses;  // for each likelihood, in original units and censored
  };

  /// Of the parameters and definitions, as a fit would save them.
  const std::vector<LabelledShape>& shapes() const { return shapes_; }
  Draw draw(Rng& rng);

 private:
  /// One `~`. Its arguments are the results of the function with its number.
  struct Step {
    ir::Random statement;
    Vector given;
    std::optional<std::size_t> likelihood;
  };

  void add_priors(const ir::Program& program, const GivenValues& given);
  void add_likelihoods(const ir::Program& program);
  void run(std::size_t number, Rng& rng);
  Vector in_original_units(const Step& step);

  const FitRecord& record_;
  const Table& table_;
  std::vector<LabelledShape> shapes_;
  std::vector<Censoring> censorings_;
  std::vector<Step> steps_;
  ir::Exprs saved_;
  std::shared_ptr<const Executable> executable_;
  Machine machine_;

  std::shared_ptr<const Executable> compile(const GivenValues& given);
};

}  // namespace cenote
