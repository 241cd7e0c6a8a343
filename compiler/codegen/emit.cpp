#include "compiler/codegen/emit.h"

#include <llvm/IR/Module.h>

#include "compiler/codegen/listing.h"
#include "compiler/codegen/loop_emitter.h"
#include "compiler/codegen/recurrence_emitter.h"
#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"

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

  // A long step is interpreted, since LLVM's time grows with its square.
  const auto* loop = dynamic_cast<const ir::Loop*>(call->primitive.get());
  if (loop != nullptr && loop->nodes().size() <= 2 * nodes_compiled_together) {
    RecurrenceEmitter(scope, *loop, arrays).emit();
    return;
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

llvm::Function* add_function(llvm::Module& module, const std::string& name, bool is_hot) {
  llvm::Type* pointer = llvm::PointerType::get(module.getContext(), 0);
  auto* function =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()),
                                                     {pointer, pointer, pointer}, false),
                             llvm::Function::ExternalLinkage, name, module);
  function->addFnAttr(llvm::Attribute::NoUnwind);
  function->getArg(0)->setName("prepared");
  function->getArg(1)->setName("own");
  function->getArg(2)->setName("context");
  if (!is_hot) {
    function->addFnAttr(llvm::Attribute::OptimizeNone);
    function->addFnAttr(llvm::Attribute::NoInline);
  }
  llvm::BasicBlock::Create(module.getContext(), "entry", function);
  return function;
}

/// A long one goes on in another, which it calls last.
void emit_function(llvm::Module& module, const Plan& plan, const Procedure& procedure,
                   const JitOptions& options) {
  Builder builder(module.getContext());
  // Fused multiply-adds, and nothing else of fast-math: NaN and infinity keep their meaning.
  llvm::FastMathFlags flags;
  flags.setAllowContract();
  builder.setFastMathFlags(flags);

  llvm::Function* function = add_function(module, procedure.name, procedure.is_hot);
  builder.SetInsertPoint(&function->getEntryBlock());
  std::size_t nodes = 0;
  for (const Kernel& kernel : procedure.kernels) {
    if (nodes >= nodes_compiled_together) {
      llvm::Function* rest = add_function(module, procedure.name + ".rest", procedure.is_hot);
      builder.CreateCall(rest, {function->getArg(0), function->getArg(1), function->getArg(2)})
          ->setTailCall();
      builder.CreateRetVoid();
      function = rest;
      builder.SetInsertPoint(&function->getEntryBlock());
      nodes = 0;
    }
    nodes += kernel.nodes.size();
    const FunctionScope scope{
        builder, plan, procedure, function->getArg(0), function->getArg(1), options.vector_math};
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

std::unique_ptr<llvm::Module> emit_module(llvm::LLVMContext& context, const Plan& plan,
                                          const JitOptions& options) {
  auto module = std::make_unique<llvm::Module>("model", context);
  for (const Procedure& procedure : plan.procedures) {
    emit_function(*module, plan, procedure, options);
  }
  return module;
}

}  // namespace cenote::codegen
