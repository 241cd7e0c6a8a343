#pragma once

#include "report/plots/figures.h"
#include "workflow/misfit/misfit.h"

namespace cenote {

inline constexpr const char* default_report_file = "report.html";

/// All that `cenote report` shows of a fit.
struct Page {
  struct Section {
    std::string heading;
    std::string introduction;
    plots::Figures figures;
  };

  /// A section that the fit cannot give, as after `--keep`, says why instead.
  Page(const Posterior& fit, std::string name, const EffectOptions& options);

  /// One file, which needs no network.
  std::string html() const;

  std::string title;
  std::string source;
  Summary summary;
  Misfit misfit;
  std::vector<Section> sections;
};

/// Letters, digits and dashes only, whatever the label in a figure's name.
std::string file_name_of(const plots::Figure& figure, std::size_t number);

}  // namespace cenote
