#include "workflow/sampling/identity.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "compiler/compiled_model.h"
#include "support/text.h"

namespace cenote {
namespace {

constexpr const char* pairs_part = "the pairs without a term";

constexpr const char* plan_part = "the compiler's plan";

/// Those that release 0.1.0 did not have. A checkpoint names the ones that its run used, and not
/// the ones that were turned off, so that more can be added.
constexpr std::array later_rewrites{passes::rewrite::log_scale, passes::rewrite::sparse,
                                    passes::rewrite::sweep,     passes::rewrite::stand_in,
                                    passes::rewrite::propose,   passes::rewrite::shorten,
                                    passes::rewrite::shrink,    passes::rewrite::jump,
                                    passes::rewrite::dense,     passes::rewrite::steps};

bool is_later(const std::string& rewrite) {
  return std::ranges::count(later_rewrites, rewrite) > 0;
}

std::set<std::string> later_rewrites_in(const passes::Lowered& form) {
  std::set<std::string> used;
  for (const ir::RewriteNote& note : form.program.notes) {
    if (note.fired && is_later(note.rewrite)) {
      used.insert(note.rewrite);
    }
  }
  return used;
}

/// A combination's is its parts with colons between, whether or not another level has the same.
std::string plain_label(const ModelData& data, const Symbol& symbol, std::size_t level) {
  const FactorData& factor = data.factors.at(symbol.name());
  if (!symbol.statement.is_combination()) {
    return factor.levels.labels[level];
  }
  std::vector<std::string> parts(factor.parent_levels.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = data.factors.at(symbol.statement.parents[i].text)
                   .levels.labels[factor.parent_levels[i][level]];
  }
  return fmt::format("{}", fmt::join(parts, ":"));
}

std::string fingerprint(const Model& model, const ModelData& data) {
  Checksum sum;
  for (const auto& [name, factor] : data.factors) {
    sum.add(name);
    for (std::size_t level = 0; level < factor.levels.labels.size(); ++level) {
      sum.add(plain_label(data, model.at(name), level));
    }
    sum.add_bytes(std::as_bytes(std::span(factor.levels.of_row)));
  }
  for (const auto& [name, columns] : data.columns) {
    for (const ColumnData& column : columns) {
      sum.add(column.column);
      const std::size_t width = column.values.is_compact() ? 1 : sizeof(double);
      sum.add_bytes(
          {static_cast<const std::byte*>(column.values.storage()), width * column.values.size()});
    }
  }
  return sum.text();
}

/// A state has a number for each of these coordinates, and a draw for each saved quantity.
std::string describe_form(const passes::Lowered& form) {
  std::string text;
  for (const ir::Expr part : form.position) {
    text += fmt::format("{} {};", part->name, size_of(part->axes));
  }
  for (const ir::Centring& centring : form.program.centrings) {
    text += fmt::format("centring {};", centring.name);
  }
  return text;
}

}  // namespace

Checkpoint::Run identify_run(const BoundModel& bound, const FitOptions& options) {
  const Model& model = bound.model();
  const ModelData& data = bound.data();
  const std::optional<double>& target = options.sampler.target_acceptance;
  Checkpoint::Run run{
      .identity = {{"the model", cenote::fingerprint(model.source)},
                   {"the data", fingerprint(model, data)},
                   {"the sampled coordinates",
                    cenote::fingerprint(describe_form(bound.compiled(options)->form()))}}};
  run.add(option::set, fmt::format("{}", bound.with_constants(options.constants).constants()));
  run.add(option::chains, std::to_string(options.chains));
  run.add(option::draws, options.draws ? std::to_string(*options.draws) : "");
  run.add(option::warmup, std::to_string(options.sampler.warmup));
  run.add(option::target_accept, target ? fmt::format("{}", *target) : "");
  run.add(option::max_depth, std::to_string(options.sampler.max_depth));
  std::set<std::string> disabled = rewrites_named(options.disabled_rewrites);
  std::erase_if(disabled, is_later);
  run.add(option::no_rewrite, fmt::format("{}", fmt::join(disabled, ",")));
  if (const auto plan = later_rewrites_in(bound.compiled(options)->form()); !plan.empty()) {
    run.identity[plan_part] = fmt::format("{}", fmt::join(plan, ","));
  }
  run.add(option::keep, fmt::format("{}", fmt::join(options.keep, ",")));
  run.add(option::prior_only, options.is_prior_only ? "yes" : "no");
  if (!data.exclusive_pairs.empty()) {
    Checksum sum;
    for (const auto& [block, pairs] : data.exclusive_pairs) {
      sum.add(block);
      for (const auto& [first, second] : pairs) {
        sum.add(first);
        sum.add(second);
      }
    }
    run.identity[pairs_part] = sum.text();
  }
  return run;
}

FitOptions with_plan_of(const Checkpoint::Identity& stored, const BoundModel& bound,
                        FitOptions options) {
  const std::vector<std::string> plan =
      split(stored.contains(plan_part) ? stored.at(plan_part) : "", ',');
  const auto is_unplanned = [&](const std::string& name) {
    return std::ranges::count(plan, name) == 0;
  };
  if (!stored.empty() &&
      std::ranges::any_of(later_rewrites_in(bound.compiled(options)->form()), is_unplanned)) {
    std::ranges::copy_if(later_rewrites,
                         std::inserter(options.disabled_rewrites, options.disabled_rewrites.end()),
                         is_unplanned);
  }
  return options;
}

bool leaves_out_pairs(const Checkpoint::Identity& stored) { return stored.contains(pairs_part); }

bool is_of_model(const Checkpoint::Identity& stored, const Model& model) {
  const auto found = stored.find("the model");
  return found != stored.end() && found->second == cenote::fingerprint(model.source);
}

}  // namespace cenote
