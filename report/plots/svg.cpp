#include "report/plots/svg.h"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "support/text.h"
#include "support/unicode.h"

namespace cenote::plots {
namespace {

constexpr std::size_t widest_label = 34;  // in narrow characters

/// Labels often differ only at their ends, so a long one loses its middle.
std::string shortened(std::string_view label) {
  const std::size_t width = display_width(label);
  if (width <= widest_label) {
    return std::string(label);
  }
  constexpr std::size_t half = widest_label / 2;
  std::string head;
  for (std::size_t passed = 0; passed + half < width && !label.empty();) {
    const std::string_view grapheme = first_grapheme(label);
    passed += display_width(grapheme);
    head += passed < half ? grapheme : "";
    label.remove_prefix(grapheme.size());
  }
  return fmt::format("{}…{}", head, label);
}

bool is_finite(Point point) { return std::isfinite(point.x) && std::isfinite(point.y); }

std::string tip_of(std::string_view text) {
  return text.empty() ? "" : "<title>" + escaped(text) + "</title>";
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char character : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(character) != std::string_view::npos;
    safe +=
        is_markup ? fmt::format("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  return safe;
}

const char* colour(std::size_t number) {
  constexpr std::array palette{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                               "#e69f00", "#56b4e9", "#000000"};
  return palette[number % palette.size()];
}

double Svg::width_of(std::string_view label) {
  return 0.6 * font_size * display_width(printable(shortened(label)));
}

Svg::Svg(double width, double height, std::string_view title)
    : text_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" role="img" aria-label="{2}" font-family="Helvetica, Arial, sans-serif" font-size="{3}" fill="{4}">)",
          width, height, escaped(title), font_size, ink)) {
  box({0, 0}, {width, height}, "white");
}

void Svg::line(const std::vector<Point>& points, const Stroke& stroke) {
  text_ += fmt::format(
      R"(<polyline fill="none" stroke="{}" stroke-width="{}" stroke-opacity="{}" stroke-linejoin="round" points=")",
      stroke.colour, stroke.width, stroke.opacity);
  for (const Point point : points) {
    text_ += is_finite(point) ? fmt::format("{:.1f},{:.1f} ", point.x, point.y) : "";
  }
  text_ += "\"/>\n";
}

void Svg::dot(Point centre, double radius, std::string_view fill, std::string_view tip) {
  if (is_finite(centre)) {
    text_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}">{}</circle>)",
                         centre.x, centre.y, radius, fill, tip_of(tip));
  }
}

void Svg::box(Point corner, Point size, std::string_view fill, std::string_view outline,
              double rounding) {
  text_ += fmt::format(
      R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"{}/>)", corner.x,
      corner.y, size.x, size.y, fill,
      outline == "none" ? "" : fmt::format(R"( stroke="{}" rx="{}")", outline, rounding));
}

void Svg::text(Point at, std::string_view words, Anchor anchor, double degrees) {
  add_text(at, escaped(words), anchor, degrees);
}

void Svg::label(Point at, std::string_view words, Anchor anchor, double degrees) {
  const std::string shown = shortened(words);
  add_text(at, escaped(shown) + tip_of(shown == words ? "" : words), anchor, degrees);
}

void Svg::picture(Point corner, const Svg& other) {
  text_ += fmt::format(R"svg(<g transform="translate({:.1f} {:.1f})">{}</g>)svg", corner.x,
                       corner.y, other.finish());
}

void Svg::add_text(Point at, const std::string& markup, Anchor anchor, double degrees) {
  constexpr std::array anchors{"start", "middle", "end"};
  text_ +=
      fmt::format(
          R"svg(<text transform="translate({:.1f} {:.1f}) rotate({})" y="4" text-anchor="{}">{}</text>)svg",
          at.x, at.y, degrees, anchors[static_cast<std::size_t>(anchor)], markup) +
      "\n";
}

}  // namespace cenote::plots
