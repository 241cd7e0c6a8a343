#pragma once

#include <array>

#include "workflow/predict/predict.h"

namespace cenote {

struct Objective {
  std::string outcome;
  bool minimises = true;
};

/// From the names that a user gave to minimise and to maximise.
std::vector<Objective> objectives_of(const std::vector<std::string>& minimised,
                                     const std::vector<std::string>& maximised);

/// The configurations that no other beats in both of two outcomes.
struct ParetoFront {
  struct Point {
    std::size_t row;  // of `candidates`
    std::array<Prediction, 2> outcomes;
    double probability = 0;    // of being on its group's front
    bool is_on_front = false;  // by the medians
  };

  std::array<Objective, 2> objectives;
  Table candidates;
  Levels groups;
  std::vector<Point> points;  // group by group, the best in the first outcome first
  bool is_measured = false;   // and so without intervals
  std::vector<std::string> notes;
};

/// Of the expected values of two of the fits' responses, in each label of `by`.
ParetoFront pareto(const std::vector<const Posterior*>& fits, const Table& candidates,
                   const std::vector<Objective>& objectives, const std::string& by,
                   PredictOptions options = {});

/// The first of these settings, unless the user named a column `by`. It warns of the others, whose
/// labels then compete as if they could be chosen.
std::string grouping_among(std::vector<std::string> settings, const std::string& by,
                           std::vector<std::string>& notes);

/// Of two columns of measurements. Rows that agree in all options count once, by their means.
ParetoFront pareto(const Table& measured, const std::vector<Objective>& objectives,
                   const std::string& by);

}  // namespace cenote
