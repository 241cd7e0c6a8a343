#include "workflow/sampling/earlier_run.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/syntax/parse.h"
#include "support/text.h"
#include "workflow/loading/released_models.h"
#include "workflow/sampling/identity.h"

namespace cenote {
namespace {

/// The statements by which a table is bound.
std::vector<std::string> table_statements(const Model& model) {
  std::vector<std::string> texts;
  for (const Symbol& symbol : model.symbols) {
    if (symbol.is_column() || symbol.kind == Symbol::Kind::Factor) {
      texts.push_back(symbol.statement.text);
    }
  }
  return texts;
}

/// The data are bound already, so only a model that binds them alike will do.
std::optional<ReleasedModel> released_model_of(const Checkpoint::Identity& stored,
                                               const Model& model) {
  if (is_of_model(stored, model)) {
    return std::nullopt;
  }
  for (ReleasedModel& released : as_released(parse({"the model", model.source}))) {
    if (is_of_model(stored, released.model) &&
        table_statements(released.model) == table_statements(model)) {
      return std::move(released);
    }
  }
  return std::nullopt;
}

}  // namespace

bool keeps_every_pair(const Checkpoint::Identity& stored, const ModelData& data) {
  return !stored.empty() && !data.exclusive_pairs.empty() && !leaves_out_pairs(stored);
}

std::optional<EarlierRun> find_earlier_run(const Checkpoint::Identity& stored, const Model& model,
                                           const ModelData& data) {
  if (stored.empty()) {
    return std::nullopt;
  }
  const std::optional<ReleasedModel> released = released_model_of(stored, model);
  const bool has_every_pair = keeps_every_pair(stored, data);
  if (!released && !has_every_pair) {
    return std::nullopt;
  }
  EarlierRun run{released ? released->model : model, data};
  if (released) {
    run.notes.push_back(
        fmt::format("note: the checkpoint was made with {} as release {} had it, and the run went "
                    "on with that. A new fit has today's priors.",
                    quote(released->standard), released->release));
  }
  if (has_every_pair) {
    run.data.exclusive_pairs.clear();
    run.notes.emplace_back(
        "note: the checkpoint has terms for pairs that are never on together, and the fit keeps "
        "them.");
  }
  return run;
}

}  // namespace cenote
