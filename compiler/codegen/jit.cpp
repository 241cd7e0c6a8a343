#include "compiler/codegen/jit.h"

#include <mutex>

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/codegen/emit.h"
#include "support/error.h"

namespace cenote::codegen {
namespace {

void check(llvm::Error error) {
  if (error) {
    throw InternalError("the JIT failed: " + llvm::toString(std::move(error)));
  }
}

template <typename T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

llvm::orc::JITTargetMachineBuilder this_processor() {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  auto host = checked(llvm::orc::JITTargetMachineBuilder::detectHost());
  host.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  return host;
}

}  // namespace

struct Jit::Session {
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

Jit::Jit(const Plan& plan, const JitOptions& options) : session_(std::make_unique<Session>()) {
  session_->jit = checked(llvm::orc::LLJITBuilder()
                              .setJITTargetMachineBuilder(this_processor())
                              .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                              .create());
  // The code is emitted fused, vectorised and in SSA form, so no pass of LLVM's middle end runs.
  auto context = std::make_unique<llvm::LLVMContext>();
  auto module = emit_module(*context, plan, options);
  check(session_->jit->addIRModule({std::move(module), std::move(context)}));
  for (const Procedure& procedure : plan.procedures) {
    ensure(!entries_.contains(procedure.name), "functions have different names");
    entries_[procedure.name] = checked(session_->jit->lookup(procedure.name)).toPtr<Entry>();
  }
}

Entry Jit::find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? found->second : nullptr;
}

Jit::~Jit() = default;

std::string Jit::print(const Plan& plan, Listing listing) {
  llvm::LLVMContext context;
  const auto module = emit_module(context, plan, {});
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  if (listing == Listing::Llvm) {
    module->print(stream, nullptr);
    return std::string(text);
  }
  const auto machine = checked(this_processor().createTargetMachine());
  module->setDataLayout(machine->createDataLayout());
  {
    llvm::legacy::PassManager passes;  // its printer flushes as it ends
    ensure(
        !machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile),
        "LLVM prints assembly");
    passes.run(*module);
  }
  return std::string(text);
}

}  // namespace cenote::codegen
