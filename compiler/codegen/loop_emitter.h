#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>

#include "compiler/codegen/arithmetic_emitter.h"
#include "compiler/codegen/plan.h"

namespace cenote::codegen {

/// A vector's worth of ones, then of zeros.
inline const double* lane_window() {
  static const std::vector<double> window = [] {
    std::vector<double> signs(vector_slack, 1);
    signs.resize(2 * vector_slack);
    return signs;
  }();
  return window.data();
}

/// What all kernels of one generated function share.
struct FunctionScope {
  Builder& builder;
  const Plan& plan;
  const Procedure& procedure;
  Value* prepared;
  Value* own;
  bool vector_math;

  Value* address_of(ir::Expr array) const {
    if (array->op == ir::Op::Data) {
      return pointer_to(builder, array->data->storage());
    }
    return builder.CreateConstInBoundsGEP1_64(
        builder.getDoubleTy(), array->varies() ? own : prepared, plan.offsets.at(array));
  }
};

/// A counted loop of at least one step.
/// `body` gets the counter, and the block before the loop or null if there is one step only.
template <typename Body>
void emit_loop(Builder& builder, std::size_t extent, std::size_t step, const Body& body) {
  if (extent <= step) {
    body(builder.getInt64(0), nullptr);
    return;
  }
  llvm::BasicBlock* before = builder.GetInsertBlock();
  auto* loop = llvm::BasicBlock::Create(builder.getContext(), "loop", before->getParent());
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* counter = builder.CreatePHI(builder.getInt64Ty(), 2);
  counter->addIncoming(builder.getInt64(0), before);
  body(counter, before);
  Value* next = builder.CreateNSWAdd(counter, builder.getInt64(step));
  counter->addIncoming(next, builder.GetInsertBlock());
  auto* after = llvm::BasicBlock::Create(builder.getContext(), "after", before->getParent());
  builder.CreateCondBr(builder.CreateICmpSLT(next, builder.getInt64(extent)), loop, after);
  builder.SetInsertPoint(after);
}

/// Emits one kernel as a nest of loops, the innermost on vectors. That loop has no scalar tail: it
/// runs past the end of a row, where stores are overwritten by the next row or land in the slack
/// after the array, and sums mask those lanes out.
class LoopEmitter {
 public:
  LoopEmitter(const FunctionScope& scope, const Kernel& kernel)
      : scope_(scope),
        builder_(scope.builder),
        kernel_(kernel),
        inner_(kernel.domain.empty() ? ir::Axis{.extent = 1} : kernel.domain.back()),
        accesses_(find_accesses()),
        lanes_(choose_lanes()),
        math_(builder_, lanes_, scope.vector_math) {}

  void emit() {
    for (const ir::Expr node : kernel_.nodes) {
      if (accumulates_in_memory(node)) {
        builder_.CreateMemSet(scope_.address_of(node), builder_.getInt8(0),
                              ir::size_of(node->axes) * sizeof(double), llvm::Align(8));
      }
    }
    if (ir::size_of(kernel_.domain) > 0) {
      emit_nest(0);
    }
  }

 private:
  /// One axis of an array: how the loops choose a position along it, and what a step is worth.
  struct Subscript {
    ir::IndexMap map;
    std::size_t stride;
  };

  /// How a node is read from memory, or written to it.
  struct Access {
    ir::Expr array;
    std::vector<Subscript> outer;
    std::vector<Subscript> inner;  // those that move with the innermost loop
    Value* row_start = nullptr;

    bool is_contiguous() const {
      return inner.size() == 1 && inner[0].map.table == nullptr && inner[0].stride == 1;
    }
    bool is_bytes() const { return array->op == ir::Op::Data && array->data->is_compact(); }
  };

  Access access_to(ir::Expr array, const ir::IndexMaps& maps) const {
    Access access{array};
    std::size_t stride = 1;
    for (std::size_t i = array->axes.size(); i-- > 0; stride *= array->axes[i].extent) {
      const ir::IndexMap map = ir::map_onto(maps, array->axes[i]);
      (map.source == inner_ ? access.inner : access.outer).push_back({map, stride});
    }
    return access;
  }

  /// By node number, so that the code is the same in every run.
  std::map<std::size_t, Access> find_accesses() const {
    const ir::ExprSet members(kernel_.nodes.begin(), kernel_.nodes.end());
    std::map<std::size_t, Access> accesses;
    for (const ir::Expr node : kernel_.nodes) {
      if (scope_.procedure.stored.contains(node)) {
        accesses[node->id] = access_to(node, node->maps);
      }
      for (const ir::Expr operand : node->operands) {
        if (members.contains(operand) || operand->op == ir::Op::Literal) {
          continue;
        }
        accesses[operand->id] = operand->op == ir::Op::Gather
                                    ? access_to(operand->operands[0], operand->maps)
                                    : access_to(operand, {});
      }
    }
    return accesses;
  }

  unsigned choose_lanes() const {
    const auto is_looked_up = [](const Subscript& subscript) {
      return subscript.map.table != nullptr;
    };
    bool is_plain = true;
    for (const auto& [id, access] : accesses_) {
      if (access.inner.empty() || access.is_contiguous()) {
        continue;
      }
      // A strided access would run far beyond the slack.
      if (!std::ranges::all_of(access.inner, is_looked_up)) {
        return 1;
      }
      is_plain = false;
    }
    if (inner_.extent == 1) {
      return 1;
    }
    for (const ir::Expr node : kernel_.nodes) {
      is_plain = is_plain && scalar_routine(node->op) == nullptr && node->op != ir::Op::InvLogit;
    }
    // A short body in a long loop waits on its own additions, unless it keeps several sums.
    constexpr std::size_t short_body = 4;
    const bool unrolls =
        is_plain && kernel_.nodes.size() <= short_body && inner_.extent >= 4 * vector_slack;
    if (unrolls) {
      return vector_slack;
    }
    return inner_.extent >= 4 * vector_slack ? widest_lanes() : native_lanes();
  }

  bool accumulates_in_register(ir::Expr node) const {
    return node->op == ir::Op::Reduce && accesses_.at(node->id).inner.empty();
  }
  bool accumulates_in_memory(ir::Expr node) const {
    return node->op == ir::Op::Reduce && !(accumulates_in_register(node) && node->maps.empty() &&
                                           node->summed == ir::Axes{inner_});
  }

  void emit_nest(std::size_t depth) {
    if (depth + 1 < kernel_.domain.size()) {
      emit_loop(builder_, kernel_.domain[depth].extent, 1, [&](Value* counter, llvm::BasicBlock*) {
        counters_[kernel_.domain[depth].id] = counter;
        emit_nest(depth + 1);
      });
      return;
    }
    for (auto& [id, access] : accesses_) {
      access.row_start = advance(access, scope_.address_of(access.array), access.outer, 0);
    }
    emit_loop(builder_, inner_.extent, lanes_,
              [&](Value* counter, llvm::BasicBlock* before) { emit_body(counter, before); });
    for (const ir::Expr node : kernel_.nodes) {
      if (accumulates_in_register(node)) {
        finish_sum(node);
      }
    }
  }

  void emit_body(Value* counter, llvm::BasicBlock* before) {
    counters_[inner_.id] = counter;
    std::unordered_map<ir::Expr, llvm::PHINode*> sums;
    for (const ir::Expr node : kernel_.nodes) {
      if (before == nullptr || !accumulates_in_register(node)) {
        continue;
      }
      sums[node] = builder_.CreatePHI(math_.type(), 2);
      sums[node]->addIncoming(math_.number(0), before);
    }
    math_.set_live_lanes(inner_.extent % lanes_ == 0 ? nullptr : live_lanes(counter));
    for (const ir::Expr node : kernel_.nodes) {
      emit_node(node);
      if (const auto sum = sums.find(node); sum != sums.end()) {
        values_[node] = builder_.CreateFAdd(sum->second, values_.at(node));
        sum->second->addIncoming(values_.at(node), builder_.GetInsertBlock());
      }
    }
  }

  /// Read from a table, which is cheaper to compile and to run than comparing a vector of counters.
  Value* live_lanes(Value* counter) const {
    Value* left = builder_.CreateSub(builder_.getInt64(inner_.extent), counter);
    Value* most = builder_.getInt64(vector_slack);
    Value* start = builder_.CreateSub(
        most, builder_.CreateSelect(builder_.CreateICmpSLT(left, most), left, most));
    Value* place =
        builder_.CreateGEP(builder_.getDoubleTy(), pointer_to(builder_, lane_window()), start);
    return builder_.CreateFCmpOGT(builder_.CreateAlignedLoad(math_.type(), place, llvm::Align(8)),
                                  math_.number(0));
  }

  void emit_node(ir::Expr node) {
    std::vector<Value*> operands;
    for (const ir::Expr operand : node->operands) {
      operands.push_back(value_of(operand));
    }
    if (node->op != ir::Op::Reduce) {
      Value* value = values_[node] = math_.emit(node->op, operands);
      if (scope_.procedure.stored.contains(node)) {
        builder_.CreateAlignedStore(value, element(accesses_.at(node->id), 0), llvm::Align(8));
      }
      return;
    }
    Value* addend = values_[node] = math_.in_live_lanes(operands[0], 0);
    const Access& access = accesses_.at(node->id);
    if (access.is_contiguous()) {
      add_to(element(access, 0), addend);
    } else if (!access.inner.empty()) {
      for (unsigned lane = 0; lane < lanes_; ++lane) {
        add_to(element(access, lane), math_.lane(addend, lane));
      }
    }
  }

  void finish_sum(ir::Expr node) {
    Value* total = values_.at(node);
    if (lanes_ > 1) {
      llvm::CallInst* across = builder_.CreateFAddReduce(
          llvm::ConstantFP::getNegativeZero(builder_.getDoubleTy()), total);
      across->setHasAllowReassoc(true);
      total = across;
    }
    Value* place = accesses_.at(node->id).row_start;
    if (accumulates_in_memory(node)) {
      add_to(place, total);
    } else {
      builder_.CreateAlignedStore(total, place, llvm::Align(8));
    }
  }

  void add_to(Value* place, Value* addend) const {
    Value* old = builder_.CreateAlignedLoad(addend->getType(), place, llvm::Align(8));
    builder_.CreateAlignedStore(builder_.CreateFAdd(old, addend), place, llvm::Align(8));
  }

  llvm::Type* element_type(const Access& access) const {
    return access.is_bytes() ? builder_.getInt8Ty() : builder_.getDoubleTy();
  }

  Value* advance(const Access& access, Value* start, const std::vector<Subscript>& subscripts,
                 unsigned lane) const {
    for (const auto& [map, stride] : subscripts) {
      Value* position = counters_.at(map.source.id);
      if (map.table != nullptr) {
        Value* entry = builder_.CreateGEP(
            builder_.getInt32Ty(), pointer_to(builder_, map.table->entries.data()), position);
        entry = builder_.CreateConstGEP1_32(builder_.getInt32Ty(), entry, lane);
        position = builder_.CreateZExt(builder_.CreateLoad(builder_.getInt32Ty(), entry),
                                       builder_.getInt64Ty());
      }
      start = builder_.CreateGEP(
          element_type(access), start,
          stride == 1 ? position : builder_.CreateMul(position, builder_.getInt64(stride)));
    }
    return start;
  }

  Value* element(const Access& access, unsigned lane) const {
    return advance(access, access.row_start, access.inner, lane);
  }

  Value* load(const Access& access, unsigned lane, bool is_vector) const {
    llvm::Type* type = is_vector ? math_.widen(element_type(access)) : element_type(access);
    Value* value = builder_.CreateAlignedLoad(type, element(access, lane),
                                              llvm::Align(access.is_bytes() ? 1 : 8));
    return access.is_bytes()
               ? builder_.CreateUIToFP(value, is_vector ? math_.type() : builder_.getDoubleTy())
               : value;
  }

  Value* value_of(ir::Expr node) {
    if (node->op == ir::Op::Literal) {
      return math_.number(node->literal);
    }
    Value*& value = values_[node];
    if (value != nullptr) {
      return value;
    }
    const Access& access = accesses_.at(node->id);
    if (access.is_contiguous()) {
      value = load(access, 0, true);
    } else if (access.inner.empty() && lanes_ > 1) {
      value = builder_.CreateVectorSplat(lanes_, load(access, 0, false));
    } else {
      value = math_.from_lanes([&](unsigned lane) { return load(access, lane, false); });
    }
    return value;
  }

  const FunctionScope& scope_;
  Builder& builder_;
  const Kernel& kernel_;
  ir::Axis inner_;
  std::map<std::size_t, Access> accesses_;
  unsigned lanes_;
  ArithmeticEmitter math_;
  std::map<int, Value*> counters_;
  std::unordered_map<ir::Expr, Value*> values_;
};

}  // namespace cenote::codegen
