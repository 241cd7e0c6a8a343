#include "compiler/codegen/host.h"

#include <cmath>
#include <map>

#include "compiler/ir/distributions/window.h"
#include "math/libmvec.h"
#include "math/processor.h"
#include "math/special.h"
#include "math/tails.h"

namespace cenote::codegen {
namespace {

using ir::Op;

const void* address(double (*function)(double)) { return reinterpret_cast<const void*>(function); }

}  // namespace

std::size_t native_lanes() { return math::has_avx2() ? 4 : 2; }

std::size_t widest_lanes() { return math::has_avx512() ? 8 : native_lanes(); }

const void* scalar_routine(Op op) {
  switch (op) {
    case Op::Exp:
      return address(::exp);
    case Op::Expm1:
      return address(::expm1);
    case Op::Log:
      return address(::log);
    case Op::Log1p:
      return address(::log1p);
    case Op::Tanh:
      return address(::tanh);
    case Op::Sin:
      return address(::sin);
    case Op::Cos:
      return address(::cos);
    case Op::Erf:
      return address(::erf);
    case Op::Atan2:
      return reinterpret_cast<const void*>(static_cast<double (*)(double, double)>(::atan2));
    case Op::Lgamma:
      return address(math::log_gamma);
    case Op::Digamma:
      return address(math::digamma);
    case Op::LogGammaPeak:
      return address(math::log_gamma_peak);
    case Op::LogGammaPeakSlope:
      return address(math::log_gamma_peak_slope);
    case Op::LogNormalCdf:
      return address(math::log_normal_cdf);
    case Op::LogStudentCdf:
      return reinterpret_cast<const void*>(math::log_student_cdf);
    case Op::LogGammaP:
      return reinterpret_cast<const void*>(math::log_gamma_p);
    case Op::LogGammaQ:
      return reinterpret_cast<const void*>(math::log_gamma_q);
    case Op::LogBetaI:
      return reinterpret_cast<const void*>(math::log_beta_i);
    case Op::LogWindow:
      return reinterpret_cast<const void*>(ir::log_window);
    case Op::Power:
      return reinterpret_cast<const void*>(static_cast<double (*)(double, double)>(::pow));
    default:
      return nullptr;
  }
}

const void* vector_routine(Op op, std::size_t lanes) {
  static const std::map<Op, const char*> names = {
      {Op::Exp, "v_exp"}, {Op::Expm1, "v_expm1"}, {Op::Log, "v_log"},   {Op::Tanh, "v_tanh"},
      {Op::Sin, "v_sin"}, {Op::Cos, "v_cos"},     {Op::Power, "vv_pow"}};
  return names.contains(op) ? math::from_libmvec(names.at(op), lanes) : nullptr;
}

const void* vector_erfc(std::size_t lanes) { return math::from_libmvec("v_erfc", lanes); }

}  // namespace cenote::codegen
