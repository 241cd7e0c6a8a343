#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/ir/distributions.h"
#include "compiler/ir/graph.h"
#include "compiler/ir/swept_regression.h"
#include "compiler/rewrite_note.h"
#include "math/process/kernel.h"
#include "support/error.h"

namespace cenote::ir {

/// `value ~ distribution(arguments)`, once for each position along those of `axes` that are not
/// among `draw_axes`.
struct Random {
  std::string name;
  SourceSpan span;
  Axes axes;
  Expr value;  // an Argument for a parameter, data for a likelihood
  const Distribution* distribution = nullptr;
  Exprs arguments;

  /// Of a joint prior: the axes that one draw fills.
  std::vector<Axis> draw_axes;

  /// Of a correlated prior: each position along the axis of one draw.
  struct Label {
    std::string name;
    Expr gathered;  // the gather by which the program reads it alone, if it does
  };
  std::vector<Label> labels;

  /// For stored draws only: a term that makes the elements' log densities sum to that of the
  /// variable as it was written, in its original units.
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
  /// Then the elements over their total, as the splitting of joint priors left them.
  Expr shares;

  /// Of a likelihood as written: what multiplies each row's log density, unless that is always 1.
  /// It is 0 in a row that has no term.
  Expr weight;
  /// Of a likelihood over some of the table's rows: which one each is.
  const IndexTable* table_rows = nullptr;

  /// Of a variable as written that depends on its own earlier values. Its arguments may then read
  /// it, and later priors of the same cycle. A recurrence among definitions is a `point` prior.
  struct Cycle {
    std::string name;
    Axis time;
  };
  std::optional<Cycle> cycle;
  /// Of a prior as written.
  std::optional<Axis> increases_along;

  /// Of a Gaussian process over `input_of.source`. Elements with equal inputs are one value.
  struct Process {
    IndexMap input_of;
    IndexMap first_with;  // the first element that has each input
    Axis other;           // the inputs again, as the correlation's second axis
    Axis coordinate;
    math::process::Kernel kernel;
    Indices level_of_input;  // inputs of different levels are independent
    struct {
      std::string text;
      SourceSpan span;
    } name;

    Axis input() const { return input_of.target; }
  };
  std::optional<Process> process;
  /// It stands for a column's missing cells.
  bool is_imputed = false;

  /// The name under which its draws are stored.
  const std::string& variable() const { return part_of ? part_of->variable : name; }
  /// The first argument with this role, or nothing.
  Expr argument(Role role) const { return distribution->argument(role, arguments); }
  /// To be summed over the axes. A joint prior must be split first.
  Expr log_density() const;
  /// Of each element, with its correction.
  Expr written_log_density() const;
};

/// A joint prior as variates that are drawn element by element.
struct SplitPrior {
  std::vector<Random> priors;
  Expr value;  // the joint variable, as a function of those
  /// The value at each position along the axis of one draw, where each has a prior of its own.
  Exprs at_label;
};

/// What starting points need to know of a likelihood, whatever the rewrites make of it.
struct Observed {
  std::string name;
  SourceSpan span;
  Axis row;
  Expr response;
  Link link;
  // Only those that depend on parameters. Of several locations, the first.
  Expr location;
  Exprs scales;
  const IndexTable* table_rows = nullptr;

  std::size_t table_row(std::size_t own) const { return IndexMap{.table = table_rows}.at(own); }
};

/// A column as an array over its subscripts. Where the table lacks a cell, any value stands in.
struct Cells {
  Expr array;
  Indices first_row;  // of each cell; -1 if it is absent
  Indices last_row;
  Indices of_row;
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

/// For each row of a likelihood, a Gaussian in its predictor that has about the same slope and
/// curvature. It only shapes the sampled coordinates, so a poor one costs time and not truth.
/// All are in units of the likelihood's scale, if it has one.
struct StandIn {
  // Arguments of the stage `Sweep`.
  Expr response;
  Expr sd;
  // What they are learned from.
  Expr predictor;
  Expr slope;
  Expr curvature;
  Expr first_response;  // if the data give one
};

/// A parameter as it was when a block's turn in a sweep began.
struct Held {
  Expr value;
  Expr argument;  // of the stage `Sweep`
};

/// Parameters that are drawn together, given all else.
struct SweptBlock {
  enum class Kind {
    Effects,            // from their Gaussian
    VariatesOfRows,     // that make heavy tails normal; there may be none
    VariatesOfEffects,  // the same
    Steps,              // the labels of a walk's steps, and then its levels
  };

  Kind kind = Kind::Effects;
  Exprs variables;  // parameters, with flat priors
  Exprs steps;      // a draw of each, less its held value
  /// With the block integrated out, `terms` stand for the program's terms at these positions.
  std::vector<std::size_t> replaced_terms;
  Exprs terms;
  /// The parameters that these read can hardly move while the other blocks' effects are held.
  Exprs pinning;

  void add(Expr variable, Expr step);
};

/// What a solver has done for a fit that is approximate anyway.
struct Shortcuts {
  /// Effects that are drawn many times for one position, since their factor is dear.
  struct Batch {
    Expr draws;     // along its first axis
    Expr argument;  // stands for one of them
  };
  std::vector<Batch> batches;
  std::size_t draws_a_batch = 1;

  /// With several parts, the density is an estimate from those rows that `part` numbers.
  std::size_t parts = 1;
  Expr part;
  /// For each process that is drawn at only some elements of its first subscript, which those are.
  std::map<std::string, Indices> inducing;
};

/// A model bound to data. The log density is the sum of the priors, the likelihoods and the terms.
struct Program {
  std::shared_ptr<Graph> graph;
  std::map<std::string, Axis> dimensions;
  std::map<std::string, IndexMap> factor_of_row;
  std::map<std::string, Expr> constants;
  bool has_stored_draws = false;  // the parameters will come from a fit, and not be sampled

  std::vector<Random> priors;  // each after those that it depends on
  std::vector<Random> likelihoods;
  std::map<std::string, Cells> cells;
  /// For each column with missing cells that nothing stands for: its array, and 1 where they are.
  std::vector<std::pair<Expr, Expr>> gaps;
  Exprs terms;  // passes only append to them
  /// The terms that are sums over a discrete parameter.
  struct Sum {
    std::string name;
    SourceSpan span;
    std::size_t term;
  };
  std::vector<Sum> sums;
  std::vector<Requirement> requirements;
  std::vector<Quantity> saved;

  std::vector<Observed> observed;
  std::vector<Centring> centrings;
  std::vector<StandIn> stand_ins;
  std::size_t standard_coordinates = 0;  // those of the last priors, which the stand-ins shape
  std::vector<Held> held;
  std::vector<SweptBlock> blocks;
  std::optional<SweptRegression> columns;
  std::optional<Shortcuts> shortcuts;  // only under variational inference
  std::vector<RewriteNote> notes;

  bool has_fired(const std::string& rewrite) const;
};

/// Where the program holds expressions that may read a parameter, but for the priors' corrections.
std::vector<Expr*> expressions_in(Program& program);

/// The program with nodes replaced throughout.
Program substitute(Program program, const ExprMap& replacements);

/// Throws at the statement if, with it, the graph has grown too large to compile.
void require_few_operations(const Graph& graph, const SourceSpan& statement);

std::string print(const Program& program);

}  // namespace cenote::ir
