#pragma once

#include "analysis/effects/influence_draws.h"
#include "analysis/effects/option_change.h"
#include "compiler/ir/distributions.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// Influences by their definition: the model's prediction for each row is computed at both ends of
/// an option, and the change is averaged over the rows of each setting. The general one is over all
/// rows, each moved to one unseen setting.
///
/// `factor` is that of the settings, or empty; `link` decides the unit. Returns notes for the user.
std::vector<std::string> for_each_change(const Posterior& fit, const std::string& factor,
                                         ir::Link link, const std::vector<OptionChange>& changes,
                                         const InfluenceRequest& request,
                                         const VisitInfluence& visit);

/// A few draws may be undefined, as where an unseen setting's prediction overflows. More are a
/// UserError.
void drop_undefined(const OptionChange& change, InfluenceDraws::Draws& draws);

}  // namespace cenote
