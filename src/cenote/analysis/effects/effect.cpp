#include "cenote/analysis/effects/effect.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "cenote/compiler/ir/build.h"
#include "cenote/support/parallel.h"
#include "cenote/support/text.h"
#include "cenote/workflow/predict/replay.h"

namespace cenote {
namespace {

constexpr std::size_t draws_a_read = 1U << 23U;

const Symbol* block_along(const Model& model, const Symbol& symbol) {
  for (const Symbol* block : model.all(Symbol::Kind::Block)) {
    if (std::ranges::count(symbol.dimensions, block->dimensions[1]) > 0) {
      return block;
    }
  }
  return nullptr;
}

std::string factor_along(const Model& model, const Symbol& symbol) {
  const auto found = std::ranges::find_if(
      symbol.dimensions, [&](const std::string& name) { return model.is_factor(name); });
  return found == symbol.dimensions.end() ? "" : *found;
}

bool may_be_effect(const Model& model, const Symbol& symbol) {
  return symbol.statement.is_variable() && block_along(model, symbol) != nullptr &&
         symbol.dimensions.size() == (factor_along(model, symbol).empty() ? 1 : 2);
}

std::optional<Coefficient> coefficient_of(const FitRecord& record, const Symbol& symbol) {
  return as_coefficient(record, symbol, *block_along(record.model, symbol));
}

const Symbol& choose_effect(const FitRecord& record, const std::string& name) {
  const Model& model = record.model;
  std::vector<std::string> names;
  for (const Symbol& symbol : model.symbols) {
    if (may_be_effect(model, symbol)) {
      names.push_back(symbol.name());
    }
  }
  if (names.empty() || model.likelihoods.empty()) {
    throw UserError(
        "this needs a likelihood and an effect over a block of columns, like beta[setting, "
        "option], and the fit's model lacks one");
  }
  if (std::ranges::count(names, name) > 0) {
    return model.at(name);
  }
  if (!name.empty()) {
    throw UserError(fmt::format("--effect: {} is not an effect over a block; choose from {}",
                                quote(name), quote_all(names)));
  }
  const std::vector<std::string> all = names;
  std::erase_if(names,
                [&](const std::string& each) { return !coefficient_of(record, model.at(each)); });
  if (names.empty()) {
    throw UserError(
        fmt::format("none of {} is plainly the coefficient of a block in the likelihood; to see "
                    "one as it is, name it, as in --effect {}",
                    quote_all(all), all.back()));
  }
  const auto is_shared = [&](const std::string& each) {
    return model.at(each).dimensions.size() == 1;
  };
  if (!std::ranges::all_of(names, is_shared)) {
    std::erase_if(names, is_shared);
  }
  if (names.size() > 1) {
    throw UserError(fmt::format("the model has several effects, {}; choose one, as in --effect {}",
                                quote_all(names), names[0]));
  }
  return model.at(names[0]);
}

std::size_t level_of_median_scale(const Transform& step) {
  std::vector<std::size_t> levels(std::max<std::size_t>(1, step.scale.size()));
  std::iota(levels.begin(), levels.end(), 0);
  std::ranges::stable_sort(levels, {}, [&](std::size_t level) { return step.scale[level]; });
  return levels[(levels.size() - 1) / 2];
}

/// The new level has no rows. What the data say of each level is the mean of the others for it.
void add_level(const Model& model, ModelData& data, const std::string& factor) {
  FactorData& levels = data.factors.at(factor);
  levels.levels.labels.emplace_back();
  for (std::size_t i = 0; i < levels.parent_levels.size(); ++i) {
    const std::string& parent = model.at(factor).statement.parents[i].text;
    levels.parent_levels[i].push_back(
        static_cast<std::int32_t>(data.factors.at(parent).levels.labels.size()));
    add_level(model, data, parent);
  }
  for (auto& [name, columns] : data.columns) {
    for (ColumnData& column : columns) {
      if (model.at(name).dimensions[0] == factor) {
        Vector values = column.values.to_vector();
        values.push_back(math::mean(values));
        column.values = Numbers(values);
      }
      for (Transform& step : column.transforms) {
        if (step.factor != factor) {
          continue;
        }
        const std::size_t typical = level_of_median_scale(step);
        step.shift.push_back(step.shift[typical]);
        step.scale.push_back(step.scale[typical]);
      }
    }
  }
}

}  // namespace

bool has_effect(const Model& model, bool by_setting) {
  return !model.likelihoods.empty() &&
         std::ranges::any_of(model.symbols, [&](const Symbol& symbol) {
           return may_be_effect(model, symbol) && (!by_setting || symbol.dimensions.size() == 2);
         });
}

Effect::Effect(const Posterior& fit, const std::string& name)
    : fit_(fit),
      symbol_(choose_effect(fit.record(), name)),
      block_(block_along(fit.record().model, symbol_)),
      factor_(factor_along(fit.record().model, symbol_)) {
  for (const Dimension& dimension : fit.shape(symbol_.name()).dimensions) {
    (dimension.name == factor_ ? settings_ : options_) = dimension.labels;
  }
  if (options_.empty()) {
    throw UserError(fmt::format("the block {} has no column left, so there is no effect to analyse",
                                quote(block_->name())));
  }
  coefficient_ = coefficient_of(fit.record(), symbol_);
}

std::vector<std::string> Effect::notes() const {
  if (!coefficient_) {
    return {
        fmt::format("note: {} is not plainly the coefficient of {} in the likelihood, so it is "
                    "shown as it is, and not in the response's units",
                    quote(name()), quote(block_->name()))};
  }
  const Model& model = fit_.record().model;
  for (const Symbol& other : model.symbols) {
    if (may_be_effect(model, other) && block_along(model, other) == block_ &&
        other.kind == Symbol::Kind::Parameter && symbol_.kind == Symbol::Kind::Parameter &&
        &other != &symbol_ && coefficient_of(fit_.record(), other)) {
      return {
          fmt::format("warning: {} multiplies {} too, so this is only a part of each influence; "
                      "define their sum, and use that in the likelihood",
                      quote(other.name()), quote(block_->name()))};
    }
  }
  return {};
}

void Effect::for_each_option(std::size_t threads, const Visit& visit) const {
  const std::size_t draws = fit_.all_draws();
  const std::size_t settings = std::max<std::size_t>(1, settings_.size());
  const std::size_t start = fit_.first_element(name());
  const bool is_by_setting = symbol_.dimensions[0] == factor_;
  const std::size_t step = 1 + draws_a_read / (draws * settings);
  for (std::size_t first = 0; first < options_.size(); first += step) {
    const std::size_t count = std::min(step, options_.size() - first);
    Vector values =
        is_by_setting ? Vector() : fit_.read_elements(start + first * settings, count * settings);
    for (std::size_t setting = 0; is_by_setting && setting < settings; ++setting) {
      const Vector part = fit_.read_elements(start + setting * options_.size() + first, count);
      values.insert(values.end(), part.begin(), part.end());
    }
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      throw UserError(fmt::format("some draws of {} are not finite", quote(name())));
    }
    parallel_for(count, threads, [&](std::size_t i) {
      std::vector<Vector> by_setting;
      for (std::size_t setting = 0; setting < settings; ++setting) {
        const double* own =
            &values[(is_by_setting ? setting * count + i : i * settings + setting) * draws];
        by_setting.emplace_back(own, own + draws);
      }
      visit(first + i, by_setting);
    });
  }
}

Vector Effect::in_unseen_setting(std::uint64_t seed, std::size_t threads) const {
  ModelData data = fit_.record().data;
  add_level(fit_.record().model, data, factor_);
  const auto describe = [](const std::string& factor) {
    return "a general influence is that in an unseen " + factor;
  };
  const auto in_last_level = [&](const ir::Program& program) {
    const ir::Axis unseen = program.graph->add_axis("unseen", 1, ir::Axis::Rank::Factor);
    const ir::Binding last = program.graph->bind(program.dimensions.at(factor_), unseen,
                                                 {static_cast<std::int32_t>(settings_.size())});
    const ir::Expr value = std::ranges::find(program.saved, name(), &ir::Quantity::name)->value;
    return Replay::Targets{{gather(value, {last})},
                           {unseen, program.dimensions.at(block_->dimensions[1])}};
  };
  return Replay(fit_, {data, data.rows, describe}, in_last_level).run(seed, 1, threads)[0];
}

std::size_t Effect::level_for(const Transform& step, std::optional<std::size_t> setting) const {
  return setting && step.factor == factor_ ? *setting : level_of_median_scale(step);
}

double Effect::range_of(std::size_t option, std::optional<std::size_t> setting) const {
  if (block_->is_derived()) {
    return block_->is_parities() ? 2 : 1;
  }
  const ColumnData& column = fit_.record().data.columns.at(block_->name())[option];
  auto [least, most] = std::ranges::minmax(column.values.to_vector());
  for (const Transform& step : column.transforms) {
    least = step.apply(least, level_for(step, setting));
    most = step.apply(most, level_for(step, setting));
  }
  return most - least;
}

const ColumnData& Effect::response() const {
  return fit_.record().data.columns.at(likelihood().name.text)[0];
}

Effect::Conversion Effect::conversion(std::size_t option,
                                      std::optional<std::size_t> setting) const {
  if (!coefficient_) {
    return {1, false};
  }
  const Untransform undo(response().transforms,
                         [&](const Transform& step) { return level_for(step, setting); });
  return {coefficient_->multiplier * range_of(option, setting) *
              (coefficient_->link != ir::Link::Identity ? 1 : undo.slope),
          unit() == "%"};
}

std::string Effect::unit() const {
  if (!coefficient_ || coefficient_->link == ir::Link::Logit) {
    return coefficient_ ? "log odds" : name();
  }
  const bool is_log = coefficient_->link == ir::Link::Log ||
                      std::ranges::any_of(response().transforms, &Transform::is_log);
  return is_log ? "%" : response().column;
}

}  // namespace cenote
