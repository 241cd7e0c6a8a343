#pragma once

#include <limits>

#include "report/plots/svg.h"

namespace cenote::plots {

/// A range that grows to hold the values that it is shown.
struct Axis {
  std::string title;
  bool is_log = false;
  bool is_whole = false;  // of counts, which have no ticks between them
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  /// If it is positive, the axis is linear within this of 0, and logarithmic on both sides beyond.
  double linear_within = 0;

  /// One that cannot be drawn is passed over.
  void include(double value);
  /// From 0 to 1, with a little room at each end.
  double share_of(double value) const;
  std::vector<double> ticks() const;
};

/// A frame with axes and a legend, on which values are placed.
class Chart : public Svg {
 public:
  struct Key {
    std::string label;
    std::string colour;
  };

  static constexpr double full_width = 640;

  Chart(std::string_view title, Axis x, Axis y, const std::vector<Key>& legend = {},
        Point size = {full_width, 320});
  /// With a row for each label, from the top: row i is at y = i.
  Chart(std::string_view title, Axis x, const std::vector<std::string>& rows,
        const std::vector<Key>& legend = {});

  Point at(double x, double y) const;

 private:
  void draw_x_axis();
  void draw_legend(const std::vector<Key>& legend);

  Axis x_;
  Axis y_;
  Point corner_;  // of the frame, at its top left
  Point size_;
  bool has_rows_ = false;
};

/// A picture, with what a page says about it.
struct Figure {
  std::string name;  // of its file
  std::string caption;
  std::string svg;
};

}  // namespace cenote::plots
