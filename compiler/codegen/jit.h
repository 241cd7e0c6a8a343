#pragma once

#include <exception>
#include <map>
#include <memory>
#include <string>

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
  /// Off, exp, log and the like are called for each lane, as where libmvec is missing.
  bool vector_math = true;
};

enum class Listing { Llvm, Assembly };

/// A plan as machine code for this processor. The plan's graph must outlive it.
class Jit {
 public:
  Jit(const Plan& plan, const JitOptions& options);
  ~Jit();

  /// The code of a procedure, or null if the plan has none of that name.
  Entry find(const std::string& name) const;

  static std::string print(const Plan& plan, Listing listing);

 private:
  struct Session;
  std::unique_ptr<Session> session_;
  std::map<std::string, Entry> entries_;
};

}  // namespace cenote::codegen
