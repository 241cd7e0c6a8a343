#include "analysis/effects/effect.h"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/effects/prediction_changes.h"
#include "analysis/effects/scenarios.h"
#include "compiler/check/law.h"
#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"
#include "workflow/binding/needs.h"
#include "workflow/predict/predict.h"
#include "workflow/predict/replay.h"
#include "workflow/predict/row_model.h"

namespace cenote {
namespace {

ir::Program outline_of(const FitRecord& record) {
  if (record.model.likelihoods.empty()) {
    throw UserError("this needs a likelihood, and the fit's model has none");
  }
  require_numeric_response(record.model);
  if (std::ranges::any_of(record.model.symbols, &Symbol::may_have_gaps)) {
    throw UserError(
        "influences cannot be found through an optional column; compare predictions with " +
        wording().command("contrast"));
  }
  return lower_after_training(record, with_rows(record.model, record.data, {0}), 0);
}

/// A bounded or mixed likelihood has no log odds of its own.
ir::Link link_of(const FitRecord& record, const ir::Program& outline) {
  const std::optional<LinearPredictor> predictor = linear_predictor(record, outline);
  const bool is_composite = Law(record.model.likelihoods[0]).distribution->is_composite;
  return !predictor || (is_composite && predictor->link == ir::Link::Logit) ? ir::Link::Identity
                                                                            : predictor->link;
}

bool varies(const ColumnData& column) {
  const auto [least, greatest] = std::ranges::minmax(column.values.to_vector());
  return least < greatest;
}

/// A process reads its columns by input, and not by row.
std::set<std::string> columns_under_processes(const FitRecord& record) {
  const Needs needs(record.model, std::span(record.model.likelihoods).first(1));
  std::set<std::string> names;
  for (const auto& [name, columns] : record.data.columns) {
    if (record.model.has_process() && needs.contains(name) && !record.model.is_response(name)) {
      std::ranges::transform(columns, std::inserter(names, names.end()), &ColumnData::column);
    }
  }
  return names;
}

/// That within which a process is correlated; or else the first without an order.
std::string settings_of_processes(const FitRecord& record) {
  std::vector<std::string> factors;
  std::ranges::transform(record.model.symbols, std::back_inserter(factors),
                         [](const Symbol& symbol) { return symbol.statement.within.text; });
  std::ranges::copy(record.model.names(Symbol::Kind::Factor), std::back_inserter(factors));
  const auto found = std::ranges::find_if(factors, [&](const std::string& name) {
    return record.data.factors.contains(name) && !record.model.is_ordered(name) &&
           record.data.factors.at(name).levels.labels.size() > 1;
  });
  return found != factors.end() ? *found : "";
}

/// Every column of the table that varies, and that the first response depends on.
std::vector<const ColumnData*> predictors_of(const FitRecord& record, const ir::Program& outline) {
  std::set<std::string> left = columns_read(record, arguments_behind_first(record.model, outline),
                                            outline.dimensions.at(row_dimension));
  left.merge(columns_under_processes(record));
  std::vector<const ColumnData*> found;
  for (const Symbol& symbol : record.model.symbols) {
    if (!symbol.is_column() || symbol.is_derived() || !symbol.is_per_row()) {
      continue;
    }
    for (const ColumnData& column : record.data.columns.at(symbol.name())) {
      if (left.erase(column.column) > 0 && varies(column)) {
        found.push_back(&column);
      }
    }
  }
  return found;
}

InfluenceDraws::Draws converted(Vector draws, const BlockTerm::Conversion& conversion) {
  Vector values(draws.size());
  std::ranges::transform(draws, values.begin(), conversion);
  return {std::move(values), std::move(draws)};
}

}  // namespace

Effect::Effect(const Posterior& fit, const std::string& name)
    : Effect(fit, outline_of(fit.record()), name) {}

Effect::Effect(const Posterior& fit, const ir::Program& outline, const std::string& name)
    : fit_(fit),
      choice_(fit.record().model.has_process() && name.empty()
                  ? EffectChoice()
                  : choose_effect(fit, outline, name)) {
  if (choice_.is_one_term) {
    take_one_term();
  } else {
    take_options(outline);
    fall_back_on_coefficients(outline);
  }
  if (options_.empty()) {
    throw UserError(choice_.term ? fmt::format("the block {} has no column left, so there is no "
                                               "effect to analyse",
                                               quote(choice_.term->block().name()))
                    : fit.record().data.dropped.empty()
                        ? "this needs a response that depends on some column, such as an option, "
                          "and the fit's model lacks one"
                        : "no option varies in the fit's table, so there is no effect to analyse");
  }
}

void Effect::take_one_term() {
  const BlockTerm& term = *choice_.term;
  for (const std::string& option : term.options()) {
    options_.push_back({option});
  }
  is_coefficient_.assign(options_.size(), true);
  if (!term.coefficient()) {
    notes_.push_back(
        fmt::format("note: {} is not plainly the coefficient of {} in the likelihood, so it is "
                    "shown as it is, and not in the response's units",
                    quote(name()), quote(term.block().name())));
    return;
  }
  link_ = term.coefficient()->link;
  notes_.push_back(fmt::format(
      "note: this is what {} alone adds as its column goes from least to greatest, and so only a "
      "part of the options' influences",
      quote(name())));
}

void Effect::take_options(const ir::Program& outline) {
  const FitRecord& record = fit_.record();
  const std::optional<BlockTerm>& term = choice_.term;
  std::vector<const ColumnData*> predictors = predictors_of(record, outline);
  std::vector<const ColumnData*> columns;
  if (term) {
    std::ranges::transform(record.data.columns.at(read_block(record.model, term->block()).name()),
                           std::back_inserter(columns), [](const ColumnData& it) { return &it; });
    std::erase_if(predictors, [&](const ColumnData* predictor) {
      return std::ranges::count(columns, predictor->column, &ColumnData::column) > 0;
    });
    left_out_ = changes_of(record.data, predictors);
  } else {
    columns = predictors;
  }
  link_ = link_of(record, outline);
  if (record.model.has_process() && link_ == ir::Link::Logit) {
    link_ = ir::Link::Identity;  // a prediction is a probability
  }
  options_ = changes_of(record.data, columns);
  for (const OptionChange& option : options_) {
    is_coefficient_.push_back(has_coefficients() &&
                              !term->coefficient()->read_elsewhere.contains(option.column));
  }
  if (std::ranges::count(is_coefficient_, false) > 0) {
    add_exclusive_siblings(record.data, columns, options_);
  }
}

bool Effect::has_coefficients() const {
  return choice_.term && choice_.term->coefficient() && !choice_.term->block().is_derived() &&
         !fit_.record().model.has_process();
}

/// After `--keep`, a fit may hold the coefficients and too little for a prediction.
void Effect::fall_back_on_coefficients(const ir::Program& outline) {
  if (!choice_.term || std::ranges::count(is_coefficient_, false) == 0) {
    return;
  }
  const ir::Exprs read = ir::reachable(arguments_behind_first(fit_.record().model, outline));
  const auto is_kept = [&](const std::string& variable) {
    return std::ranges::count(fit_.shapes(), variable, &LabelledShape::name) > 0;
  };
  const auto missing = std::ranges::find_if(outline.priors, [&](const ir::Random& prior) {
    return std::ranges::count(read, prior.value) > 0 && !is_kept(prior.variable()) &&
           !has(prior.axes, outline.dimensions.at(row_dimension));
  });
  if (missing == outline.priors.end()) {
    return;
  }
  if (has_coefficients()) {
    is_coefficient_.assign(options_.size(), true);
    link_ = choice_.term->coefficient()->link;
  } else {
    options_.clear();
    link_.reset();
    take_one_term();
  }
  notes_.push_back(
      fmt::format("warning: the fit does not hold {}, so this is what {} alone adds, and only a "
                  "part of each influence; fit again without {}",
                  quote(missing->variable()), quote(name()), option::keep.name()));
}

std::vector<std::string> Effect::notes() const {
  std::vector<std::string> lines = notes_;
  if (leaves_columns_out()) {
    std::vector<std::string> names(left_out_.size());
    std::ranges::transform(left_out_, names.begin(), &OptionChange::column);
    lines.push_back(fmt::format(
        "note: this leaves out {}, which the model reads outside the block of {}; contrast "
        "compares two values of any column",
        quote_all(names), quote(name())));
  }
  return lines;
}

Effect Effect::with_all_columns() const {
  Effect all = *this;
  all.options_.insert(all.options_.end(), left_out_.begin(), left_out_.end());
  all.is_coefficient_.resize(all.options_.size(), false);
  all.left_out_.clear();
  return all;
}

std::string Effect::name() const {
  return choice_.term ? choice_.term->name() : first_response(fit_.record()).column;
}

bool Effect::is_additive() const { return std::ranges::count(is_coefficient_, false) < 1; }

bool Effect::is_of_expected_value() const {
  return !choice_.is_one_term && link_ && link_ != ir::Link::Logit;
}

std::string Effect::factor() const {
  if (choice_.term) {
    return choice_.term->factor();
  }
  return fit_.record().model.has_process() ? settings_of_processes(fit_.record()) : "";
}

std::vector<std::string> Effect::settings() const {
  return factor().empty() ? std::vector<std::string>()
                          : fit_.record().data.factors.at(factor()).levels.labels;
}

std::string Effect::unit() const {
  if (!link_ || link_ == ir::Link::Logit) {
    return link_ ? "log odds" : name();
  }
  return is_in_percent(fit_.record(), *link_) ? "%" : first_response(fit_.record()).column;
}

std::vector<std::string> Effect::for_each_option(InfluenceRequest request,
                                                 const VisitInfluence& visit) const {
  if (fit_.record().model.has_process() && !is_additive()) {
    return for_each_change_by_scenarios(fit_, factor(), unit() == "%", options_, request, visit);
  }
  std::vector<std::string> notes;
  Vector unseen;
  try {
    if (request.has_general && !settings().empty()) {
      unseen = choice_.term->in_unseen_setting(request.seed, request.threads);
    }
  } catch (const NoPopulation&) {
    request.has_general = false;
    notes.push_back(fmt::format(
        "note: the model does not pool '{}', so there is no general influence to compare with",
        name()));
  }
  std::vector<std::size_t> positions;
  std::vector<OptionChange> changes;
  for (std::size_t option = 0; option < options_.size(); ++option) {
    if (!is_coefficient_[option]) {
      positions.push_back(option);
      changes.push_back(options_[option]);
    }
  }
  if (changes.size() < options_.size()) {
    visit_coefficients(request, unseen, visit);
  }
  if (!changes.empty()) {
    std::ranges::copy(
        for_each_change(
            fit_, factor(), link_.value_or(ir::Link::Identity), changes, request,
            [&](std::size_t i, InfluenceDraws draws) { visit(positions[i], std::move(draws)); }),
        std::back_inserter(notes));
  }
  return notes;
}

void Effect::visit_coefficients(const InfluenceRequest& request, const Vector& unseen,
                                const VisitInfluence& visit) const {
  const BlockTerm& term = *choice_.term;
  term.for_each_option(request.threads, [&](std::size_t option, std::vector<Vector>& draws) {
    if (!is_coefficient_[option]) {
      return;
    }
    InfluenceDraws result;
    for (std::size_t setting = 0; setting < term.settings().size(); ++setting) {
      result.by_setting.push_back(
          request.has_units ? converted(std::move(draws[setting]), term.conversion(option, setting))
                            : InfluenceDraws::Draws{{}, std::move(draws[setting])});
    }
    if (request.has_general) {
      const std::size_t count = fit_.all_draws();
      const double* own = unseen.empty() ? draws[0].data() : &unseen[option * count];
      const BlockTerm::Conversion conversion = term.conversion(option, std::nullopt);
      result.general = converted({own, own + count}, conversion);
      result.scale = conversion.factor;
    }
    visit(option, std::move(result));
  });
}

}  // namespace cenote
