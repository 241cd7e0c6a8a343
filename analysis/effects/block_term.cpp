#include "analysis/effects/block_term.h"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/effects/unseen_setting.h"
#include "compiler/ir/build.h"
#include "support/parallel.h"
#include "support/text.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

constexpr std::size_t draws_a_read = 1U << 23U;

}  // namespace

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

BlockTerm::BlockTerm(const Posterior& fit, const Symbol& symbol,
                     std::optional<Coefficient> coefficient)
    : fit_(fit),
      symbol_(symbol),
      block_(block_along(fit.record().model, symbol)),
      factor_(factor_along(fit.record().model, symbol)),
      coefficient_(std::move(coefficient)) {
  const LabelledShape shape = shape_of(fit.record().model, fit.record().data, symbol);
  for (const Dimension& dimension : shape.dimensions) {
    (dimension.name == factor_ ? settings_ : options_) = dimension.labels;
  }
}

/// The draws of some options, setting by setting, where the setting is the first subscript.
Vector BlockTerm::read_by_setting(std::size_t first, std::size_t count) const {
  const std::size_t draws = fit_.all_draws();
  Vector values(settings_.size() * count * draws);
  // A file gives a few thousand neighbours as quickly as it gives one element.
  if (constexpr std::size_t neighbours = 4096; options_.size() > neighbours) {
    for (std::size_t setting = 0; setting < settings_.size(); ++setting) {
      std::ranges::copy(
          fit_.read_elements(fit_.first_element(name()) + setting * options_.size() + first, count),
          &values[setting * count * draws]);
    }
    return values;
  }
  const LabelledShape& shape = fit_.shape(name());
  const std::size_t size = shape.size();
  constexpr std::size_t draws_together = 16;
  for (std::size_t start = 0; start < draws; start += draws_together) {
    const Vector whole = fit_.read_draws(shape, start, std::min(draws_together, draws - start));
    for (std::size_t i = 0; i < settings_.size() * count; ++i) {
      const std::size_t element = i / count * options_.size() + first + i % count;
      for (std::size_t draw = 0; draw < whole.size() / size; ++draw) {
        values[i * draws + start + draw] = whole[draw * size + element];
      }
    }
  }
  return values;
}

void BlockTerm::for_each_option(std::size_t threads, const Visit& visit) const {
  const std::size_t draws = fit_.all_draws();
  const std::size_t settings = std::max<std::size_t>(1, settings_.size());
  const std::size_t start = fit_.first_element(name());
  const bool is_by_setting = symbol_.dimensions[0] == factor_;
  const std::size_t step = (1 + draws_a_read / (draws * settings * threads)) * threads;
  for (std::size_t first = 0; first < options_.size(); first += step) {
    const std::size_t count = std::min(step, options_.size() - first);
    const Vector values = is_by_setting
                              ? read_by_setting(first, count)
                              : fit_.read_elements(start + first * settings, count * settings);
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

Vector BlockTerm::in_unseen_setting(std::uint64_t seed, std::size_t threads) const {
  ModelData data = fit_.record().data;
  add_level(fit_.record().model, data, factor_);
  const auto describe = [](const std::string& factor) {
    return "a general influence is that in an unseen " + factor;
  };
  const auto in_last_level = [&](const ir::Program& program) {
    const ir::Axis unseen = program.graph->add_axis("unseen", 1, ir::Axis::Rank::Factor);
    const ir::IndexMap last = program.graph->index_map(
        program.dimensions.at(factor_), unseen, {static_cast<std::int32_t>(settings_.size())});
    const ir::Expr value = std::ranges::find(program.saved, name(), &ir::Quantity::name)->value;
    return Replay::Targets{{gather(value, {last})},
                           {unseen, program.dimensions.at(block_->dimensions[1])}};
  };
  return Replay(fit_, {data, data.rows, describe}, in_last_level).run(seed, 1, threads)[0];
}

std::size_t BlockTerm::level_for(const Transform& step, std::optional<std::size_t> setting) const {
  return setting && step.factor == factor_ ? *setting : level_of_median_scale(step);
}

double BlockTerm::range_of(std::size_t option, std::optional<std::size_t> setting) const {
  if (block_->is_parities()) {
    // The parity of a single option falls as that goes on.
    const auto& source = fit_.record().data.columns.at(block_->source());
    return std::ranges::count(source, options_[option], &ColumnData::column) > 0 ? -2 : 2;
  }
  if (block_->is_derived()) {
    return 1;
  }
  const ColumnData& column = fit_.record().data.columns.at(block_->name())[option];
  auto [least, most] = std::ranges::minmax(column.values.to_vector());
  for (const Transform& step : column.transforms) {
    least = step.apply(least, level_for(step, setting));
    most = step.apply(most, level_for(step, setting));
  }
  return most - least;
}

BlockTerm::Conversion BlockTerm::conversion(std::size_t option,
                                            std::optional<std::size_t> setting) const {
  if (!coefficient_) {
    return {1, false};
  }
  const Untransform undo(first_response(fit_.record()).transforms,
                         [&](const Transform& step) { return level_for(step, setting); });
  return {coefficient_->multiplier * range_of(option, setting) *
              (coefficient_->link != ir::Link::Identity ? 1 : undo.slope),
          is_in_percent(fit_.record(), coefficient_->link)};
}

}  // namespace cenote
