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
    std::vector<std::string> findings;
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
  /// The verdict on the fit stands before this section: after the findings, unless it is bad.
  std::size_t verdict_before = 0;

 private:
  /// `fill` gives the section its figures and findings.
  void add(const char* heading, const char* introduction,
           const std::function<void(Section&)>& fill);
  void add_influences(const Posterior& fit, const EffectOptions& options);
  void add_interactions(const Posterior& fit, const Influences& found,
                        const EffectOptions& options);
  void add_settings(const Posterior& fit, const Influences& found, const EffectOptions& options);
  void add_checks(const Posterior& fit, std::size_t threads);

  plots::Figures coverage_matrices_;  // which wait until the findings are over
};

/// Letters, digits and dashes only, whatever the label in a figure's name.
std::string file_name_of(const plots::Figure& figure, std::size_t number);

}  // namespace cenote
