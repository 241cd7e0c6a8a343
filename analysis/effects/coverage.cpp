#include "analysis/effects/coverage.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A growing set of workloads.
class Suite {
 public:
  Suite(const DivergenceMatrix& matrix, double covered)
      : matrix_(matrix),
        covered_(covered),
        least_(matrix.pairs(), infinity),
        is_member_(matrix.workloads.size()),
        rough_losses_(is_member_.size()) {
    for (std::size_t pair = 0; pair < least_.size(); ++pair) {
      count(pair, 1);
    }
    rounding_ = 1e-11 * std::ranges::max(rough_losses_);
  }

  /// The workload that leaves the least loss over the pairs that are still uncovered. Running sums
  /// show which are close, and their losses are then added up anew.
  std::size_t best_addition() const {
    double least = infinity;
    for (std::size_t other = 0; other < is_member_.size(); ++other) {
      least = is_member_[other] ? least : std::min(least, rough_losses_[other]);
    }
    Vector losses(is_member_.size(), infinity);
    for (std::size_t other = 0; other < losses.size(); ++other) {
      if (!is_member_[other] && !(rough_losses_[other] > least + rounding_)) {
        losses[other] = 0;
        for (std::size_t pair = 0; pair < least_.size(); ++pair) {
          losses[other] +=
              least_[pair] < covered_ ? 0 : std::min(least_[pair], matrix_.at(pair, other));
        }
      }
    }
    return std::ranges::min_element(losses) - losses.begin();
  }

  void add(std::size_t workload) {
    is_member_[workload] = true;
    for (std::size_t pair = 0; pair < least_.size(); ++pair) {
      if (matrix_.at(pair, workload) < least_[pair]) {
        count(pair, -1);
        least_[pair] = matrix_.at(pair, workload);
        count(pair, 1);
      }
    }
  }

  SetCoverage coverage() const {
    SetCoverage result;
    for (std::size_t pair = 0; pair < least_.size(); ++pair) {
      result.loss += least_[pair];
      if (least_[pair] < covered_) {
        continue;
      }
      result.uncovered_loss += least_[pair];
      ++result.uncovered_pairs;
      const std::string& option = matrix_.options[pair / is_member_.size()];
      if (result.uncovered_options.empty() || result.uncovered_options.back() != option) {
        result.uncovered_options.push_back(option);
      }
    }
    return result;
  }

 private:
  void count(std::size_t pair, double sign) {
    for (std::size_t other = 0; least_[pair] >= covered_ && other < rough_losses_.size(); ++other) {
      rough_losses_[other] += sign * std::min(least_[pair], matrix_.at(pair, other));
    }
  }

  const DivergenceMatrix& matrix_;
  double covered_;
  Vector least_;
  std::vector<bool> is_member_;
  Vector rough_losses_;  // if each workload were added
  double rounding_;
};

}  // namespace

void CoverageThresholds::validate() const {
  option::covered.require(covered);
  option::least_gain.require(least_gain);
}

Coverage cover(const DivergenceMatrix& matrix, const CoverageThresholds& thresholds) {
  thresholds.validate();
  Suite suite(matrix, thresholds.covered);
  Coverage result{.practical_size = 1};
  std::vector<Coverage::Step>& steps = result.steps;
  while (steps.empty() ||
         (steps.back().after.uncovered_pairs > 0 && steps.size() < matrix.workloads.size())) {
    const std::size_t workload = suite.best_addition();
    suite.add(workload);
    steps.push_back({matrix.workloads[workload], suite.coverage()});
  }
  const auto gain_of = [&](std::size_t step) {
    return steps[step - 1].after.uncovered_loss - steps[step].after.uncovered_loss;
  };
  while (result.practical_size < steps.size() &&
         gain_of(result.practical_size) >= thresholds.least_gain * steps[0].after.loss) {
    ++result.practical_size;
  }
  return result;
}

Contribution contribution_of(const DivergenceMatrix& matrix, const std::string& workload,
                             const CoverageThresholds& thresholds) {
  thresholds.validate();
  const std::vector<std::string>& workloads = matrix.workloads;
  const std::size_t own = std::ranges::find(workloads, workload) - workloads.begin();
  if (own == workloads.size()) {
    throw UserError(fmt::format(
        "{}: there is no workload {}; it must be measured and fitted with the others, {}",
        option::candidate.name(), quote(workload), quote_all(workloads)));
  }
  if (workloads.size() == 1) {
    throw UserError(
        fmt::format("{}: {} is the only workload", option::candidate.name(), quote(workload)));
  }
  Contribution result{workload};
  for (std::size_t option = 0; option < matrix.options.size(); ++option) {
    const std::size_t pair = option * workloads.size() + own;
    std::size_t nearest = own == 0 ? 1 : 0;
    for (std::size_t other = 0; other < workloads.size(); ++other) {
      if (other != own && matrix.at(pair, other) < matrix.at(pair, nearest)) {
        nearest = other;
      }
    }
    const double divergence = matrix.at(pair, nearest);
    result.options.push_back(
        {matrix.options[option], workloads[nearest], divergence, divergence >= thresholds.covered});
  }
  return result;
}

}  // namespace cenote
