#include "compiler/autodiff/differentiate.h"

#include <algorithm>
#include <numbers>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/ir/primitive.h"
#include "compiler/ir/quick_scatter.h"
#include "math/special.h"
#include "support/error.h"

namespace cenote::ir {
namespace {

/// A root is infinitely steep at zero. Its argument stays exactly there only where the data put
/// it there, and then the root does not move at all.
Expr flat_at_zero(Expr argument, Expr slope) {
  return argument->sign == Sign::Positive ? slope : zero_where_zero(argument, slope);
}

/// The density over the distribution function. Far out their logarithms are huge, and a series
/// stands in.
Expr normal_hazard(Expr z, Expr log_cdf) {
  const Expr inverse = 1 / z;
  return select(less(z, literal(z, -100)), inverse * (2 * square(inverse) - 1) - z,
                exp(unit_normal(z) - log_cdf));
}

/// Of an operation whose first operand asks for its own derivatives.
Expr own_partial(Expr node, std::size_t i) {
  ensure(node->operands[0]->is_literal(0), "no operation has a second derivative");
  Exprs operands = node->operands;
  operands[0] = literal(node, static_cast<double>(i));
  return elementwise(node->op, operands);
}

/// Of a log tail by its variable: the density over the tail. So far out that their logarithms have
/// no digits to spare, the log tail is as steep as the log density.
Expr hazard(Expr log_tail, Expr log_density, Expr steepness) {
  return select(less(log_tail, literal(log_tail, -1e7)), steepness, exp(log_density - log_tail));
}

/// A closed form costs far less than the operation's own derivative, and serves for small shapes.
Expr tail_partial(Expr node, std::size_t i) {
  const Expr a = node->operands[1];
  const Expr x = node->operands.back();
  const bool is_by_variable = i + 1 == node->operands.size();
  if (is_by_variable && node->op == Op::LogStudentCdf) {
    return hazard(node, unit_student_t(x, a), -(a + 1) * x / (a + square(x)));
  }
  const auto is_small = [](Expr shape) { return is_known_within(shape, -1e4, 1e4); };
  if (!is_by_variable || !std::ranges::all_of(std::span(node->operands).first(i), is_small)) {
    return own_partial(node, i);
  }
  if (node->op == Op::LogBetaI) {
    const Expr b = node->operands[2];
    return hazard(node, lgamma(a + b) - lgamma(a) - lgamma(b) - a * softplus(-x) - b * softplus(x),
                  a);
  }
  const Expr size = hazard(node, a * x - exp(x) - lgamma(a), abs(a - exp(x)));
  return node->op == Op::LogGammaP ? size : -size;
}

/// The derivative of a smooth node by its operand `i`.
Expr partial(Expr node, std::size_t i) {
  const Expr a = node->operands.front();
  const Expr b = node->operands.back();
  switch (node->op) {
    case Op::Multiply:
      return i == 0 ? b : a;
    case Op::Divide:
      return i == 0 ? 1 / b : -(node * (1 / b));
    case Op::Power:
      return i == 0 ? flat_at_zero(a, zero_where_zero(b, b * pow(a, b - 1)))
                    : zero_where_zero(node, node * log(a));
    case Op::Exp:
      return node;
    case Op::Expm1:
      return exp(a);
    case Op::Log:
      return 1 / a;
    case Op::Log1p:
      return 1 / (1 + a);
    case Op::Sqrt:
      return flat_at_zero(a, 0.5 * (1 / node));
    case Op::Tanh:
      return 1 - square(node);
    case Op::Sin:
      return elementwise(Op::Cos, {a});
    case Op::Cos:
      return -elementwise(Op::Sin, {a});
    case Op::Atan2:
      return (i == 0 ? b : -a) / (square(a) + square(b));
    case Op::Erf:
      return 2 * std::numbers::inv_sqrtpi * exp(-square(a));
    case Op::InvLogit:
      return node * inv_logit(-a);
    case Op::Lgamma:
      return elementwise(Op::Digamma, {a});
    case Op::LogGammaPeak:
      return elementwise(Op::LogGammaPeakSlope, {a});
    case Op::ExpExcess:
      return select(less(abs(a), literal(a, math::exp_excess_cancels)), node + a, b - 1);
    case Op::LogNormalCdf:
      return normal_hazard(a, node);
    case Op::LogStudentCdf:
    case Op::LogGammaP:
    case Op::LogGammaQ:
    case Op::LogBetaI:
      return tail_partial(node, i);
    case Op::LogWindow:
      return own_partial(node, i);
    default:
      throw InternalError("an operation has no derivative");
  }
}

/// Which operand of a select, min or max is taken: the first of the two where this is not 0.
Expr takes_first(Expr node) {
  const Exprs& operands = node->operands;
  if (node->op == Op::Select) {
    return operands[0];
  }
  return node->op == Op::Min ? less(operands[0], operands[1]) : less(operands[1], operands[0]);
}

bool chooses(Expr node) {
  return node->op == Op::Select || node->op == Op::Min || node->op == Op::Max;
}

bool is_piecewise_constant(Expr node) {
  return node->op == Op::Floor || (node->op >= Op::Less && node->op <= Op::NotEqual);
}

/// Whether some elements of the operands may have no part in the node's value.
bool may_skip_elements(Expr node) {
  if (node->op != Op::Gather) {
    return chooses(node);
  }
  const IndexMap& first = node->maps[0];
  return node->maps.size() > 1 || has(node->operands[0]->axes, first.source) ||
         (first.table != nullptr && !first.table->is_onto);
}

class ReverseSweep {
 public:
  ReverseSweep(Expr scalar, const Exprs& arguments)
      : active_(dependents({scalar}, {arguments.begin(), arguments.end()})) {
    const Exprs nodes = reachable({scalar}, [](Expr node) { return !is_piecewise_constant(node); });
    const Exprs always = reachable({scalar}, [](Expr node) {
      return !may_skip_elements(node) && !is_piecewise_constant(node);
    });
    // What has no effect on the value is masked, since it may hold NaN or an infinite slope.
    unmasked_ = {always.begin(), always.end()};
    for (const Expr node : may_be_infinite(scalar)) {
      unmasked_.erase(node);
    }
    adjoints_[scalar] = literal(scalar, 1);
    for (std::size_t i = nodes.size(); i-- > 0;) {
      if (active_.contains(nodes[i]) && adjoints_.contains(nodes[i])) {
        propagate(nodes[i]);
      }
    }
  }

  Expr adjoint_of(Expr node) const {
    return adjoints_.contains(node) ? adjoints_.at(node) : literal(node, 0);
  }

 private:
  void propagate(Expr node) {
    const Expr adjoint = adjoints_.at(node);
    if (node->op == Op::Result) {
      adjoints_.try_emplace(node->operands[0], adjoint);  // only marks the call as reached
    } else if (node->op == Op::Call) {
      propagate_through_call(node);
    } else if (node->op == Op::Gather) {
      const Expr array = node->operands[0];
      const Axes kept = array->axes - targets_of(node->maps);
      add(array, scatter_without_waiting(adjoint, node->axes - kept, node->maps));
    } else if (node->op == Op::Reduce) {
      add_over(node->domain(), node->operands[0], gather(adjoint, node->maps));
    } else if (node->op == Op::ExpExcess) {
      // Its second operand is a function of the first, and the partial allows for that.
      add_over(node->axes, node->operands[0], contribution(node, 0, adjoint));
    } else if (!is_piecewise_constant(node)) {
      for (std::size_t i = node->op == Op::Select ? 1 : 0; i < node->operands.size(); ++i) {
        if (active_.contains(node->operands[i])) {
          add_over(node->axes, node->operands[i], contribution(node, i, adjoint));
        }
      }
    }
  }

  /// Its results are newer than a call, so their adjoints are complete.
  void propagate_through_call(Expr whole) {
    const CallNodes nodes{whole->operands, call(whole->primitive, whole->operands)};
    Exprs adjoints(nodes.results.size());
    std::ranges::transform(nodes.results, adjoints.begin(),
                           [&](Expr result) { return adjoint_of(result); });
    const Exprs by_operand = whole->primitive->reverse(nodes, adjoints);
    for (std::size_t i = 0; i < whole->operands.size(); ++i) {
      if (active_.contains(whole->operands[i])) {
        ensure(i < by_operand.size() && by_operand[i],
               "a primitive in a density has its derivatives");
        add(whole->operands[i], by_operand[i]);
      }
    }
  }

  Expr contribution(Expr node, std::size_t i, Expr adjoint) const {
    const Expr zero = literal(node, 0);
    if (chooses(node)) {
      const bool is_last = i + 1 == node->operands.size();
      return select(takes_first(node), is_last ? zero : adjoint, is_last ? adjoint : zero);
    }
    switch (node->op) {
      case Op::Add:
      case Op::Broadcast:
        return adjoint;
      case Op::Subtract:
        return i == 0 ? adjoint : -adjoint;
      case Op::Negate:
        return -adjoint;
      case Op::Abs:
        return select(less(zero, node->operands[0]), adjoint, -adjoint);
      default:
        break;
    }
    const Expr product = adjoint * partial(node, i);
    return unmasked_.contains(node) ? product : zero_where_zero(adjoint, product);
  }

  void add_over(const Axes& domain, Expr node, Expr amount) {
    add(node, sum(domain - node->axes, amount));
  }

  void add(Expr node, Expr amount) {
    const auto [entry, is_first] = adjoints_.emplace(node, amount);
    if (!is_first) {
      entry->second = entry->second + amount;
    }
  }

  ExprSet active_;
  ExprSet unmasked_;
  ExprMap adjoints_;
};

}  // namespace

Exprs differentiate(Expr scalar, const Exprs& arguments) {
  ensure(scalar->axes.empty(), "only a scalar has a gradient");
  const ReverseSweep sweep(scalar, arguments);
  Exprs gradient;
  for (const Expr argument : arguments) {
    gradient.push_back(broadcast(sweep.adjoint_of(argument), argument->axes));
  }
  return gradient;
}

}  // namespace cenote::ir
