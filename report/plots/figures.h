#pragma once

#include "analysis/criticism/checks.h"
#include "analysis/decisions/pareto.h"
#include "analysis/effects/coverage.h"
#include "analysis/effects/curves.h"
#include "analysis/effects/interactions.h"
#include "analysis/evaluation/evaluation.h"
#include "analysis/fourier/model.h"
#include "analysis/regressions/changes.h"
#include "report/plots/chart.h"
#include "workflow/summary.h"

/// Every plot. Each shows a bounded number of things, and its caption says what it left out.
namespace cenote::plots {

using Figures = std::vector<Figure>;

Figures interval_plots(const Summary& summary);
/// A trace and a rank plot for each of the elements that mix worst.
Figures chain_plots(const Posterior& fit, const Summary& summary);

Figures predictive_plots(const std::vector<PredictiveCheck>& checks);
Figure left_out_plot(const PredictiveCheck& check);
Figures shrinkage_plots(const std::vector<LevelMeans>& means, const std::vector<Pooling>& poolings);

Figure influence_plot(const Influences& influences);
Figure interaction_plot(const Interactions& interactions);
Figures curve_plots(const Curves& curves);
Figures coverage_matrices(const DivergenceMatrix& matrix, const CoverageThresholds& thresholds);
Figure loss_curve(const Coverage& coverage);

Figure front_plot(const ParetoFront& front);
Figure step_plot(const Changes& changes);
Figure learning_curves(const Evaluation& evaluation);
Figure spectrum_plot(const fourier::Predictor& predictor);

}  // namespace cenote::plots
