#pragma once

#include "analysis/decisions/best.h"
#include "analysis/decisions/contrast.h"
#include "analysis/decisions/pareto.h"
#include "analysis/decisions/suggest.h"
#include "analysis/effects/coverage.h"
#include "analysis/effects/curves.h"
#include "analysis/effects/interactions.h"
#include "analysis/evaluation/evaluate.h"
#include "analysis/tuning/campaign.h"
#include "report/result_table.h"

/// The analyses' results, as tables. One that shows candidates refers to them, and must not outlive
/// its result.
namespace cenote {

ResultTable evaluation_table(const Evaluation& evaluation);
/// The training and test rows of one repetition, counted from 1.
ResultTable split_table(const Experiment& experiment, std::size_t repetition);

/// For each option, its general influence and then each setting's.
ResultTable influences_table(const Influences& influences);
/// The same with the largest first. If that is over `most` lines, an option has its general
/// influence and the settings that stand out most, for as many options as fit.
ResultTable ranked_influences_table(const Influences& influences, std::size_t most);
ResultTable interactions_table(const Interactions& interactions);
ResultTable curves_table(const Curves& curves);
/// One curve for people: a column for each of a few values, and a row for each of a few settings.
ResultTable curve_table(const Curves& curves, const Curves::Curve& curve);

ResultTable coverage_table(const Coverage& coverage);
ResultTable contribution_table(const Contribution& contribution);
/// Both sets and what the practical one leaves uncovered; or what a candidate adds.
std::string describe(const Coverage& coverage);
std::string describe(const Contribution& contribution);
std::string coverage_json(const Coverage& coverage, const std::optional<Contribution>& candidate);

ResultTable contrast_table(const Contrast& contrast, const std::string& by);
ResultTable leaders_table(const Leaders& leaders);
ResultTable measured_table(const Leaders& leaders);
ResultTable front_table(const ParetoFront& front);
ResultTable advice_table(const tuning::Advice& advice, bool has_commands);
ResultTable suggestions_table(const Suggestions& suggestions);

}  // namespace cenote
