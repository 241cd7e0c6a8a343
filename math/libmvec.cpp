#include "math/libmvec.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <dlfcn.h>
#include <fmt/format.h>

#include "math/lanes.h"

namespace cenote::math {
namespace {

/// The last few go through the same routine, so that a result does not depend on its place.
[[CENOTE_WITH_AVX2]] void apply_in_lanes(const void* routine, std::span<double> values) {
  const auto function =
      reinterpret_cast<Lanes::Vector (*)(Lanes::Vector)>(const_cast<void*>(routine));
  Lanes* const lanes = Lanes::over(values.data());
  for (std::size_t i = 0; i < values.size() / lane_count; ++i) {
    lanes[i].values = function(lanes[i].values);
  }
  if (const std::span rest = values.last(values.size() % lane_count); !rest.empty()) {
    std::array<double, lane_count> padded{};
    std::ranges::copy(rest, padded.begin());
    Lanes::over(padded.data())->values = function(Lanes::over(padded.data())->values);
    std::copy_n(padded.begin(), rest.size(), rest.begin());
  }
}

void apply(const void* routine, double (*of_one)(double), std::span<double> values) {
  if (routine != nullptr && has_avx2()) {
    apply_in_lanes(routine, values);
  } else {
    std::ranges::transform(values, values.begin(), of_one);
  }
}

}  // namespace

const void* from_libmvec(const char* name, std::size_t lanes) {
  static void* const library = dlopen("libmvec.so.1", RTLD_LAZY);
  const char letter = libmvec_letter(lanes);
  if (library == nullptr || letter == 0) {
    return nullptr;
  }
  return dlsym(library, fmt::format("_ZGV{}N{}{}", letter, lanes, name).c_str());
}

void take_exponentials(std::span<double> values) {
  static const void* const routine = from_libmvec("v_exp", lane_count);
  apply(routine, ::exp, values);
}

void take_sines(std::span<double> values) {
  static const void* const routine = from_libmvec("v_sin", lane_count);
  apply(routine, ::sin, values);
}

void take_cosines(std::span<double> values) {
  static const void* const routine = from_libmvec("v_cos", lane_count);
  apply(routine, ::cos, values);
}

}  // namespace cenote::math
