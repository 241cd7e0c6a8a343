#pragma once

#include <cstddef>
#include <span>

/// Elementary functions of several doubles at once, from the C library's libmvec.
namespace cenote::math {

/// The routine, such as "v_exp", for so many lanes; null if libmvec is missing or lacks it.
const void* from_libmvec(const char* name, std::size_t lanes);

// Each replaces the values by its function of them.
void take_exponentials(std::span<double> values);
void take_sines(std::span<double> values);
void take_cosines(std::span<double> values);

}  // namespace cenote::math
