#include "compiler/codegen/executable.h"

#include "compiler/codegen/listing.h"
#include "support/error.h"
#include "support/memory.h"

namespace cenote {
namespace {

ir::Exprs constants_in(const std::vector<codegen::Function>& functions) {
  ir::Exprs constants;
  for (const codegen::Function& function : functions) {
    for (const ir::Expr node : ir::reachable(function.results)) {
      if (node->op == ir::Op::Constant) {
        constants.push_back(node);
      }
    }
  }
  return constants;
}

ir::Exprs joined(ir::Exprs first, const ir::Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Executable::Executable(std::shared_ptr<const ir::Graph> graph,
                       const std::vector<codegen::Function>& functions, const ir::Exprs& arguments,
                       const codegen::JitOptions& options)
    : graph_(std::move(graph)),
      constants_(constants_in(functions)),
      plan_(codegen::make_plan(functions, joined(arguments, constants_))),
      jit_(plan_, options) {}

Executable::Handle Executable::find(const std::string& function) const {
  const Handle handle{jit_.find(codegen::sweep_name(function)), jit_.find(function)};
  ensure(handle.call != nullptr, "a function that is run was compiled");
  return handle;
}

std::string Executable::print(codegen::Listing listing) const {
  return codegen::with_names(codegen::Jit::print(plan_, listing), plan_);
}

Machine::Machine(std::shared_ptr<const Executable> executable, const ConstantValues& constants)
    : executable_(std::move(executable)) {
  const codegen::Plan& plan = executable_->plan_;
  require_memory(static_cast<double>(plan.prepared_size + plan.own_size) * sizeof(double),
                 "this model on these data");
  prepared_ = std::make_shared<Memory>(plan.prepared_size);
  own_.resize(plan.own_size);
  for (const ir::Expr constant : executable_->constants_) {
    (*this)[constant][0] = constants.at(constant->name);
  }
  enter(executable_->jit_.find(codegen::prepare_name), nullptr);
}

Machine::Slot Machine::slot_of(ir::Expr array) const {
  return {array->varies(), executable_->plan_.offsets.at(array), ir::size_of(array->axes)};
}

void Machine::begin_sweep(const Executable::Handle& function) {
  if (function.sweep != nullptr) {
    enter(function.sweep, nullptr);
  }
}

void Machine::run(const std::string& function, Rng* rng) {
  const Executable::Handle handle = find(function);
  begin_sweep(handle);
  run(handle, rng);
}

void Machine::enter(codegen::Entry entry, Rng* rng) {
  codegen::CallContext context{rng};
  entry(prepared_->data(), own_.data(), &context);
  if (context.failure) {
    std::rethrow_exception(context.failure);
  }
}

}  // namespace cenote
