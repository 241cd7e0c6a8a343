#pragma once

#include "workflow/formula/design.h"
#include "workflow/formula/listing.h"

/// The parameters of the linear predictor, with their priors.
namespace cenote::formula {

/// A prior's scale is this many times the largest value that the response's spread makes likely.
inline constexpr double prior_width = 2.5;

/// A paragraph of the program, and what it adds to the linear predictor.
struct Effects {
  std::vector<Listing::Entry> entries;
  std::vector<std::string> summands;
  std::vector<std::string> warnings;
  bool has_centred_intercept = false;
};

/// What gives the predictor its level.
struct Intercept {
  std::string name = "b0";
  std::string centred_name = "b0_centred";
  double location = 0;
  /// If it is not empty, they are cut points along this dimension, which the predictor is compared
  /// with.
  std::string cuts;
};

/// `suffix` ends each parameter's name.
Effects fixed_effects(const Design& design, const Intercept& intercept, double spread,
                      std::size_t rows, Names& names, const std::string& suffix);

/// Effects that differ by the levels of one factor.
struct GroupBlock {
  std::string factor;  // its name in the program
  std::string stem;    // of the parameters' names
  Design columns;
  bool is_correlated = false;
  SourceSpan bar;
};

Effects group_effects(const GroupBlock& block, double spread, std::size_t rows, Names& names);

}  // namespace cenote::formula
