#include "compiler/passes/gaussian/primitives.h"

#include <algorithm>
#include <limits>

#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"

namespace cenote::passes {
namespace {

using ir::Axes;
using Kind = RegressionInput::Kind;

Axes memory_axes(ir::Graph& graph, std::size_t size) {
  return {graph.add_axis("memory", size, ir::Axis::Rank::Inner)};
}

class Fold : public ir::Primitive {
 public:
  Fold(std::shared_ptr<const math::RegressionShape> shape, const ir::Exprs& columns,
       std::vector<FlatColumn> flat)
      : shape_(std::move(shape)),
        flat_(std::move(flat)),
        axes_(memory_axes(*columns[0]->graph, math::FoldedRows<double>::size(*shape_))) {
    for (const ir::Expr block : columns) {
      widths_.push_back(size_of(block->axes) / shape_->row_count);
    }
  }

  std::string name() const override { return "fold_rows"; }
  std::vector<Axes> result_axes() const override { return {axes_}; }

  void run(const ir::CallFrame& frame) const override {
    std::vector<const double*> columns;
    std::vector<std::size_t> strides;
    for (std::size_t block = 0; block < widths_.size(); ++block) {
      for (std::size_t j = 0; j < widths_[block]; ++j) {
        columns.push_back(frame.operands[block] + j);
        strides.push_back(widths_[block]);
      }
    }
    require_independent_flat_columns(columns, strides);
    math::fold_rows(*shape_, columns, strides, {*shape_, frame.results[0]});
  }

 private:
  void require_independent_flat_columns(const std::vector<const double*>& all,
                                        const std::vector<std::size_t>& all_strides) const {
    if (flat_.empty()) {
      return;
    }
    std::vector<const double*> columns;
    std::vector<std::size_t> strides;
    for (const FlatColumn& flat : flat_) {
      columns.push_back(all[flat.column]);
      strides.push_back(all_strides[flat.column]);
    }
    if (const auto found = math::first_dependent_column(shape_->row_count, columns, strides)) {
      throw UserError(flat_[*found].span,
                      "the data cannot tell " + flat_[*found].coefficient +
                          " from the other effects with flat priors, so there is no posterior; "
                          "give it a proper "
                          "prior, or remove a column that the others reproduce");
    }
  }

  std::shared_ptr<const math::RegressionShape> shape_;
  std::vector<FlatColumn> flat_;
  Axes axes_;
  std::vector<std::size_t> widths_;
};

/// Its operands are the inputs, then the folded rows. Its results are a scalar, one for each
/// input, and memory to work in.
class RegressionPrimitive : public ir::Primitive {
 public:
  explicit RegressionPrimitive(const RegressionCall& call) : shape_(call.shape) {
    for (const RegressionInput& input : call.inputs) {
      const std::size_t width = size_of(input.inner);
      ports_.push_back({input.kind, input.first_column, width,
                        has(input.value->axes - input.inner, call.group) ? width : 0});
    }
    memory_ = memory_axes(*call.folded->graph, math::Regression::memory_size(*shape_));
  }

 protected:
  struct Port {
    Kind kind;
    std::size_t first_column;
    std::size_t width;
    std::size_t group_stride;  // 0 if all groups have the same
  };

  /// Calls `copy(element of the operand, element of the kernel's array)` for all pairs.
  template <typename Copy>
  void for_each_element(const Port& port, const Copy& copy) const {
    const std::size_t groups = shape_->slot_of_group.size();
    const std::size_t lanes = shape_->lanes;
    if (port.kind == Kind::Precision) {
      for (std::size_t j = 0; j < port.width; ++j) {
        copy(j, port.first_column + j);
      }
    } else if (port.kind == Kind::InverseScale) {
      for (std::size_t group = 0; group < groups; ++group) {
        copy(group * port.group_stride, shape_->slot_of_group[group]);
      }
    } else if (port.kind != Kind::Offset) {
      for (std::size_t group = 0; group < groups; ++group) {
        const std::size_t first = shape_->place_of(group) + port.first_column * lanes;
#pragma GCC unroll 4
        for (std::size_t j = 0; j < port.width; ++j) {
          copy(group * port.group_stride + j, first + j * lanes);
        }
      }
    }
  }

  static double* array_of(const math::RegressionInputs& arrays, Kind kind) {
    switch (kind) {
      case Kind::Mean:
        return arrays.mean;
      case Kind::Scale:
        return arrays.prior_sd;
      case Kind::Precision:
        return arrays.precision;
      default:
        return arrays.inverse_scale;
    }
  }

  math::Regression loaded(const ir::CallFrame& frame) const {
    math::Regression regression(*shape_, frame.operands[ports_.size()],
                                frame.results[ports_.size() + 1]);
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      double* array = array_of(regression.inputs(), ports_[i].kind);
      const double* operand = frame.operands[i];
      for_each_element(ports_[i],
                       [=](std::size_t from, std::size_t to) { array[to] = operand[from]; });
    }
    return regression;
  }

  /// The offset, if there is one, is the last input.
  const double* offset_of(const ir::CallFrame& frame) const {
    return shape_->has_offset ? frame.operands[ports_.size() - 1] : nullptr;
  }

  const std::vector<Port>& ports() const { return ports_; }

  std::vector<Axes> around(std::vector<Axes> for_inputs) const {
    for_inputs.insert(for_inputs.begin(), Axes());
    for_inputs.push_back(memory_);
    return for_inputs;
  }

 private:
  std::shared_ptr<const math::RegressionShape> shape_;
  std::vector<Port> ports_;
  Axes memory_;
};

class LogDensity : public RegressionPrimitive {
 public:
  explicit LogDensity(const RegressionCall& call) : RegressionPrimitive(call) {
    for (const RegressionInput& input : call.inputs) {
      input_axes_.push_back(input.value->axes);
    }
  }

  std::string name() const override { return "regression_log_density"; }
  std::vector<Axes> result_axes() const override { return around(input_axes_); }
  std::optional<std::size_t> derivative_result(std::size_t operand) const override {
    return operand + 1;
  }

  void run(const ir::CallFrame& frame) const override {
    math::Regression regression = loaded(frame);
    *frame.results[0] = regression.log_density(offset_of(frame), frame.results[ports().size()]);
    for (std::size_t i = 0; i < ports().size(); ++i) {
      if (ports()[i].kind == Kind::Offset) {
        continue;
      }
      const double* array = array_of(regression.derivatives(), ports()[i].kind);
      double* result = frame.results[i + 1];
      if (ports()[i].group_stride > 0) {
        for_each_element(ports()[i],
                         [=](std::size_t to, std::size_t from) { result[to] = array[from]; });
        continue;
      }
      std::fill_n(result, ports()[i].width, 0.0);
      for_each_element(ports()[i],
                       [=](std::size_t to, std::size_t from) { result[to] += array[from]; });
    }
  }

 private:
  std::vector<Axes> input_axes_;
};

/// After the results that both have come the totals, one for each input.
class Draws : public RegressionPrimitive {
 public:
  explicit Draws(const RegressionCall& call) : RegressionPrimitive(call) {
    for (const RegressionInput& input : call.inputs) {
      effect_axes_.push_back(input.kind == Kind::Scale ? input.inner | Axes{call.group}
                                                       : input.inner);
    }
  }

  std::string name() const override { return "regression_draws"; }
  std::vector<Axes> result_axes() const override {
    std::vector<Axes> all = around(effect_axes_);
    all.insert(all.end(), effect_axes_.begin(), effect_axes_.end());
    return all;
  }
  bool is_random() const override { return true; }

  void run(const ir::CallFrame& frame) const override {
    const math::Regression::Draw drawn = loaded(frame).draw(offset_of(frame), *frame.rng);
    for (std::size_t i = 0; i < ports().size(); ++i) {
      Port port = ports()[i];
      if (port.kind != Kind::Scale && port.kind != Kind::Precision) {
        continue;
      }
      port.group_stride = port.width;
      store(port, drawn.deviations, frame.results[i + 1]);
      double* totals = frame.results[ports().size() + 2 + i];
      if (drawn.totals) {
        store(port, *drawn.totals, totals);
      } else {
        std::fill_n(totals, size_of(effect_axes_[i]), std::numeric_limits<double>::quiet_NaN());
      }
    }
  }

 private:
  void store(const Port& port, const math::Regression::Effects& effects, double* result) const {
    const double* array = port.kind == Kind::Scale ? effects.local : effects.shared;
    for_each_element(port, [=](std::size_t to, std::size_t from) { result[to] = array[from]; });
  }

  std::vector<Axes> effect_axes_;
};

template <typename Operation>
ir::Exprs results_of(const RegressionCall& call) {
  ir::Exprs operands;
  for (const RegressionInput& input : call.inputs) {
    operands.push_back(input.value);
  }
  operands.push_back(call.folded);
  return ir::call(std::make_shared<const Operation>(call), operands);
}

}  // namespace

ir::Expr fold_columns(std::shared_ptr<const math::RegressionShape> shape, const ir::Exprs& columns,
                      std::vector<FlatColumn> flat) {
  return ir::call(std::make_shared<const Fold>(std::move(shape), columns, std::move(flat)),
                  columns)[0];
}

ir::Expr regression_log_density(const RegressionCall& call) {
  return results_of<LogDensity>(call)[0];
}

std::vector<DrawnEffects> regression_draws(const RegressionCall& call) {
  const ir::Exprs results = results_of<Draws>(call);
  std::vector<DrawnEffects> draws(call.inputs.size());
  for (std::size_t i = 0; i < draws.size(); ++i) {
    draws[i] = {results[i + 1], results[draws.size() + 2 + i]};
  }
  return draws;
}

}  // namespace cenote::passes
