#pragma once

#include <set>

#include "compiler/ir/program.h"
#include "workflow/predict/row_model.h"

namespace cenote {

/// A likelihood without its censoring, as predictions take it.
ir::Random uncensored(const Model& model, const ir::Program& program, std::size_t likelihood);
std::vector<ir::Random> all_uncensored(const Model& model, const ir::Program& program);

/// A random statement, without its censoring. A response is read as it was recorded, so one that is
/// censored has both limits, of which one may be infinite.
struct Mediator : ir::Random {
  ir::Interval limits;

  bool is_censored() const { return static_cast<bool>(limits.lower); }
  /// Its arguments and its limits.
  ir::Exprs inputs() const;
};

/// What the first response reads in a row that is itself random there: other responses, but for
/// those that are `given`, and parameters over `row`. Each follows those that it reads.
std::vector<Mediator> mediators_of(const Model& model, const ir::Program& program,
                                   const std::set<std::string>& given = {});

/// Expressions for the first response of a row in which the mediators are not known, but follow
/// from the model.
///
/// Where all are read linearly, each is replaced by its expected value. Otherwise each takes
/// several values in every draw, along an axis of samples that `average` removes.
class FirstResponse {
 public:
  struct Options {
    std::set<std::string> given;  // responses that are taken from the data
    /// Of how many rows the results are averaged; the fewer, the more samples each needs.
    std::size_t averaged_rows = 1;
    bool in_original_units = true;
    bool is_drawn = false;  // then there is one sample, for `draw`
  };

  FirstResponse(RowModel& rows, const Options& options);

  /// Rewrites expressions for other data.
  using Change = std::function<ir::Exprs(const ir::Exprs&)>;

  const ir::Random& likelihood() const { return likelihood_; }
  std::size_t samples() const { return sample_ ? sample_->extent : 1; }

  /// Expressions of the row, such as the likelihood's arguments, with the mediators put in. Every
  /// change meets the same random numbers.
  ir::Exprs under(const ir::Exprs& expressions, const Change& change = nullptr);

  /// Of the likelihood with these arguments: the value on the model's scale that `in_units` makes
  /// the expected value. Where none exists, the median stands in.
  ir::Expr typical(const ir::Exprs& arguments);
  ir::Expr draw(const ir::Exprs& arguments);
  ir::Expr in_units(ir::Expr value) const;
  ir::Expr average(ir::Expr value) const;

 private:
  /// An Untransform for each row.
  struct Units {
    ir::Expr intercept;
    ir::Expr slope;
    ir::Expr outer_intercept;
    ir::Expr outer_slope;
    bool is_exponential = false;
  };

  Units units_of_response() const;
  bool is_linear() const;
  ir::Expr lattice(std::size_t mediator);
  ir::Expr sampled(std::size_t mediator, const ir::Exprs& arguments);
  ir::Expr value_of(std::size_t mediator, const ir::Exprs& arguments, const ir::Interval& limits);

  RowModel& rows_;
  ir::Random likelihood_;
  std::vector<Mediator> mediators_;
  Units units_;
  std::optional<ir::Axis> sample_;
  ir::Exprs lattices_;  // for each mediator that lies on one
};

}  // namespace cenote
