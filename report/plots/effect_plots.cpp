#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "report/plots/figures.h"
#include "support/highest.h"
#include "support/text.h"

namespace cenote::plots {
namespace {

constexpr std::size_t most_options = 30;
constexpr std::size_t most_workloads = 60;
constexpr std::size_t options_with_a_matrix = 3;

double size_of(const OptionInfluences& option) {
  double largest = option.general ? std::abs(option.general->mean) : 0;
  for (const OptionInfluences::Specific& specific : option.by_setting) {
    largest = std::max(largest, std::abs(specific.influence.mean));
  }
  return largest;
}

/// From white at 0 to blue at 1.
std::string shade(double share) {
  const auto mix = [&](double blue) { return std::lround(std::lerp(255, blue, share)); };
  return fmt::format("#{:02x}{:02x}{:02x}", mix(0), mix(0x72), mix(0xb2));
}

/// `share(w, r)` is how far r covers w.
template <typename Share>
std::string heat_map(const std::string& title, std::vector<std::string> workloads,
                     const Share& share) {
  workloads.resize(std::min(workloads.size(), most_workloads));
  double margin = 0;
  for (const std::string& workload : workloads) {
    margin = std::max(margin, Svg::width_of(workload) + 28);
  }
  const double cell = std::clamp((Chart::full_width - margin - 30) / workloads.size(), 12.0, 28.0);
  const double side = cell * workloads.size();
  Svg svg(margin + side + 30, margin + side + 30, title);
  for (std::size_t w = 0; w < workloads.size(); ++w) {
    svg.label({margin - 5, 4 + cell * (w + 0.5)}, workloads[w], Anchor::End);
    svg.label({margin + cell * (w + 0.5), side + 9}, workloads[w], Anchor::End, -90);
    for (std::size_t r = 0; r < workloads.size(); ++r) {
      svg.box({margin + cell * r, 4 + cell * w}, {cell - 1, cell - 1}, shade(share(w, r)));
    }
  }
  svg.box({margin - 1, 3}, {side + 1, side + 1}, "none", grey);
  svg.text({9, 4 + side / 2}, "workload", Anchor::Middle, -90);
  svg.text({margin + side / 2, margin + side + 6}, "covered by", Anchor::Middle);
  return svg.finish();
}

}  // namespace

Figure influence_plot(const Influences& influences) {
  const auto shown = highest(influences.options, most_options, size_of);
  Axis x{"influence, " + influences.unit};
  std::vector<std::string> labels;
  std::set<std::string> baselines;
  for (const OptionInfluences* option : shown) {
    labels.push_back(option->option);
    baselines.insert(option->baseline);
    x.include(option->general.value_or(Influence()).low);
    x.include(option->general.value_or(Influence()).high);
    for (const OptionInfluences::Specific& specific : option->by_setting) {
      x.include(specific.influence.mean);
    }
  }
  Chart chart("Influences", x, labels,
              {{"general, 95% interval", colour(5)},
               {"in one setting", ink},
               {"in an informative setting", colour(1)}});
  for (std::size_t row = 0; row < shown.size(); ++row) {
    if (const std::optional<Influence>& general = shown[row]->general) {
      chart.line({chart.at(general->low, row), chart.at(general->high, row)}, {colour(5), 10, 0.6});
    }
    for (std::size_t setting = 0; setting < shown[row]->by_setting.size(); ++setting) {
      const OptionInfluences::Specific& it = shown[row]->by_setting[setting];
      chart.dot(chart.at(it.influence.mean, row), 2.5, it.is_informative ? colour(1) : ink,
                fmt::format("{}: {:.3g}", influences.settings[setting], it.influence.mean));
    }
  }
  const std::string part = shown.size() < influences.options.size()
                               ? fmt::format(" The {} largest of {} options are shown.",
                                             shown.size(), influences.options.size())
                               : "";
  baselines.erase("");
  const std::string against = baselines.empty()
                                  ? ""
                                  : fmt::format(" A label is compared with its baseline: {}.",
                                                quote_all({baselines.begin(), baselines.end()}));
  return {"influences", "What each option does in general, and in each setting." + against + part,
          chart.finish()};
}

Figures coverage_matrices(const DivergenceMatrix& matrix, const CoverageThresholds& thresholds) {
  const std::size_t workloads = matrix.workloads.size();
  const auto covers = [&](std::size_t option, std::size_t w, std::size_t r) {
    return matrix.at(option * workloads + w, r) < thresholds.covered ? 1.0 : 0.0;
  };
  std::vector<std::size_t> options(matrix.options.size());
  std::iota(options.begin(), options.end(), 0);
  const auto share_covered = [&](std::size_t w, std::size_t r) {
    return std::accumulate(
               options.begin(), options.end(), 0.0,
               [&](double sum, std::size_t option) { return sum + covers(option, w, r); }) /
           options.size();
  };
  const std::string part =
      workloads > most_workloads
          ? fmt::format(" The first {} of {} workloads are shown.", most_workloads, workloads)
          : "";
  Figures figures{{"coverage",
                   "The share of options for which one workload covers another: none is white, and "
                   "all is blue." +
                       part,
                   heat_map("Coverage", matrix.workloads, share_covered)}};
  const auto uncovered = [&](std::size_t option) {
    double count = 0;
    for (std::size_t i = 0; i < workloads * workloads; ++i) {
      count += 1 - covers(option, i / workloads, i % workloads);
    }
    return count;
  };
  for (const std::size_t* option : highest(options, options_with_a_matrix, uncovered)) {
    const std::string& name = matrix.options[*option];
    figures.push_back(
        {"coverage-" + name,
         fmt::format("Coverage of {}, which is among the hardest to cover.", name),
         heat_map("Coverage of " + name, matrix.workloads,
                  [&](std::size_t w, std::size_t r) { return covers(*option, w, r); })});
  }
  return figures;
}

Figure loss_curve(const Coverage& coverage) {
  Axis x{"loss, with this workload and those above it", false, false, 0, 0};
  std::vector<std::string> labels;
  for (const Coverage::Step& step : coverage.steps) {
    labels.push_back(step.workload);
    x.include(step.after.loss);
  }
  Chart chart("Loss", x, labels,
              {{"the practical set", colour(0)}, {"the rest of the complete set", grey}});
  std::vector<Point> points;
  points.reserve(coverage.steps.size());
  for (const Coverage::Step& step : coverage.steps) {
    points.push_back(chart.at(step.after.loss, points.size()));
  }
  chart.line(points, {grey, 1.5});
  for (std::size_t i = 0; i < points.size(); ++i) {
    chart.dot(points[i], 4, i < coverage.practical_size ? colour(0) : grey);
  }
  return {"loss", "What is left unrepresented as workloads join the benchmark suite.",
          chart.finish()};
}

}  // namespace cenote::plots
