#include "compiler/codegen/jit.h"

#include <cerrno>
#include <mutex>

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <sys/mman.h>
#include <unistd.h>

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

/// SELinux and systemd can forbid it, and LLVM would then report a fault of its own.
void require_executable_memory() {
  const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* page = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) {
    throw std::bad_alloc();
  }
  const bool is_forbidden =
      mprotect(page, size, PROT_READ | PROT_EXEC) != 0 && (errno == EACCES || errno == EPERM);
  munmap(page, size);
  if (is_forbidden) {
    throw UserError(
        "this system forbids executable memory, which Cenote needs to run the code that it "
        "compiles. "
        "Look for systemd's MemoryDenyWriteExecute, or SELinux's deny_execmem.");
  }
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
  require_executable_memory();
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
