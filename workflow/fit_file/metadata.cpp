#include "workflow/fit_file/metadata.h"

#include <nlohmann/json.hpp>

namespace cenote {

// These names are the format's: a member can be renamed only with a migration.
// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-type-traits, modernize-use-constraints): the
// library's macros
NLOHMANN_JSON_SERIALIZE_ENUM(Redundancy, {{Redundancy::Constant, "constant"},
                                          {Redundancy::Default, "default"},
                                          {Redundancy::Dependent, "dependent"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transform, name, factor, shift, scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Levels, labels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FactorData, column, levels, parent_levels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnData, column, transforms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DroppedColumn, block, column, reason, transforms, intercept,
                                   weights)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelData, rows, factors, columns, text_columns, dropped)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChainSeconds, warmup, sampling)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mode, place, estimated_share, drawn_share, entries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModeReport, modes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Approximation::Weights, effective_share, pareto_k)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Approximation, dimensions, is_correlated, has_settled, modes,
                                   draws_a_batch, inducing)

namespace ir {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RewriteNote, rewrite, fired, text)
}  // namespace ir
// NOLINTEND(modernize-avoid-c-arrays, modernize-type-traits, modernize-use-constraints)

using nlohmann::json;

std::string write_metadata(const FitRecord& record, const std::vector<std::string>& saved) {
  const std::optional<double>& target = record.sampler.target_acceptance;
  json metadata = {{"data", record.data},
                   {"centres", record.data.centres},
                   {"exclusive_pairs", record.data.exclusive_pairs},
                   {"units", record.data.units},
                   {"renamed_indicators", record.data.renamed_indicators},
                   {"constants", record.constants},
                   {"seed", record.seed},
                   {"warmup", record.sampler.warmup},
                   {"target_accept", target ? json(*target) : json()},
                   {"max_depth", record.sampler.max_depth},
                   {"rewrites", record.rewrites},
                   {"prior_only", record.is_prior_only},
                   {"partial", record.is_partial},
                   {"largest_rhat", record.largest_rhat},
                   {"search", record.modes},
                   {"seconds", record.seconds},
                   {"saved", saved}};
  if (!record.data.last_keys.empty()) {
    metadata["last_keys"] = record.data.last_keys;
  }
  if (record.approximation) {
    metadata["approximation"] = *record.approximation;
    if (record.approximation->weights) {
      metadata["approximation"]["weights"] = *record.approximation->weights;
    }
  }
  return metadata.dump();
}

std::optional<std::vector<std::string>> read_metadata(const std::string& text, FitRecord& record) {
  try {
    const json metadata = json::parse(text);
    metadata.at("data").get_to(record.data);
    metadata.at("centres").get_to(record.data.centres);
    // A fit of release 0.1.0 has a term for every pair.
    metadata.value("exclusive_pairs", json::object()).get_to(record.data.exclusive_pairs);
    // A fit of release 0.1.0 has neither.
    record.data.is_of_first_release = !metadata.contains("units");
    metadata.value("units", json::object()).get_to(record.data.units);
    metadata.value("renamed_indicators", json::object()).get_to(record.data.renamed_indicators);
    metadata.value("last_keys", json::object()).get_to(record.data.last_keys);
    metadata.at("constants").get_to(record.constants);
    metadata.at("seed").get_to(record.seed);
    metadata.at("warmup").get_to(record.sampler.warmup);
    if (const json& target = metadata.at("target_accept"); !target.is_null()) {
      record.sampler.target_acceptance = target.get<double>();
    }
    metadata.at("max_depth").get_to(record.sampler.max_depth);
    metadata.at("prior_only").get_to(record.is_prior_only);
    metadata.at("partial").get_to(record.is_partial);
    metadata.at("largest_rhat").get_to(record.largest_rhat);
    record.modes = metadata.value("search", ModeReport());
    if (const auto found = metadata.find("approximation"); found != metadata.end()) {
      Approximation& approximation = record.approximation.emplace(found->get<Approximation>());
      if (found->contains("weights")) {
        approximation.weights = found->at("weights").get<Approximation::Weights>();
      }
    }
    metadata.at("seconds").get_to(record.seconds);
    metadata.at("rewrites").get_to(record.rewrites);
    return metadata.at("saved").get<std::vector<std::string>>();
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

}  // namespace cenote
