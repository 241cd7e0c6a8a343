#include "cenote/compiler/codegen/emit.h"

#include <llvm/IR/Module.h>

#include "cenote/compiler/codegen/listing.h"
#include "cenote/compiler/codegen/loop_emitter.h"
#include "cenote/compiler/ir/build.h"
#include "cenote/compiler/ir/primitive.h"

namespace cenote::codegen {
namespace {

/// `arrays` holds the operands, then the results.
void run_primitive(const ir::Node* call, double* const* arrays, CallContext* context) noexcept {
  try {
    call->primitive->run({arrays, arrays + call->operands.size(), context->rng});
  } catch (...) {
    context->failure = std::current_exception();
  }
}

void emit_call(const FunctionScope& scope, ir::Expr call) {
  Builder& builder = scope.builder;
  llvm::Function* function = builder.GetInsertBlock()->getParent();
  ir::Exprs arrays = call->operands;
  for (const ir::Expr result : ir::call(call->primitive, call->operands)) {
    arrays.push_back(result);
  }

  llvm::Type* pointer = builder.getPtrTy();
  Builder at_entry(&function->getEntryBlock(), function->getEntryBlock().begin());
  Value* list = at_entry.CreateAlloca(pointer, builder.getInt64(arrays.size()));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    builder.CreateStore(scope.address_of(arrays[i]), builder.CreateConstGEP1_64(pointer, list, i));
  }
  builder.CreateCall(function->getFunctionType(),
                     pointer_to(builder, reinterpret_cast<const void*>(&run_primitive)),
                     {pointer_to(builder, &*call), list, function->getArg(2)});
}

void emit_function(llvm::Module& module, const Plan& plan, std::size_t index,
                   const JitOptions& options) {
  Builder builder(module.getContext());
  // Fused multiply-adds, and nothing else of fast-math: NaN and infinity keep their meaning.
  llvm::FastMathFlags flags;
  flags.setAllowContract();
  builder.setFastMathFlags(flags);

  llvm::Type* pointer = builder.getPtrTy();
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer}, false),
      llvm::Function::ExternalLinkage, entry_name(plan, index), module);
  function->addFnAttr(llvm::Attribute::NoUnwind);
  function->getArg(0)->setName("prepared");
  function->getArg(1)->setName("own");
  function->getArg(2)->setName("context");
  const bool is_prepare = index == plan.functions.size();
  if (is_prepare || index >= options.hot_functions) {
    function->addFnAttr(llvm::Attribute::OptimizeNone);
    function->addFnAttr(llvm::Attribute::NoInline);
  }
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "entry", function));

  const Procedure& procedure = is_prepare ? plan.prepare : plan.functions[index];
  const FunctionScope scope{
      builder, plan, procedure, function->getArg(0), function->getArg(1), options.vector_math};
  for (const Kernel& kernel : procedure.kernels) {
    if (kernel.nodes[0]->op == ir::Op::Call) {
      emit_call(scope, kernel.nodes[0]);
    } else {
      LoopEmitter(scope, kernel).emit();
    }
  }
  builder.CreateRetVoid();
}

}  // namespace

std::map<std::string, const void*> emitters_own_addresses() {
  return {{"run_primitive", reinterpret_cast<const void*>(&run_primitive)},
          {"live_lanes", lane_window()}};
}

std::string entry_name(const Plan& plan, std::size_t index) {
  return index == plan.functions.size() ? "prepare" : "function" + std::to_string(index);
}

std::unique_ptr<llvm::Module> emit_module(llvm::LLVMContext& context, const Plan& plan,
                                          const JitOptions& options) {
  auto module = std::make_unique<llvm::Module>("model", context);
  for (std::size_t index = 0; index <= plan.functions.size(); ++index) {
    emit_function(*module, plan, index, options);
  }
  return module;
}

}  // namespace cenote::codegen
