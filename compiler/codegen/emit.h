#pragma once

#include <memory>

#include "compiler/codegen/jit.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cenote::codegen {

/// A function for each procedure, under its name.
std::unique_ptr<llvm::Module> emit_module(llvm::LLVMContext& context, const Plan& plan,
                                          const JitOptions& options);

}  // namespace cenote::codegen
