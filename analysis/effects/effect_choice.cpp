#include "analysis/effects/effect_choice.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"

namespace cenote {
namespace {

bool may_be_effect(const Model& model, const Symbol& symbol) {
  return symbol.statement.is_variable() && block_along(model, symbol) != nullptr &&
         !block_along(model, symbol)->is_basis() && !symbol.is_per_row() &&
         symbol.dimensions.size() == (factor_along(model, symbol).empty() ? 1 : 2);
}

/// A variable over a block, and perhaps a factor.
struct Candidate {
  const Symbol* symbol;
  const Symbol* options;  // the block of the table
  std::string factor;
  bool is_read;  // by the first likelihood or a mediator, and not just by priors
  std::optional<Coefficient> coefficient;
};

std::vector<Candidate> all_candidates(const FitRecord& record, const ir::Program& outline) {
  const Model& model = record.model;
  const ir::Exprs read = ir::reachable(arguments_behind_first(model, outline));
  std::vector<Candidate> candidates;
  for (const Symbol& symbol : model.symbols) {
    if (!may_be_effect(model, symbol)) {
      continue;
    }
    const Symbol& block = *block_along(model, symbol);
    const ir::Expr value =
        std::ranges::find(outline.saved, symbol.name(), &ir::Quantity::name)->value;
    const bool is_read = std::ranges::count(read, value) > 0;
    candidates.push_back({&symbol, &read_block(model, block), factor_along(model, symbol), is_read,
                          is_read ? as_coefficient(record, symbol, block) : std::nullopt});
  }
  return candidates;
}

/// Plain coefficients go before others, and then those that differ by setting.
std::vector<Candidate> main_ones(std::vector<Candidate> candidates) {
  const auto prefer = [&](const auto& holds) {
    if (std::ranges::any_of(candidates, holds)) {
      std::erase_if(candidates, std::not_fn(holds));
    }
  };
  std::erase_if(candidates, [](const Candidate& each) { return !each.is_read; });
  prefer([](const Candidate& each) { return each.coefficient.has_value(); });
  prefer([](const Candidate& each) { return !each.factor.empty(); });
  return candidates;
}

std::vector<std::string> names_of(const std::vector<Candidate>& candidates) {
  std::vector<std::string> names(candidates.size());
  std::ranges::transform(candidates, names.begin(),
                         [](const Candidate& each) { return each.symbol->name(); });
  return names;
}

EffectChoice choose_named(const Posterior& fit, std::vector<Candidate> candidates,
                          const std::string& name) {
  const std::vector<std::string> names = names_of(candidates);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw UserError(fmt::format(
        "{}: {} is not an effect over a block; {}", option::effect.name(), quote(name),
        names.empty() ? fmt::format("the model has none, so leave the {} out", wording().noun())
                      : "choose from " + quote_all(names)));
  }
  const Candidate named = candidates[found - names.begin()];
  std::erase_if(candidates, [&](const Candidate& each) { return each.options != named.options; });
  return {BlockTerm(fit, *named.symbol, named.coefficient),
          std::ranges::count(names_of(main_ones(candidates)), name) == 0};
}

}  // namespace

const Symbol& read_block(const Model& model, const Symbol& block) {
  return model.at(block.is_derived() ? block.source() : block.name());
}

bool has_effect(const Model& model) {
  return !model.likelihoods.empty() &&
         std::ranges::any_of(model.symbols, [&](const Symbol& symbol) {
           return symbol.is_process() || may_be_effect(model, symbol);
         });
}

EffectChoice choose_effect(const Posterior& fit, const ir::Program& outline,
                           const std::string& name) {
  const std::vector<Candidate> all = all_candidates(fit.record(), outline);
  if (!name.empty()) {
    return choose_named(fit, all, name);
  }
  const std::vector<Candidate> main = main_ones(all);
  if (main.empty()) {
    return {};
  }
  if (std::ranges::any_of(main, [&](const Candidate& each) {
        return each.options != main[0].options || each.factor != main[0].factor;
      })) {
    const std::vector<std::string> names = names_of(main);
    throw UserError(fmt::format("the model has several effects, {}; choose one, as in {}",
                                quote_all(names), option::effect.with(names[0])));
  }
  return {BlockTerm(fit, *main[0].symbol, main[0].coefficient)};
}

}  // namespace cenote
