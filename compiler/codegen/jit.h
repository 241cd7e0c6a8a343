#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "compiler/codegen/plan.h"
#include "math/random.h"

namespace cenote::codegen {

/// What generated code hands on to the primitives that it calls.
struct CallContext {
  Rng* rng = nullptr;
  std::exception_ptr failure;  // an exception cannot unwind through generated code
};

using Entry = void (*)(double* prepared, double* own, CallContext* context);

struct JitOptions {
  /// How many of the plan's functions, from the first, run often enough to repay optimisation.
  std::size_t hot_functions = 1;
  /// Off, exp, log and the like are called for each lane, as where libmvec is missing.
  bool vector_math = true;
};

enum class Listing { Llvm, Assembly };

/// A plan as machine code for this processor. The plan's graph must outlive it.
class Jit {
 public:
  Jit(const Plan& plan, const JitOptions& options);
  ~Jit();

  Entry prepare() const { return entries_.back(); }
  Entry function(std::size_t index) const { return entries_[index]; }

  static std::string print(const Plan& plan, Listing listing);

 private:
  struct Session;
  std::unique_ptr<Session> session_;
  std::vector<Entry> entries_;
};

}  // namespace cenote::codegen
