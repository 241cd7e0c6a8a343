#include <fmt/format.h>

#include "compiler/passes/gaussian/regression_form.h"
#include "compiler/passes/passes.h"
#include "support/text.h"

namespace cenote::passes {

ir::Program fold_rows(ir::Program program) {
  for (std::size_t i = program.likelihoods.size(); i-- > 0;) {
    const std::string name = program.likelihoods[i].name;
    const std::optional<GaussianLikelihood> gaussian = as_gaussian(program.likelihoods[i]);
    const std::optional<RegressionForm> form =
        gaussian
            ? arrange(*gaussian, expand_linear(gaussian->mean, gaussian->row, {}), std::nullopt)
            : std::nullopt;
    if (!form || form->offset) {
      program.notes.push_back({rewrite::fold, false,
                               name + (gaussian ? " lacks a linear mean, or one scale for a group"
                                                : " is not a plain normal or lognormal")});
    } else if (!form->gains_from_folding()) {
      program.notes.push_back(
          {rewrite::fold, false, name + " has too few rows a group to gain from it"});
    } else {
      program.notes.push_back({rewrite::fold, true,
                               fmt::format("the rows of {} are folded into {}", name,
                                           counted(form->groups.axis().extent, "triangle"))});
      program = apply(std::move(program), i, *form);
    }
  }
  return program;
}

}  // namespace cenote::passes
