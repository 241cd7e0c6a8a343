#pragma once

#include <set>
#include <string>

#include "compiler/compiled_model.h"
#include "interpreter.h"
#include "workflow/fit.h"

namespace cenote::test {

using Rewrites = std::set<std::string>;

Rewrites all_rewrites();

/// A model and a table, as written and as compiled without some rewrites.
struct Case {
  Case(const std::string& source, const std::string& csv, const Rewrites& disabled = {},
       const codegen::JitOptions& jit = {});

  double log_density(const Values& position);
  Values gradient(const Values& position);
  ValuesByName recover(const Values& position, Rng& rng);

  /// By the interpreter, from the model as written.
  double written_log_density(ValuesByName parameters) const;
  /// The position, the centring weights and the constants, as the interpreter takes them.
  ValuesByName leaves(const Values& position);

  bool fired(const std::string& rewrite) const;
  bool samples(const std::string& name) const;

  Values variates_of(const ir::Random& prior, const ValuesByName& saved, const Values& position);

  Model model;
  ModelData data;
  ConstantValues constants;
  ir::Program written;
  std::shared_ptr<const CompiledModel> compiled;
  ModelDensity density;
};

Values random_values(std::size_t count, Rng& rng, double scale = 1);

}  // namespace cenote::test
