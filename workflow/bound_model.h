#pragma once

#include <memory>

#include "workflow/fit_options.h"
#include "workflow/model_data.h"
#include "workflow/models.h"

namespace cenote {

class CompiledModel;

/// The machine code that a fit with these options samples.
std::shared_ptr<const CompiledModel> compile(const Model& model, const ModelData& data,
                                             const FitOptions& options = {});

/// A model with its table, what it reads of that, and values for its constants. It never changes;
/// copies are cheap, share the compiled code, and may be used on several threads.
class BoundModel {
 public:
  /// Applies the table's policy for missing cells, and binds it. `changes` are of the constants.
  static BoundModel of(const Model& model, const Table& table, const BindOptions& binding = {},
                       const ConstantValues& changes = {});
  /// The same to simulate from, for which the table need not have the responses.
  static BoundModel of_design(const Model& model, const Table& table,
                              const BindOptions& binding = {}, const ConstantValues& changes = {});

  /// `data` were bound from `table`, which serves to name the line of a row at fault.
  BoundModel(Model model, ModelData data, Table table, const ConstantValues& changes = {});

  const Model& model() const { return inputs_->model; }
  const ModelData& data() const { return inputs_->data; }
  const Table& table() const { return inputs_->table; }
  /// The value of each `const`.
  ConstantValues constants() const { return constants_of(model(), changes_); }

  /// It is compiled when it is first asked for, and again only under other rewrites, other kept
  /// names, another method, or with the likelihood on or off.
  std::shared_ptr<const CompiledModel> compiled(const FitOptions& options = {}) const;

  /// Other constants need no other compiling.
  BoundModel with_constants(const ConstantValues& changes) const;
  /// One that has this code for these options.
  BoundModel with_code(std::shared_ptr<const CompiledModel> code, const FitOptions& options) const;
  /// Another model or other data, with the same table and the same changes of constants.
  BoundModel rebound(Model model, ModelData data) const;

 private:
  struct Inputs {
    Model model;
    ModelData data;
    Table table;
  };
  struct CodeCache;

  void change_constants(const ConstantValues& changes);

  std::shared_ptr<const Inputs> inputs_;
  std::shared_ptr<CodeCache> cache_;
  ConstantValues changes_;
};

}  // namespace cenote
