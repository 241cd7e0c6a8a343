#include "report/plots/chart.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace cenote::plots {
namespace {

constexpr double line_height = 18;
constexpr double top_margin = 10;
constexpr double right_margin = 24;
constexpr double bottom_margin = 42;
constexpr double left_margin = 66;

/// Of 1, 2 or 5 times a power of ten.
std::vector<double> round_ticks(double least, double most, double least_step) {
  const double rough = std::max((most - least) / 6, least_step);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough > 5 * power   ? 10
                               : rough > 2 * power ? 5
                               : rough > power     ? 2
                                                   : 1);
  std::vector<double> ticks;
  for (int i = 0; i < 8 && (std::ceil(least / step) + i) * step <= most + step * 1e-9; ++i) {
    ticks.push_back((std::ceil(least / step) + i) * step + 0.0);
  }
  return ticks;
}

/// 0, and the powers of ten on both sides that leave it room; if those are few, three times them
/// too.
std::vector<double> ticks_about_zero(double least, double most, double linear_within) {
  std::vector<double> ticks{0};
  const double farthest = std::max(most, -least);
  const double first = std::ceil(std::log10(linear_within));
  for (int i = 0; std::pow(10, first + i) <= farthest; ++i) {
    const double power = std::pow(10, first + i);
    ticks.insert(ticks.end(), {power, -power});
    if (farthest < 200 * linear_within) {
      ticks.insert(ticks.end(), {3 * power, -3 * power});
    }
  }
  std::erase_if(ticks, [&](double tick) { return tick < least || tick > most; });
  return ticks;
}

/// Where each key starts, in lines that fit the width.
std::vector<Point> lay_out(const std::vector<Chart::Key>& legend, double width) {
  std::vector<Point> places;
  Point next{left_margin, top_margin + 4};
  for (const Chart::Key& key : legend) {
    const double length = Svg::width_of(key.label) + 24;
    if (!places.empty() && next.x + length > width) {
      next = {left_margin, next.y + line_height};
    }
    places.push_back(next);
    next.x += length;
  }
  return places;
}

double frame_top(const std::vector<Chart::Key>& legend, double width) {
  return legend.empty() ? top_margin : lay_out(legend, width).back().y + line_height - 4;
}

double margin_for(const std::vector<std::string>& labels) {
  double widest = 20;
  for (const std::string& label : labels) {
    widest = std::max(widest, Svg::width_of(label));
  }
  return widest + 14;
}

}  // namespace

void Axis::include(double value) {
  if (!std::isfinite(value) || (is_log && value <= 0)) {
    return;
  }
  least = std::min(least, value);
  most = std::max(most, value);
}

double Axis::share_of(double value) const {
  if (!(most > least)) {
    return 0.5;
  }
  const auto along = [&](double place) {
    return is_log ? std::log(place) : linear_within > 0 ? std::asinh(place / linear_within) : place;
  };
  const double share = (along(value) - along(least)) / (along(most) - along(least));
  return std::clamp(0.03 + 0.94 * share, 0.0, 1.0);
}

std::vector<double> Axis::ticks() const {
  if (!(most > least)) {
    return most == least ? std::vector{most} : std::vector<double>();
  }
  if (linear_within > 0) {
    return ticks_about_zero(least, most, linear_within);
  }
  if (!is_log || most < 5 * least) {
    return round_ticks(least, most, is_whole ? 1 : 0);
  }
  std::vector<double> values;
  const bool has_room = most < 300 * least;
  for (const double power : round_ticks(std::log10(least) - 1, std::log10(most), 1)) {
    for (const double digit : {1, 2, 5}) {
      const double value = digit * std::pow(10, power);
      if ((digit == 1 || has_room) && least <= value && value <= most) {
        values.push_back(value);
      }
    }
  }
  return values;
}

Chart::Chart(std::string_view title, Axis x, Axis y, const std::vector<Key>& legend, Point size)
    : Svg(size.x, size.y + frame_top(legend, size.x), title),
      x_(std::move(x)),
      y_(std::move(y)),
      corner_{left_margin, frame_top(legend, size.x)},
      size_{size.x - left_margin - right_margin, size.y - bottom_margin} {
  for (const double tick : y_.ticks()) {
    const double height = at(0, tick).y;
    line({{corner_.x, height}, {corner_.x + size_.x, height}}, {faint});
    text({corner_.x - 5, height}, fmt::format("{:.5g}", tick), Anchor::End);
  }
  label({9, corner_.y + size_.y / 2}, y_.title, Anchor::Middle, -90);
  draw_x_axis();
  draw_legend(legend);
}

Chart::Chart(std::string_view title, Axis x, const std::vector<std::string>& rows,
             const std::vector<Key>& legend)
    : Svg(full_width,
          frame_top(legend, full_width) + line_height * (rows.size() + 0.5) + bottom_margin, title),
      x_(std::move(x)),
      corner_{margin_for(rows), frame_top(legend, full_width)},
      size_{full_width - corner_.x - right_margin, line_height * (rows.size() + 0.5)},
      has_rows_(true) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    label({corner_.x - 6, at(0, row).y}, rows[row], Anchor::End);
  }
  draw_x_axis();
  draw_legend(legend);
}

Point Chart::at(double x, double y) const {
  return {corner_.x + size_.x * x_.share_of(x),
          corner_.y + (has_rows_ ? line_height * (y + 0.75) : size_.y * (1 - y_.share_of(y)))};
}

void Chart::draw_x_axis() {
  const double bottom = corner_.y + size_.y;
  for (const double tick : x_.ticks()) {
    const double across = at(tick, 0).x;
    line({{across, corner_.y}, {across, bottom + 4}}, {tick == 0 && has_rows_ ? grey : faint});
    text({across, bottom + 13}, fmt::format("{:.6g}", tick), Anchor::Middle);
  }
  box(corner_, size_, "none", grey);
  text({corner_.x + size_.x / 2, bottom + 31}, x_.title, Anchor::Middle);
}

void Chart::draw_legend(const std::vector<Key>& legend) {
  const std::vector<Point> places = lay_out(legend, corner_.x + size_.x + right_margin);
  for (std::size_t i = 0; i < legend.size(); ++i) {
    dot({places[i].x + 4, places[i].y}, 4, legend[i].colour);
    label({places[i].x + 13, places[i].y}, legend[i].label, Anchor::Start);
  }
}

}  // namespace cenote::plots
