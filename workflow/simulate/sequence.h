#pragma once

#include "workflow/predict/forecast.h"
#include "workflow/predict/forward.h"
#include "workflow/simulate/given.h"

namespace cenote {

/// What Simulator does for a model that is sequential, on the model's scale.
class SequenceSimulator {
 public:
  /// The table's rows follow `training_rows` of the fit's, and a parameter over `row` can be given
  /// for
  /// `stored_rows`. Without `saves`, it has only the parameters that the responses need.
  SequenceSimulator(const FitRecord& record, const Table& table, ir::Program program,
                    std::size_t training_rows, std::size_t stored_rows, bool saves);

  std::vector<std::string> parameters() const;

  void begin(Rng& rng, const GivenValues& given);
  /// For each of the table's rows, before censoring. Rows of one cell have one value.
  Vector response(std::size_t likelihood);
  /// The parameters and definitions, as a fit would save them.
  Vector saved();

 private:
  void require_within_support(std::size_t parameter);

  std::shared_ptr<const ir::Program> program_;
  std::size_t training_rows_;
  ir::Exprs saved_;
  std::vector<Indices> drawn_rows_;     // for each likelihood and row, the row that is drawn for it
  std::vector<ir::Interval> supports_;  // of each parameter
  std::vector<StoredParameter> parameters_;
  std::optional<Forward> forward_;
};

}  // namespace cenote
