#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cenote::plots {

/// A user's text as it may stand in HTML or SVG, between tags or in an attribute.
std::string escaped(std::string_view text);

/// Okabe and Ito's, which the colour-blind can tell apart. They repeat.
const char* colour(std::size_t number);
inline constexpr const char* ink = "#222";
inline constexpr const char* grey = "#999";
inline constexpr const char* faint = "#e4e4e4";

struct Point {
  double x;
  double y;
};

struct Stroke {
  std::string colour = ink;
  double width = 1;
  double opacity = 1;
};

enum class Anchor { Start, Middle, End };

/// A picture that stands alone: it needs no style sheet, script or font.
class Svg {
 public:
  static constexpr double font_size = 12;

  /// What a label takes up, once it is cut to a length that fits a margin.
  static double width_of(std::string_view label);

  Svg(double width, double height, std::string_view title);

  void line(const std::vector<Point>& points, const Stroke& stroke);
  /// A `tip` shows when the pointer rests on the shape.
  void dot(Point centre, double radius, std::string_view fill, std::string_view tip = "");
  void box(Point corner, Point size, std::string_view fill, std::string_view outline = "none",
           double rounding = 0);
  /// `at` is at the text's mid-height.
  void text(Point at, std::string_view words, Anchor anchor, double degrees = 0);
  /// Text from data: a long one is cut, and is whole in its tip.
  void label(Point at, std::string_view words, Anchor anchor, double degrees = 0);

  /// Another picture, with its top left corner there.
  void picture(Point corner, const Svg& other);

  std::string finish() const { return text_ + "</svg>\n"; }

 private:
  void add_text(Point at, const std::string& markup, Anchor anchor, double degrees);

  std::string text_;
};

}  // namespace cenote::plots
