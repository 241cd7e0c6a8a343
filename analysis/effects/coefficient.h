#pragma once

#include <set>

#include "compiler/ir/program.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// The expression that sets the typical first response, which is that through `link`.
struct LinearPredictor {
  ir::Expr value;
  ir::Link link;
  std::size_t argument;  // of the likelihood, which holds it
};

/// From under any exp or inv_logit around it. Nothing if the likelihood has no such argument.
std::optional<LinearPredictor> linear_predictor(const FitRecord& record,
                                                const ir::Program& program);

const ColumnData& first_response(const FitRecord& record);

/// Whether influences are relative: under a log link, or of a response's log.
bool is_in_percent(const FitRecord& record, ir::Link link);

/// How a variable enters the first likelihood: its predictor gains `multiplier` times the variable
/// times the block, and the typical response is that predictor through `link`.
struct Coefficient {
  double multiplier;
  ir::Link link;
  /// The table's columns that reach the expected response in some other way too.
  std::set<std::string> read_elsewhere;
};

/// Nothing if the variable, which is over the block and perhaps a factor, enters in any other way.
std::optional<Coefficient> as_coefficient(const FitRecord& record, const Symbol& variable,
                                          const Symbol& block);

/// The arguments of the first likelihood, and of its mediators.
ir::Exprs arguments_behind_first(const Model& model, const ir::Program& program);

/// The table's columns that these expressions read in a row, the responses apart.
std::set<std::string> columns_read(const FitRecord& record, const ir::Exprs& roots, ir::Axis row);

}  // namespace cenote
