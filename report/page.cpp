#include "report/page.h"

#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "report/explain/plates.h"
#include "report/findings.h"
#include "support/parallel.h"
#include "support/text.h"

namespace cenote {
namespace {

using plots::escaped;

constexpr std::string_view head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 16px/1.45 system-ui, sans-serif; color: #222; max-width: 84rem; margin: 0 auto; padding: 0 1rem 3rem; overflow-wrap: anywhere; }
h2 { border-top: 1px solid #ddd; padding-top: 1rem; } p, li { max-width: 46rem; } nav a { margin-right: 1rem; white-space: nowrap; }
.verdict { border-left: 6px solid #009e73; background: #eef8f4; padding: .1rem 1rem; margin: 1rem 0; }
.verdict.bad { border-color: #d55e00; background: #fdf1e8; } .verdict h2 { border: 0; padding: 0; margin: .6rem 0; }
.figures { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; align-items: start; }
figure { margin: 0; max-width: 100%; display: grid; grid-template-columns: minmax(0, min-content); }
figure > div, pre { overflow-x: auto; } svg { display: block; } pre { background: #f6f6f6; padding: 1rem; }
figcaption { font-size: .875rem; color: #555; } button { font: inherit; margin-left: .5rem; cursor: pointer; }
@media (max-width: 44rem) { figure { width: 100%; grid-template-columns: 100%; } svg { max-width: 100%; height: auto; } }
@media print { button, nav { display: none; } }
</style>
)";

constexpr std::string_view foot = R"(<script>
for (const button of document.querySelectorAll("button")) button.onclick = () => {
  const svg = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
  const href = URL.createObjectURL(new Blob([svg], {type: "image/svg+xml"}));
  Object.assign(document.createElement("a"), {href, download: button.value}).click();
};
</script></body></html>
)";

std::string escaped_lines(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    line = escaped(line);
  }
  return join(lines, "\n");
}

const char* headline(const Summary& summary, const Misfit& misfit) {
  if (!summary.warnings().empty()) {
    return "Do not rely on this fit yet";
  }
  if (summary.approximation) {
    return misfit.warnings.empty() ? "The fit is approximate, and has no warning"
                                   : "The fit is approximate, and the model does not suit the data";
  }
  return misfit.warnings.empty() ? "The sampling passed every check"
                                 : "The sampling is sound, but the model does not suit the data";
}

std::string verdict_on(const Summary& summary, const Misfit& misfit) {
  std::vector<std::string> warnings = summary.warnings();
  warnings.insert(warnings.end(), misfit.warnings.begin(), misfit.warnings.end());
  std::string text = fmt::format(
      R"(<section class="verdict{}"><h2>{}</h2><p>{})", warnings.empty() ? "" : " bad",
      headline(summary, misfit),
      summary.approximation ? summary.approximation->describe()
                            : fmt::format("{} of {}, with {}.", counted(summary.chains, "chain"),
                                          counted(summary.draws, "draw"),
                                          counted(summary.divergences, "divergence")));
  if (!std::isnan(summary.largest_rhat())) {
    text += fmt::format(" R-hat is at most {:.3f}, and the effective sample size at least {:.0f}.",
                        summary.largest_rhat(),
                        std::min(summary.least_bulk_ess(), summary.least_tail_ess()));
  }
  if (misfit.warnings.empty()) {
    text += misfit.has_checked_residuals ? " The residuals show no pattern in any single option."
                                         : " The residuals were not checked against any option.";
  }
  text += "</p>";
  for (const std::string& warning : warnings) {
    text += "<p>" + escaped_lines(warning) + "</p>";
  }
  return text + "</section>\n";
}

/// On a narrow screen a plot shrinks only so far, and then scrolls.
constexpr double least_zoom = 0.7;

double width_of(const plots::Figure& figure) {
  constexpr std::string_view attribute = "width=\"";
  return std::stoi(figure.svg.substr(figure.svg.find(attribute) + attribute.size(), 8));
}

std::string html_of(const Page::Section& section, std::size_t position, std::size_t& figures) {
  std::string text = fmt::format(R"(<section id="s{}"><h2>{}</h2>)", position, section.heading);
  if (!section.findings.empty()) {
    text += "<ul>";
    for (const std::string& finding : section.findings) {
      text += "<li>" + escaped(finding) + "</li>";
    }
    text += "</ul>";
  }
  text += fmt::format(R"(<p>{}</p><div class="figures">)", escaped_lines(section.introduction));
  for (const plots::Figure& figure : section.figures) {
    text += fmt::format(
        "<figure><div><div style=\"min-width: {:.0f}px\">{}</div></div><figcaption>{}<button "
        "value=\"{}\">Save SVG</button></figcaption></figure>\n",
        least_zoom * width_of(figure), figure.svg, escaped(figure.caption),
        file_name_of(figure, ++figures));
  }
  return text + "</div></section>\n";
}

plots::Figure with_notes(plots::Figure figure, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    figure.caption += fmt::format(" ({})", note);
  }
  return figure;
}

}  // namespace

Page::Page(const Posterior& fit, std::string name, const EffectOptions& options)
    : title(std::move(name)),
      source(fit.record().model.source),
      summary(summarise(fit, options.threads.value_or(available_threads()))),
      misfit(find_misfit(fit)) {
  const std::size_t threads = options.threads.value_or(available_threads());
  const Model& model = fit.record().model;
  if (has_effect(model) || !options.effect.empty()) {
    add_influences(fit, options);
  }
  if (can_leave_rows_out(fit.record())) {
    add("How well it predicts",
        "The model was fitted again without some rows, and asked for those.",
        [&](Section& section) {
          const LeftOut left_out = predict_left_out(fit, threads);
          section.findings = findings::accuracy(left_out, fit.record().data.rows);
          section.figures = {plots::left_out_plot(left_out.rows)};
        });
  }
  verdict_before = summary.warnings().empty() && misfit.warnings.empty() ? sections.size() : 0;
  add("Coverage", "Which workloads can stand for which.",
      [&](Section& section) { section.figures = std::move(coverage_matrices_); });
  add_checks(fit, threads);
  add("Model", "Shaded variables are observed, and a plate repeats what it holds.",
      [&](Section& section) {
        section.figures = {{"plates", "The plate diagram.", plates_as_svg(model)}};
      });
}

void Page::add(const char* heading, const char* introduction,
               const std::function<void(Section&)>& fill) {
  try {
    Section section{heading, introduction};
    fill(section);
    if (!section.figures.empty() || !section.findings.empty()) {
      sections.push_back(std::move(section));
    }
  } catch (const UserError& error) {
    sections.push_back({heading, "This cannot be shown: " + std::string(error.what())});
  }
}

void Page::add_influences(const Posterior& fit, const EffectOptions& options) {
  std::optional<Influences> found;
  std::optional<Curves> curves;
  add("Which options matter",
      "An influence is the change in the prediction as an option goes from its least to its "
      "greatest value, averaged over the rows.",
      [&](Section& section) {
        constexpr std::size_t most_curves = 4;
        EffectOptions own = options;
        own.warns_of_misfit = false;  // the verdict has those warnings
        found = influences(fit, own);
        curves = curves_if_possible(fit, *found, options, most_curves);
        section.findings = findings::options_that_matter(*found);
        section.figures = {with_notes(plots::influence_plot(*found), found->notes)};
      });
  if (found && curves) {
    add("How numeric options act", "The other options stay as the rows have them.",
        [&](Section& section) { section.figures = plots::curve_plots(*curves); });
  }
  if (found && curves && found->options.size() > 1) {
    add_interactions(fit, *found, options);
  }
  if (found && !found->settings.empty()) {
    add_settings(fit, *found, options);
  }
}

void Page::add_interactions(const Posterior& fit, const Influences& found,
                            const EffectOptions& options) {
  add("Which options interact",
      "An interaction is what two options do together beyond what each does alone.",
      [&](Section& section) {
        const Interactions interactions = strongest_interactions(fit, found, options);
        section.findings = findings::options_that_interact(interactions);
        if (!interactions.pairs.empty()) {
          section.figures = {with_notes(plots::interaction_plot(interactions), interactions.notes)};
        }
      });
}

void Page::add_settings(const Posterior& fit, const Influences& found,
                        const EffectOptions& options) {
  add("Which workloads differ",
      "One stands out if an option's influence in it is surely, and noticeably, unlike the median.",
      [&](Section& section) { section.findings = findings::settings_that_differ(found); });
  add("The suggested suite",
      "One workload covers another for an option if the option's influence is much the same in "
      "both.",
      [&](Section& section) {
        const DivergenceMatrix matrix = divergence_matrix(fit, options);
        const Coverage coverage = cover(matrix);
        section.findings = findings::suite(coverage, matrix.workloads.size());
        section.figures = {plots::loss_curve(coverage)};
        coverage_matrices_ = plots::coverage_matrices(matrix, {});
      });
}

void Page::add_checks(const Posterior& fit, std::size_t threads) {
  add("Intervals", "Each is on the model's scale, after the transforms.",
      [&](Section& section) { section.figures = plots::interval_plots(summary); });
  if (!summary.approximation) {
    add("Chains",
        "The elements on which the chains agree least, with a colour for each chain. Traces should "
        "overlap, and ranks lie level. A black dot is a divergence.",
        [&](Section& section) { section.figures = plots::chain_plots(fit, summary); });
  }
  if (fit.record().model.likelihoods.empty()) {
    return;
  }
  add("Predictive checks", "Could the model have made these data?", [&](Section& section) {
    section.figures = plots::predictive_plots(check_predictions(fit, threads));
  });
  add("Shrinkage", "A level with few or noisy rows borrows from the others.",
      [&](Section& section) {
        section.figures =
            plots::shrinkage_plots(level_means(fit, threads), pooling_factors(fit, threads));
      });
}

std::string Page::html() const {
  const std::string verdict = verdict_on(summary, misfit);
  std::string text = fmt::format(
      "{0}<title>{1}</title></head><body><h1>{1}</h1>\n{2}{3}<nav>", head, escaped(title),
      summary.approximation ? "<p>This fit is approximate, by variational inference.</p>" : "",
      verdict_before == 0 ? verdict : "");
  for (std::size_t i = 0; i < sections.size(); ++i) {
    text += fmt::format("<a href=\"#s{}\">{}</a> ", i, sections[i].heading);
  }
  text += "</nav>\n";
  std::size_t figures = 0;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    text += (i > 0 && i == verdict_before ? verdict : "") + html_of(sections[i], i, figures);
  }
  return fmt::format("{}<pre>{}</pre>\n{}", text, escaped_lines(source), foot);
}

std::string file_name_of(const plots::Figure& figure, std::size_t number) {
  std::string name = fmt::format("{:02}-", number);
  for (const unsigned char character : figure.name.substr(0, 80)) {
    if (std::isalnum(character) != 0 || character == '_') {
      name += static_cast<char>(character);
    } else if (!name.ends_with('-')) {
      name += '-';
    }
  }
  return name.substr(0, name.find_last_not_of('-') + 1) + ".svg";
}

}  // namespace cenote
