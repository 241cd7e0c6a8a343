#pragma once

#include <cstddef>

#include "compiler/ir/node.h"

/// What this processor and its C library offer to generated code.
namespace cenote::codegen {

/// The doubles in a vector register, as far as Cenote uses it.
std::size_t native_lanes();
/// For long loops.
std::size_t widest_lanes();

/// The function that computes an operation on doubles, or null if it is a few instructions.
const void* scalar_routine(ir::Op op);

/// The same for either number of lanes at once, or null if libmvec is missing or lacks it.
const void* vector_routine(ir::Op op, std::size_t lanes);
const void* vector_erfc(std::size_t lanes);

}  // namespace cenote::codegen
