#pragma once

#include "compiler/ir/primitive.h"

namespace cenote::ir {

/// A recurrence: the same scalar step for each level of one axis in turn, in each of some
/// independent series. Its reverse sweep is another loop, which runs backwards.
class Loop : public Primitive {
 public:
  /// Element `offset` of an array at the first level of the first series. A step reaches the
  /// element that is `lag` levels before its own, or else that at the first level.
  struct Place {
    std::size_t array;  // among the operands, and then the results
    std::size_t offset = 0;
    std::size_t lag = 0;
  };
  struct Access {
    Expr value;  // in the step's graph: an Argument if it is read
    Place place;
  };
  struct Form {
    std::shared_ptr<Graph> graph;
    Axis time;
    Axes series;
    std::vector<Axes> operands;
    std::vector<Axes> results;
    std::vector<Access> reads;
    std::vector<Access> writes;  // they follow all reads
    bool is_reverse = false;     // then results begin as 0, and writes add to them
  };
  /// How an array's elements follow from the level and the series.
  struct Strides {
    std::size_t of_time = 0;
    Indices start_of_series;
  };

  explicit Loop(Form form);

  const Form& form() const { return form_; }
  const Strides& strides(std::size_t array) const { return strides_[array]; }
  /// Of one step, operands first.
  const Exprs& nodes() const { return nodes_; }

  std::string name() const override { return form_.is_reverse ? "reverse_loop" : "loop"; }
  std::vector<Axes> result_axes() const override { return form_.results; }
  void run(const CallFrame& frame) const override;
  Exprs reverse(const CallNodes& forward, const Exprs& adjoints) const override;

 private:
  void take_step(const CallFrame& frame, std::size_t series, std::size_t level,
                 std::vector<double>& values) const;

  Form form_;
  std::vector<Strides> strides_;
  Exprs nodes_;
};

}  // namespace cenote::ir
