#include "cenote/workflow/fit_file/fit_file.h"

#include <cassert>

void use_fit_file(const cenote::SpooledPosterior& sampled) {
  static_assert(cenote::fit_format_version >= 1);
  cenote::write_fit_file("written.nc", sampled, false);
  assert(cenote::is_fit_file("written.nc") && !cenote::is_fit_file("first.csv"));
  const cenote::FitFile fit("written.nc");
  const cenote::FitRecord& record = fit.record();
  assert(record.seed == 1 && record.constants.at("noise") == 0.1 && record.data.rows == 4);
  assert(record.has_posterior() && !record.is_partial && record.warnings().empty());
  assert(fit.chains() == 2 && fit.draws() == 1000 && fit.shapes().size() == 2);
  assert(fit.read_elements(0, 3) == sampled.read_elements(0, 3));
  assert(fit.read_draws(fit.shape("slope"), 0, fit.all_draws()) ==
         fit.read_elements(fit.first_element("slope"), 1));
  assert(fit.read_statistic(cenote::Statistic::LogDensity).size() == 2000);
}
