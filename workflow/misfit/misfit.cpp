#include "workflow/misfit/misfit.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/binding/needs.h"
#include "workflow/misfit/disguise.h"
#include "workflow/misfit/patterns.h"
#include "workflow/predict/row_model.h"

namespace cenote {
namespace {

using misfit::Groups;
using misfit::Option;
using misfit::Pattern;

constexpr std::size_t fewest_rows_to_judge = 10;
// The rows that are looked at grow with the fit, and so stay a small part of its cost.
constexpr std::size_t rows_of_any_fit = 600;
constexpr std::size_t rows_an_element = 20;
constexpr std::size_t rows_for_one_more = 100;
constexpr std::size_t fewest_rows_a_level = 3;
constexpr std::size_t most_labels_to_advise = 32;
constexpr std::size_t most_names = 5;
/// Beyond it the draws are of no one fit, and the diagnostics say so.
constexpr double rhat_of_no_fit = 1.1;

/// One at random from each of some equal stretches of the table.
std::vector<std::size_t> rows_to_judge(const Posterior& fit) {
  const std::size_t all = fit.record().data.rows;
  std::vector<std::size_t> rows(std::min(
      all, rows_of_any_fit + rows_an_element * total_size(fit.shapes()) + all / rows_for_one_more));
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.size() < all) {
    Rng rng(0, Rng::Purpose::Candidates);
    for (std::size_t& row : rows) {
      const std::size_t first = row * all / rows.size();
      row = first + rng.below((row + 1) * all / rows.size() - first);
    }
  }
  return rows;
}

bool is_predictor(const Model& model, const Needs& needs, const std::string& name) {
  return model.at(name).is_per_row() && needs.contains(name);
}

/// Labels, hurdles and gaps give none, and drawn labels or a process take up what they would show.
bool has_plain_residuals(const Model& model) {
  const auto has_plain_tails = [](const ast::Statement& likelihood) {
    const ir::Distribution& law = *law_of_response(likelihood).distribution;
    return law.log_tail && Law(likelihood).distribution->atoms.empty();
  };
  return !model.has_process() && !model.has_discrete_parameter() &&
         std::ranges::none_of(model.symbols, &Symbol::may_have_gaps) &&
         std::ranges::all_of(model.likelihoods, has_plain_tails);
}

/// Each factor whose levels have rows enough, the finest first; or else all rows as one group.
std::vector<Groups> groupings_of(const ModelData& data) {
  std::vector<Groups> groupings;
  for (const auto& [name, factor] : data.factors) {
    const std::size_t levels = factor.levels.labels.size();
    if (levels > 1 && data.rows >= fewest_rows_a_level * levels) {
      groupings.emplace_back(factor.column.empty() ? name : factor.column, factor.levels);
    }
  }
  std::ranges::stable_sort(groupings, std::greater<>(), &Groups::count);
  if (groupings.empty()) {
    groupings.emplace_back("", Levels{{""}, Indices(data.rows)});
  }
  return groupings;
}

std::string advice_for(const std::vector<Pattern>& alike) {
  const Pattern& worst = alike[0];
  if (!worst.is_curved) {
    return worst.factor.empty()
               ? "Give each such option a term in the likelihood, or its effect a wider prior."
               : fmt::format(
                     "Let each such option's effect differ by {}, as partial_pooling and "
                     "multiplicative do.",
                     printable(worst.factor));
  }
  std::vector<std::string> as_labels;
  for (const Pattern& pattern : alike) {
    if (pattern.option->is_in_block && pattern.option->distinct <= most_labels_to_advise) {
      as_labels.push_back(pattern.option->name);
    }
  }
  return fmt::format("Give the model a term for the curve, such as a square or a log{}{}.",
                     worst.factor.empty() ? "" : ", in each " + printable(worst.factor),
                     as_labels.empty() ? ""
                                       : "; or give each value an effect of its own, with " +
                                             option::categorical.with_all(as_labels));
}

std::string describe_alike(const std::string& response, const std::vector<Pattern>& alike) {
  const Pattern& worst = alike[0];
  std::vector<std::string> names(alike.size());
  std::ranges::transform(alike, names.begin(), [](const Pattern& it) { return it.option->name; });
  const std::string by_level = worst.factor.empty()
                                   ? ""
                                   : fmt::format(", differently by {} (most in {})",
                                                 printable(worst.factor), quote(worst.level));
  return fmt::format(
      "warning: the model does not fit: the residuals of {} {} {}{}, so influences and predictions "
      "are off.\n{}",
      quote(response), worst.is_curved ? "are still curved in" : "still depend on",
      quote_all(names, most_names), by_level, advice_for(alike));
}

/// One warning for each kind of pattern. They come strongest first.
void add_warnings(const std::string& response, std::vector<Pattern> patterns,
                  std::vector<std::string>& warnings) {
  while (!patterns.empty()) {
    const auto is_alike = [first = patterns[0]](const Pattern& other) {
      return other.is_curved == first.is_curved && other.factor == first.factor;
    };
    std::vector<Pattern> alike;
    std::ranges::copy_if(patterns, std::back_inserter(alike), is_alike);
    std::erase_if(patterns, is_alike);
    warnings.push_back(describe_alike(response, alike));
  }
}

std::vector<std::string> describe_outcomes(const misfit::Outcomes& outcomes,
                                           const std::string& response, const Groups& groups) {
  std::vector<std::string> warnings;
  const auto add = [&](const std::vector<std::string>& names, const std::string& sign) {
    if (!names.empty()) {
      warnings.push_back(
          fmt::format("warning: {}{} is taken as an option, but looks like an outcome: {}. It then "
                      "hides their influences.\nIf it was measured and not set, add {}",
                      names.size() == 1 ? "" : "each of ", quote_all(names), sign,
                      option::ignore.with_all(names)));
    }
  };
  add(outcomes.determined,
      fmt::format("the other options{} nearly determine it",
                  groups.factor.empty() ? "" : " and the " + printable(groups.factor)));
  add(outcomes.like_the_response,
      fmt::format("it moves with {}, as a second measure of that would", quote(response)));
  return warnings;
}

class MisfitSearch {
 public:
  MisfitSearch(const Posterior& fit, const Needs& needs)
      : fit_(fit),
        model_(fit.record().model),
        needs_(needs),
        rows_(rows_to_judge(fit)),
        data_(with_rows(model_, fit.record().data, rows_)),
        groupings_(groupings_of(data_)) {
    for (const auto& [name, columns] : data_.columns) {
      for (std::size_t j = 0; is_predictor(model_, needs, name) && j < columns.size(); ++j) {
        options_.emplace_back(name, columns[j], model_.at(name).kind == Symbol::Kind::Block);
      }
    }
    std::erase_if(options_, [](const Option& option) { return option.distinct < 2; });
  }

  Misfit run() const {
    const ColumnData& response = data_.columns.at(model_.likelihoods[0].name.text)[0];
    const misfit::Outcomes outcomes = misfit::find_outcomes(options_, response, groupings_[0]);
    Misfit result{describe_outcomes(outcomes, response.column, groupings_[0])};
    if (fit_.record().largest_rhat > rhat_of_no_fit) {
      return result;
    }
    try {
      for (const misfit::Residuals& residuals : all_residuals()) {
        std::vector<Pattern> patterns =
            find_patterns(residuals, options_for(residuals), groupings_);
        std::erase_if(patterns,
                      [&](const Pattern& it) { return outcomes.contains(it.option->name); });
        add_warnings(residuals.name, std::move(patterns), result.warnings);
      }
      result.has_checked_residuals = true;
    } catch (const UserError&) {
      return result;  // the fit lacks some parameter, or they need too much memory
    }
    return result;
  }

 private:
  /// Sums over the rows, and parameters of each, need the whole table.
  std::vector<misfit::Residuals> all_residuals() const {
    const bool needs_all_rows =
        needs_.reduces_over_rows() ||
        std::ranges::any_of(model_.all(Symbol::Kind::Parameter), &Symbol::is_per_row);
    if (needs_all_rows) {
      return misfit::residuals_of(fit_, fit_.record().data, rows_);
    }
    std::vector<std::size_t> each(rows_.size());
    std::iota(each.begin(), each.end(), 0);
    return misfit::residuals_of(fit_, data_, each);
  }

  /// A response may well depend on another that it does not read, since that may read it.
  std::vector<const Option*> options_for(const misfit::Residuals& residuals) const {
    const Needs own(model_, {residuals.statement, 1});
    std::vector<const Option*> options;
    for (const Option& option : options_) {
      if (!model_.is_response(option.symbol) ||
          (own.contains(option.symbol) && option.symbol != residuals.statement->name.text)) {
        options.push_back(&option);
      }
    }
    return options;
  }

  const Posterior& fit_;
  const Model& model_;
  const Needs& needs_;
  std::vector<std::size_t> rows_;
  ModelData data_;  // of those rows
  std::vector<Groups> groupings_;
  std::vector<Option> options_;
};

}  // namespace

Misfit find_misfit(const Posterior& fit) {
  const FitRecord& record = fit.record();
  if (!record.has_posterior() || record.data.rows < fewest_rows_to_judge ||
      !has_plain_residuals(record.model)) {
    return {};
  }
  const Needs needs(record.model);
  const bool has_options = std::ranges::any_of(record.data.columns, [&](const auto& entry) {
    return is_predictor(record.model, needs, entry.first);
  });
  return has_options ? MisfitSearch(fit, needs).run() : Misfit();
}

}  // namespace cenote
