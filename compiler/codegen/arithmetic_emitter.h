#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include <llvm/IR/IRBuilder.h>

#include "compiler/codegen/host.h"
#include "math/special.h"
#include "support/error.h"

namespace cenote::codegen {

using Builder = llvm::IRBuilder<>;
using llvm::Value;

/// The code runs in this process only, so it can name data and functions by their addresses.
inline Value* pointer_to(Builder& builder, const void* address) {
  return builder.CreateIntToPtr(builder.getInt64(reinterpret_cast<std::uintptr_t>(address)),
                                builder.getPtrTy());
}

/// Emits element-by-element operations on `lanes` doubles at once.
class ArithmeticEmitter {
 public:
  ArithmeticEmitter(Builder& builder, unsigned lanes, bool vector_math)
      : builder_(builder), lanes_(lanes), vector_math_(vector_math) {}

  llvm::Type* widen(llvm::Type* scalar) const {
    return lanes_ == 1 ? scalar : llvm::FixedVectorType::get(scalar, lanes_);
  }
  llvm::Type* type() const { return widen(builder_.getDoubleTy()); }
  Value* number(double value) const { return llvm::ConstantFP::get(type(), value); }

  /// Says which lanes lie within the array; null if all do.
  void set_live_lanes(Value* mask) { live_ = mask; }
  Value* in_live_lanes(Value* value, double elsewhere) const {
    return live_ != nullptr ? builder_.CreateSelect(live_, value, number(elsewhere)) : value;
  }

  Value* lane(Value* vector, unsigned index) const {
    return lanes_ == 1 ? vector : builder_.CreateExtractElement(vector, index);
  }

  template <typename Make>
  Value* from_lanes(const Make& make) const {
    if (lanes_ == 1) {
      return make(0U);
    }
    Value* vector = llvm::PoisonValue::get(type());
    for (unsigned i = 0; i < lanes_; ++i) {
      vector = builder_.CreateInsertElement(vector, make(i), i);
    }
    return vector;
  }

  Value* emit(ir::Op op, const std::vector<Value*>& operands) const {
    using ir::Op;
    Value* a = operands.front();
    Value* b = operands.back();
    switch (op) {
      case Op::Broadcast:
        return a;
      case Op::Add:
        return builder_.CreateFAdd(a, b);
      case Op::Subtract:
        return builder_.CreateFSub(a, b);
      case Op::ExpExcess:
        return exp_excess(a, b);
      case Op::Multiply:
        return builder_.CreateFMul(a, b);
      case Op::Divide:
        return builder_.CreateFDiv(a, b);
      case Op::Negate:
        return builder_.CreateFNeg(a);
      case Op::Sqrt:
        return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
      case Op::Abs:
        return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
      case Op::Floor:
        return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
      case Op::Min:
        return first_if(builder_.CreateFCmpOLT(a, b), a, b);
      case Op::Max:
        return first_if(builder_.CreateFCmpOGT(a, b), a, b);
      case Op::Less:
        return as_number(builder_.CreateFCmpOLT(a, b));
      case Op::LessEqual:
        return as_number(builder_.CreateFCmpOLE(a, b));
      case Op::Equal:
        return as_number(builder_.CreateFCmpOEQ(a, b));
      case Op::NotEqual:
        return as_number(builder_.CreateFCmpUNE(a, b));
      case Op::Select:
        return builder_.CreateSelect(as_condition(a), operands[1], b);
      case Op::InvLogit:
        return inv_logit(a);
      case Op::Log1p:
        return uses_vector_math() ? log1p(a) : call_routine(op, operands);
      case Op::LogNormalCdf:
        return uses_vector_math() && vector_erfc(lanes_) != nullptr ? log_normal_cdf(a)
                                                                    : call_routine(op, operands);
      default:
        return call_routine(op, operands);
    }
  }

 private:
  Value* as_number(Value* condition) const {
    return builder_.CreateSelect(condition, number(1), number(0));
  }

  Value* as_condition(Value* value) const {
    auto* choice = llvm::dyn_cast<llvm::SelectInst>(value);
    const bool is_comparison = choice != nullptr && choice->getTrueValue() == number(1) &&
                               choice->getFalseValue() == number(0);
    return is_comparison ? choice->getCondition() : builder_.CreateFCmpUNE(value, number(0));
  }

  /// NaN on either side gives NaN.
  Value* first_if(Value* condition, Value* a, Value* b) const {
    return builder_.CreateSelect(builder_.CreateOr(condition, builder_.CreateFCmpUNO(a, a)), a, b);
  }

  Value* inv_logit(Value* x) const {
    Value* small = call_routine(ir::Op::Exp, {builder_.CreateFNeg(emit(ir::Op::Abs, {x}))});
    Value* top = builder_.CreateSelect(builder_.CreateFCmpOGT(x, number(0)), number(1), small);
    return builder_.CreateFDiv(top, builder_.CreateFAdd(number(1), small));
  }

  /// libmvec's would be the dearest part of a logistic likelihood. With 1 + x = 2^k (1 + f) and
  /// s = f / (2 + f), this is k log 2 + 2 atanh(s), to about two units in the last place.
  Value* log1p(Value* x) const {
    constexpr std::uint64_t bits_of_one = 0x3ffULL << 52U;
    constexpr auto bits_of_root_half = std::bit_cast<std::uint64_t>(1 / std::numbers::sqrt2);
    constexpr std::array even_terms{2.0 / 3, 2.0 / 7, 2.0 / 11, 2.0 / 15, 2.0 / 19};
    constexpr std::array odd_terms{2.0 / 5, 2.0 / 9, 2.0 / 13, 2.0 / 17, 2.0 / 21};
    llvm::Type* integers = widen(builder_.getInt64Ty());
    const auto integer = [&](std::uint64_t value) {
      return llvm::ConstantInt::get(integers, value);
    };
    const auto as_double = [&](Value* bits) { return builder_.CreateBitCast(bits, type()); };

    Value* sum = builder_.CreateFAdd(number(1), x);
    Value* exponent =
        builder_.CreateLShr(builder_.CreateAdd(builder_.CreateBitCast(sum, integers),
                                               integer(bits_of_one - bits_of_root_half)),
                            52);
    Value* k = builder_.CreateFSub(
        as_double(builder_.CreateOr(exponent, integer(std::bit_cast<std::uint64_t>(0x1p52)))),
        number(0x1p52 + 1023));
    // This is 4 / 2^k, since 1 / 2^k may be too small for a double. So f is from x, and not from
    // the rounded sum.
    Value* power = as_double(builder_.CreateShl(builder_.CreateSub(integer(2048), exponent), 52));
    Value* f = builder_.CreateFAdd(
        builder_.CreateFMul(builder_.CreateFMul(x, power), number(0.25)),
        builder_.CreateFSub(builder_.CreateFMul(power, number(0.25)), number(1)));
    Value* s = builder_.CreateFDiv(f, builder_.CreateFAdd(number(2), f));
    Value* square = builder_.CreateFMul(s, s);
    Value* fourth = builder_.CreateFMul(square, square);
    Value* series = builder_.CreateFAdd(polynomial(fourth, even_terms),
                                        builder_.CreateFMul(square, polynomial(fourth, odd_terms)));
    // 2 s is f - s f.
    Value* of_f = builder_.CreateFSub(
        f, builder_.CreateFMul(s, builder_.CreateFSub(f, builder_.CreateFMul(square, series))));
    Value* result = builder_.CreateFAdd(builder_.CreateFMul(k, number(std::numbers::ln2)), of_f);

    Value* at_or_below = builder_.CreateSelect(builder_.CreateFCmpOEQ(x, number(-1)),
                                               number(-HUGE_VAL), number(NAN));
    return builder_.CreateSelect(
        builder_.CreateFCmpOGT(x, number(-1)),
        builder_.CreateSelect(builder_.CreateFCmpOLT(x, number(HUGE_VAL)), result, x), at_or_below);
  }

  bool uses_vector_math() const {
    return vector_math_ && lanes_ >= native_lanes() && lanes_ <= widest_lanes();
  }

  /// The coefficients begin with the constant.
  Value* polynomial(Value* x, std::span<const double> coefficients) const {
    Value* sum = number(coefficients.back());
    for (std::size_t i = coefficients.size() - 1; i-- > 0;) {
      sum = builder_.CreateFAdd(builder_.CreateFMul(sum, x), number(coefficients[i]));
    }
    return sum;
  }

  /// As math::log_normal_cdf, with one erfc and one logarithm for all lanes and all its cases.
  Value* log_normal_cdf(Value* any_z) const {
    constexpr double erfc_underflows = 37;
    constexpr std::array log_complement_series{0.0, -1.0, -1.0 / 2, -1.0 / 3, -1.0 / 4, -1.0 / 5};
    constexpr std::array mills_ratio_series{1.0, -1.0, 3.0, -15.0, 105.0};
    Value* z = in_live_lanes(any_z, 1);
    Value* distance = emit(ir::Op::Abs, {z});
    Value* is_far = builder_.CreateFCmpOGT(distance, number(erfc_underflows));
    Value* argument = builder_.CreateFMul(builder_.CreateSelect(is_far, number(1), distance),
                                          number(1 / std::numbers::sqrt2));
    Value* beyond = builder_.CreateFMul(call(vector_erfc(lanes_), {argument}),
                                        builder_.CreateSelect(is_far, number(0), number(0.5)));
    Value* inverse = builder_.CreateFDiv(number(1), distance);
    Value* far_ratio = builder_.CreateFMul(
        polynomial(builder_.CreateFMul(inverse, inverse), mills_ratio_series), inverse);
    Value* far_log_density = polynomial(builder_.CreateFMul(z, z),
                                        std::array{-std::log(2 * std::numbers::pi) / 2, -0.5});

    Value* is_above = builder_.CreateFCmpOGT(z, number(0));
    Value* logarithm = call_routine(
        ir::Op::Log, {builder_.CreateSelect(is_above, builder_.CreateFSub(number(1), beyond),
                                            builder_.CreateSelect(is_far, far_ratio, beyond))});
    Value* above = builder_.CreateSelect(builder_.CreateFCmpOLT(beyond, number(1e-3)),
                                         polynomial(beyond, log_complement_series), logarithm);
    Value* below =
        builder_.CreateFAdd(logarithm, builder_.CreateSelect(is_far, far_log_density, number(0)));
    return builder_.CreateSelect(is_above, above, below);
  }

  Value* exp_excess(Value* x, Value* power) const {
    Value* series = polynomial(x, math::exp_excess_series);
    return builder_.CreateSelect(
        builder_.CreateFCmpOLT(emit(ir::Op::Abs, {x}), number(math::exp_excess_cancels)),
        builder_.CreateFMul(builder_.CreateFMul(x, x), series),
        builder_.CreateFSub(builder_.CreateFSub(power, number(1)), x));
  }

  Value* call(const void* routine, const std::vector<Value*>& operands) const {
    llvm::Type* value_type = operands[0]->getType();
    auto* signature =
        llvm::FunctionType::get(value_type, std::vector(operands.size(), value_type), false);
    return builder_.CreateCall(signature, pointer_to(builder_, routine), operands);
  }

  Value* call_routine(ir::Op op, std::vector<Value*> operands) const {
    ensure(scalar_routine(op) != nullptr, "every operation can be compiled");
    // What lies past an array's end would send the routine down its slow path for special values.
    for (Value*& operand : operands) {
      operand = llvm::isa<llvm::Constant>(operand) ? operand : in_live_lanes(operand, 1);
    }
    if (const void* routine = uses_vector_math() ? vector_routine(op, lanes_) : nullptr) {
      return call(routine, operands);
    }
    return from_lanes([&](unsigned index) {
      std::vector<Value*> scalars = operands;
      for (Value*& scalar : scalars) {
        scalar = lane(scalar, index);
      }
      return call(scalar_routine(op), scalars);
    });
  }

  Builder& builder_;
  unsigned lanes_;
  bool vector_math_;
  Value* live_ = nullptr;
};

}  // namespace cenote::codegen
