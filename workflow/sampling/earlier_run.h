#pragma once

#include "workflow/model_data.h"
#include "workflow/storage/checkpoint.h"

namespace cenote {

/// What a command meant to the release that made a checkpoint.
struct EarlierRun {
  Model model;
  ModelData data;
  std::vector<std::string> notes;  // for the user, of how it differs from today's meaning
};

/// Whether a checkpoint has terms for the pairs that these data would leave out.
bool keeps_every_pair(const Checkpoint::Identity& stored, const ModelData& data);

/// Nothing if the checkpoint is of the command as it is meant today, or of another command.
std::optional<EarlierRun> find_earlier_run(const Checkpoint::Identity& stored, const Model& model,
                                           const ModelData& data);

}  // namespace cenote
