#include "workflow/bound_model.h"

#include <mutex>
#include <tuple>

#include "workflow/complete_rows.h"

namespace cenote {

struct BoundModel::CodeCache {
  /// All of the options that `compile` reads.
  using Key = std::tuple<std::set<std::string>, std::vector<std::string>, bool, Inference>;
  static Key key_of(const Model& model, const FitOptions& options) {
    return {rewrites_named(options.disabled_rewrites), options.keep, options.is_prior_only,
            options.method_for(model)};
  }

  std::mutex mutex;
  std::map<Key, std::shared_ptr<const CompiledModel>> code;
};

BoundModel BoundModel::of(const Model& model, const Table& table, const BindOptions& binding,
                          const ConstantValues& changes) {
  const Table complete = complete_rows(table, model, binding);
  return {model, bind_table(model, complete, binding), complete, changes};
}

BoundModel BoundModel::of_design(const Model& model, const Table& table, const BindOptions& binding,
                                 const ConstantValues& changes) {
  const Table complete = complete_design(table, model, binding);
  return {model, bind_design(model, complete, binding), complete, changes};
}

BoundModel::BoundModel(Model model, ModelData data, Table table, const ConstantValues& changes)
    : inputs_(std::make_shared<const Inputs>(
          Inputs{std::move(model), std::move(data), std::move(table)})),
      cache_(std::make_shared<CodeCache>()) {
  change_constants(changes);
}

void BoundModel::change_constants(const ConstantValues& changes) {
  constants_of(model(), changes);  // refuses a bad name or value
  for (const auto& [name, value] : changes) {
    changes_[name] = value;
  }
}

std::shared_ptr<const CompiledModel> BoundModel::compiled(const FitOptions& options) const {
  const std::scoped_lock lock(cache_->mutex);
  std::shared_ptr<const CompiledModel>& code = cache_->code[CodeCache::key_of(model(), options)];
  if (!code) {
    code = compile(model(), data(), options);
  }
  return code;
}

BoundModel BoundModel::with_constants(const ConstantValues& changes) const {
  BoundModel changed = *this;
  changed.change_constants(changes);
  return changed;
}

BoundModel BoundModel::with_code(std::shared_ptr<const CompiledModel> code,
                                 const FitOptions& options) const {
  BoundModel changed = *this;
  changed.cache_ = std::make_shared<CodeCache>();
  changed.cache_->code[CodeCache::key_of(model(), options)] = std::move(code);
  return changed;
}

BoundModel BoundModel::rebound(Model model, ModelData data) const {
  return {std::move(model), std::move(data), table(), changes_};
}

}  // namespace cenote
