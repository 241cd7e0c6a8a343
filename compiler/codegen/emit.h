#pragma once

#include <memory>
#include <string>

#include "compiler/codegen/jit.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cenote::codegen {

/// The symbol of function `index`; one past the last is `prepare`.
std::string entry_name(const Plan& plan, std::size_t index);

std::unique_ptr<llvm::Module> emit_module(llvm::LLVMContext& context, const Plan& plan,
                                          const JitOptions& options);

}  // namespace cenote::codegen
