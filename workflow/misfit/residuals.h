#pragma once

#include "workflow/storage/posterior.h"

namespace cenote::misfit {

/// Of one statement over the rows, in units of its noise. Under the right model, each is centred on
/// 0 whatever the options are.
struct Residuals {
  std::string name;  // a response's column, or a parameter over `row`
  const ast::Statement* statement;
  Vector values;
  /// The variance of each among the draws: the share of a degree of freedom that the fit took.
  Vector doubts;
  /// They are normal scores, whose variance is 1. Else they have the spread of the noise's law.
  bool are_scores = false;
};

/// For these rows of `data`, which has some or all of the fit's. Nothing is compiled.
std::vector<Residuals> residuals_of(const Posterior& fit, const ModelData& data,
                                    const std::vector<std::size_t>& rows);

}  // namespace cenote::misfit
