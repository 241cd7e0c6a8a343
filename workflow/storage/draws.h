#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "support/labelled.h"

namespace cenote {

/// The sampler's statistics, under ArviZ's names and in the order in which they are spooled.
enum class Statistic : std::size_t {
  LogDensity,
  AcceptanceRate,
  StepSize,
  TreeDepth,
  Steps,
  Diverging,
  Energy,
  DividedSteps,
  Irreversible
};
inline constexpr std::array<std::string_view, 9> statistic_names = {
    "lp",        "acceptance_rate", "step_size",     "tree_depth",  "n_steps",
    "diverging", "energy",          "divided_steps", "irreversible"};

/// Stored draws, which may be far more than memory holds.
class Draws {
 public:
  virtual ~Draws() = default;

  virtual std::size_t chains() const = 0;
  virtual std::size_t draws() const = 0;  // in each chain
  virtual const std::vector<LabelledShape>& shapes() const = 0;

  /// Elements are numbered through all the shapes. Returns, for each of `count` from `first`, all
  /// its draws, one chain after another.
  virtual std::vector<double> read_elements(std::size_t first, std::size_t count) const = 0;
  virtual std::vector<double> read_statistic(Statistic statistic) const = 0;
};

/// Of an element that is numbered through all the shapes.
std::string element_name(const std::vector<LabelledShape>& shapes, std::size_t element);

/// Calls `visit` with each element's number and draws, on several threads.
void for_each_element(const Draws& all, std::size_t threads,
                      const std::function<void(std::size_t, std::span<const double>)>& visit);

}  // namespace cenote
