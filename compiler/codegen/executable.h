#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <boost/align/aligned_allocator.hpp>

#include "compiler/codegen/jit.h"
#include "compiler/constants.h"

namespace cenote {

/// Compiled functions from arguments to results. It does not change, so threads may share it.
class Executable {
 public:
  Executable(std::shared_ptr<const ir::Graph> graph,
             const std::vector<codegen::Function>& functions, const ir::Exprs& arguments,
             const codegen::JitOptions& options = {});

  /// A function's code, for callers that run it too often to look its name up each time.
  struct Handle {
    codegen::Entry sweep;  // null if it has no such stage
    codegen::Entry call;
  };
  Handle find(const std::string& function) const;

  std::string print(codegen::Listing listing) const;

 private:
  friend class Machine;

  std::shared_ptr<const ir::Graph> graph_;
  ir::Exprs constants_;
  codegen::Plan plan_;
  codegen::Jit jit_;
};

/// An executable with memory to run in. A copy has memory of its own, for another thread, and
/// shares what was prepared.
class Machine {
 public:
  /// Runs `prepare`. Other constants need another Machine, and no compiling.
  Machine(std::shared_ptr<const Executable> executable, const ConstantValues& constants);

  /// Where an array is, in this machine and its copies.
  struct Slot {
    bool is_own;
    std::size_t offset;
    std::size_t size;
  };
  Slot slot_of(ir::Expr array) const;

  /// Where to write an argument, or read a result.
  std::span<double> operator[](const Slot& slot) {
    return {(slot.is_own ? own_ : *prepared_).data() + slot.offset, slot.size};
  }
  std::span<double> operator[](ir::Expr array) { return (*this)[slot_of(array)]; }

  Executable::Handle find(const std::string& function) const { return executable_->find(function); }
  /// Computes a function's stage `Sweep`. That is due whenever an argument of that stage changes.
  void begin_sweep(const Executable::Handle& function);
  /// Computes the rest.
  void run(const Executable::Handle& function, Rng* rng = nullptr) { enter(function.call, rng); }
  /// Both.
  void run(const std::string& function, Rng* rng = nullptr);

  std::size_t own_bytes() const { return own_.size() * sizeof(double); }

 private:
  using Memory = std::vector<double, boost::alignment::aligned_allocator<double, 64>>;

  void enter(codegen::Entry entry, Rng* rng);

  std::shared_ptr<const Executable> executable_;
  std::shared_ptr<Memory> prepared_;
  Memory own_;
};

}  // namespace cenote
