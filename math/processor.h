#pragma once

#include <cstddef>

/// All that depends on the family of processor. The program is built for any x86-64, and finds the
/// wider instructions as it runs. On other families it uses two lanes, which all of them have.
namespace cenote::math {

#ifdef __x86_64__

/// For a function that may only be called where has_avx2().
#define CENOTE_WITH_AVX2 gnu::target("avx2,fma")

inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
inline bool has_avx512() { return __builtin_cpu_supports("avx512dq"); }

/// The letter in the names of libmvec's routines for so many doubles, or 0 if none is used.
constexpr char libmvec_letter(std::size_t lanes) {
  return lanes == 2 ? 'b' : lanes == 4 ? 'd' : 'e';
}

#else

#define CENOTE_WITH_AVX2

inline bool has_avx2() { return false; }
inline bool has_avx512() { return false; }
constexpr char libmvec_letter(std::size_t /*lanes*/) { return 0; }

#endif

template <typename Work>
[[CENOTE_WITH_AVX2, gnu::flatten]] auto run_with_avx2(const Work& work) {
  return work();
}

/// Runs `work`, and all that it calls inline, with the widest instructions that this processor has.
template <typename Work>
auto run_vectorised(const Work& work) {
  return has_avx2() ? run_with_avx2(work) : work();
}

}  // namespace cenote::math
