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

/// An axis for changes, which is logarithmic where a few dwarf the rest. Percentages are then shown
/// as factors.
class ChangeAxis {
 public:
  ChangeAxis(const std::string& what, const std::string& unit, Vector changes) {
    constexpr double dwarfing = 20;
    constexpr double tripling = 200;
    changes.push_back(0);
    const auto [least, most] = std::ranges::minmax(changes);
    Vector sizes(changes.size());
    std::ranges::transform(changes, sizes.begin(), [](double change) { return std::abs(change); });
    const double usual = quantile(sizes, 0.5);
    is_factor_ = unit == "%" && most > tripling && least > -100;
    axis = {what + (is_factor_ ? ", as a factor" : ", " + unit), is_factor_};
    if (!is_factor_ && usual > 0 && std::max(most, -least) > dwarfing * usual) {
      axis.linear_within = std::max(usual, std::max(most, -least) / 1000);
    }
    axis.title += is_factor_ || axis.linear_within > 0 ? " (log axis)" : "";
    axis.include((*this)(least));
    axis.include((*this)(most));
  }

  double operator()(double change) const { return is_factor_ ? 1 + change / 100 : change; }

  Axis axis;

 private:
  bool is_factor_ = false;
};

void draw_interval(Chart& chart, const ChangeAxis& x, const Influence& change, std::size_t row) {
  chart.line({chart.at(x(change.low), row), chart.at(x(change.high), row)}, {colour(5), 10, 0.6});
}

void draw_no_change(Chart& chart, const ChangeAxis& x, std::size_t rows) {
  chart.line({chart.at(x(0), -0.7), chart.at(x(0), rows - 0.3)}, {grey});
}

Figure curve_plot(const Curves& curves, const Curves::Curve& curve) {
  const std::vector<std::size_t> shown = curve.telling_settings();
  Vector changes;
  std::vector<Chart::Key> legend;
  for (const std::size_t setting : shown) {
    for (const Influence& change : curve.by_setting[setting]) {
      changes.insert(changes.end(), {change.low, change.high});
    }
    legend.push_back(
        {curves.settings.empty() ? "all rows" : curves.settings[setting], colour(legend.size())});
  }
  const ChangeAxis y("change", curves.unit, changes);
  const double least = curve.values.front();
  const double most = curve.values.back();
  Chart chart("Curve of " + curve.option,
              {curve.option, least > 0 && most > 50 * least, false, least, most}, y.axis, legend);
  for (std::size_t k = 0; k < shown.size(); ++k) {
    std::vector<Point> points;
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      const auto [mean, low, high] = curve.by_setting[shown[k]][i];
      points.push_back(chart.at(curve.values[i], y(mean)));
      chart.line({chart.at(curve.values[i], y(low)), chart.at(curve.values[i], y(high))},
                 {colour(k), 3, 0.3});
    }
    chart.line(points, {colour(k), 2});
  }
  const std::string part = shown.size() < curves.settings.size()
                               ? fmt::format(" These {} of {} settings span the range.",
                                             shown.size(), curves.settings.size())
                               : "";
  return {
      "curve-" + curve.option,
      fmt::format("The change from {} = {:.6g}, with 95% intervals.{}", curve.option, least, part),
      chart.finish()};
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
  std::vector<const OptionInfluences*> shown = influences.ranked();
  shown.resize(std::min(shown.size(), most_options));
  Vector changes;
  std::vector<std::string> labels;
  std::set<std::string> baselines;
  for (const OptionInfluences* option : shown) {
    labels.push_back(option->option);
    baselines.insert(option->baseline);
    changes.insert(changes.end(), {option->general.value_or(Influence()).low,
                                   option->general.value_or(Influence()).high});
    for (const OptionInfluences::Specific& specific : option->by_setting) {
      changes.push_back(specific.influence.mean);
    }
  }
  const ChangeAxis x("influence", influences.unit, changes);
  std::vector<Chart::Key> legend{{"general, 95% interval", colour(5)},
                                 {"in one setting", ink},
                                 {"in one that stands out", colour(1)}};
  legend.resize(influences.settings.empty() ? 1 : legend.size());
  Chart chart("Influences", x.axis, labels, legend);
  draw_no_change(chart, x, shown.size());
  for (std::size_t row = 0; row < shown.size(); ++row) {
    if (const std::optional<Influence>& general = shown[row]->general) {
      draw_interval(chart, x, *general, row);
    }
    if (influences.settings.empty()) {
      chart.dot(chart.at(x(shown[row]->typical()), row), 2.5, ink);
    }
    const std::vector<std::size_t> apart = influences.standing_out(*shown[row]);
    for (std::size_t setting = 0; setting < shown[row]->by_setting.size(); ++setting) {
      const OptionInfluences::Specific& it = shown[row]->by_setting[setting];
      chart.dot(chart.at(x(it.influence.mean), row), 2.5,
                std::ranges::count(apart, setting) > 0 ? colour(1) : ink,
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

Figure interaction_plot(const Interactions& interactions) {
  Vector changes;
  std::vector<std::string> labels;
  for (const auto& [first, second, change] : interactions.pairs) {
    labels.push_back(fmt::format("{} × {}", first, second));
    changes.insert(changes.end(), {change.low, change.high});
  }
  const ChangeAxis x("interaction", interactions.unit, changes);
  Chart chart("Interactions", x.axis, labels);
  draw_no_change(chart, x, labels.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const Influence& change = interactions.pairs[row].change;
    draw_interval(chart, x, change, row);
    chart.dot(chart.at(x(change.mean), row), 2.5, ink, fmt::format("{:.3g}", change.mean));
  }
  return {"interactions", "The strongest pairs, with 95% intervals.", chart.finish()};
}

Figures curve_plots(const Curves& curves) {
  Figures figures;
  for (const Curves::Curve& curve : curves.curves) {
    figures.push_back(curve_plot(curves, curve));
  }
  return figures;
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
