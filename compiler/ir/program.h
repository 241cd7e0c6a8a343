#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/ir/distributions.h"
#include "compiler/ir/graph.h"
#include "compiler/rewrite_note.h"
#include "support/error.h"

namespace cenote::ir {

/// `value ~ distribution(arguments)`, once for each position along `axes`.
struct Random {
  std::string name;
  SourceSpan span;
  Axes axes;
  Expr value;  // an Argument for a parameter, data for a likelihood
  const Distribution* distribution = nullptr;
  Exprs arguments;

  /// Sampling needs none. With it, the elements' log densities sum to that of the variable as it
  /// was
  /// written, and in its original units, if the parameters are stored draws.
  Expr correction;

  /// Of a statement that stands for one label of a correlated parameter.
  struct Part {
    std::string variable;
    std::string dimension;
    std::size_t position;
  };
  std::optional<Part> part_of;
  /// An axis along which the elements share a total, so that it can take no new label.
  std::optional<Axis> closed_along;

  /// The name under which its draws are stored.
  const std::string& variable() const { return part_of ? part_of->variable : name; }
  /// To be summed over the axes.
  Expr log_density() const;
  /// Of each element, with its correction.
  Expr written_log_density() const;
};

/// Where `holds` is 0 the density is zero, because `value` is not as `message` says it must be.
struct Requirement {
  SourceSpan span;
  std::string message;
  Expr holds;
  Expr value;
};

/// A parameter or a definition, as the modeller wrote it.
struct Quantity {
  std::string name;
  std::vector<Axis> order;  // of its subscripts
  Expr value;
};

/// A parameter that is sampled as z = weight * location + scale^(weight - 1) * (it - location):
/// centred where the weight is 1, non-centred where it is 0.
struct Centring {
  std::string name;
  Expr weight;  // an Argument
  std::vector<double> initial_weights;
  Expr location;
  Expr log_scale;
  Expr standardised;  // (it - location) / scale
};

/// A model bound to data. The log density is the sum of the priors, the likelihoods and the terms.
struct Program {
  std::shared_ptr<Graph> graph;
  std::map<std::string, Axis> dimensions;
  std::map<std::string, IndexMap> factor_of_row;
  std::map<std::string, Expr> constants;

  std::vector<Random> priors;  // each after those that it depends on
  std::vector<Random> likelihoods;
  Exprs terms;
  std::vector<Requirement> requirements;
  std::vector<Quantity> saved;

  std::vector<Centring> centrings;
  std::vector<RewriteNote> notes;
};

/// The program with nodes replaced throughout.
Program substitute(Program program, const ExprMap& replacements);

std::string print(const Program& program);

}  // namespace cenote::ir
