#pragma once

#include <algorithm>
#include <unordered_map>

#include "compiler/codegen/loop_emitter.h"
#include "compiler/ir/loop.h"

namespace cenote::codegen {

/// Emits what `ir::Loop::run` does, in scalar code: each step waits for the one before.
class RecurrenceEmitter {
 public:
  /// `arrays` holds the operands, then the results.
  RecurrenceEmitter(const FunctionScope& scope, const ir::Loop& loop, const ir::Exprs& arrays)
      : builder_(scope.builder), loop_(loop), form_(loop.form()) {
    for (const ir::Expr array : arrays) {
      arrays_.push_back(scope.address_of(array));
    }
  }

  void emit() {
    for (std::size_t i = 0; form_.is_reverse && i < form_.results.size(); ++i) {
      const std::size_t result = form_.operands.size() + i;
      repeat(size_of(form_.results[i]), [&](Value* element) {
        builder_.CreateStore(llvm::ConstantFP::get(builder_.getDoubleTy(), 0),
                             advanced(arrays_[result], element));
      });
    }
    repeat(size_of(form_.series), [&](Value* series) {
      const std::vector<Value*> starts = starts_of(series);
      Value* last = builder_.getInt64(form_.time.extent - 1);
      repeat(form_.time.extent, [&](Value* step) {
        emit_step(starts, form_.is_reverse ? builder_.CreateSub(last, step) : step);
      });
    });
  }

 private:
  template <typename Body>
  void repeat(std::size_t count, const Body& body) {
    if (count > 0) {
      emit_loop(builder_, count, 1, [&](Value* index, llvm::BasicBlock*) { body(index); });
    }
  }

  Value* advanced(Value* address, Value* elements) const {
    return builder_.CreateGEP(builder_.getDoubleTy(), address, elements);
  }

  std::vector<Value*> starts_of(Value* series) const {
    std::vector<Value*> starts = arrays_;
    for (std::size_t i = 0; size_of(form_.series) > 1 && i < starts.size(); ++i) {
      Value* table = pointer_to(builder_, loop_.strides(i).start_of_series.data());
      llvm::Type* entry = builder_.getInt32Ty();
      Value* start = builder_.CreateLoad(entry, builder_.CreateGEP(entry, table, series));
      starts[i] = advanced(starts[i], builder_.CreateZExt(start, builder_.getInt64Ty()));
    }
    return starts;
  }

  Value* address_at(const std::vector<Value*>& starts, const ir::Loop::Place& place,
                    Value* level) const {
    if (place.lag > 0) {
      level = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, level,
                                             builder_.getInt64(place.lag));
    }
    Value* stride = builder_.getInt64(loop_.strides(place.array).of_time);
    return advanced(starts[place.array], builder_.CreateAdd(builder_.CreateMul(level, stride),
                                                            builder_.getInt64(place.offset)));
  }

  void emit_step(const std::vector<Value*>& starts, Value* level) const {
    const ArithmeticEmitter arithmetic(builder_, 1, false);
    std::unordered_map<ir::Expr, Value*> values;
    for (const auto& [input, place] : form_.reads) {
      values[input] = builder_.CreateLoad(arithmetic.type(), address_at(starts, place, level));
    }
    for (const ir::Expr node : loop_.nodes()) {
      std::vector<Value*> operands(node->operands.size());
      std::ranges::transform(node->operands, operands.begin(),
                             [&](ir::Expr operand) { return values.at(operand); });
      if (node->op != ir::Op::Argument) {
        values[node] = node->op == ir::Op::Literal ? arithmetic.number(node->literal)
                                                   : arithmetic.emit(node->op, operands);
      }
    }
    for (const auto& [output, place] : form_.writes) {
      Value* address = address_at(starts, place, level);
      Value* value = values.at(output);
      if (form_.is_reverse) {
        value = builder_.CreateFAdd(builder_.CreateLoad(arithmetic.type(), address), value);
      }
      builder_.CreateStore(value, address);
    }
  }

  Builder& builder_;
  const ir::Loop& loop_;
  const ir::Loop::Form& form_;
  std::vector<Value*> arrays_;
};

}  // namespace cenote::codegen
