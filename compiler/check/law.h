#pragma once

#include "compiler/ir/distributions.h"
#include "compiler/ir/labels.h"
#include "compiler/syntax/ast.h"

namespace cenote {

/// The right side of a `~` up to any `else`, with its mixtures and truncation but without its
/// censoring.
struct Law {
  /// Throws at a distribution that does not exist, has the wrong arguments, or cannot be mixed.
  /// A distribution of labels has one argument for each that is written, unless it is told the
  /// `outcomes`.
  explicit Law(const ast::Statement& statement, const std::vector<double>& outcomes = {});

  const ir::Distribution* distribution;
  const ir::Distribution* untruncated;
  /// One for each of the distribution's. The finite bounds come last.
  std::vector<const ast::Expression*> arguments;
  ir::Ends bounds;
};

/// The same with both sides of an `else`, whose arguments are as `ir::either` takes them. After
/// `else flat()` a response is held at its data. An argument that is not written points at the
/// call.
Law law_of_response(const ast::Statement& likelihood, const std::vector<double>& outcomes = {});

/// Of a call for which `is_law_of_labels` holds.
ir::LabelsBy labels_by(const ast::Expression& call);

/// That of the distribution which any statement names, even an unchecked one; else `Element`.
ir::DrawShape draw_shape_of(const ast::Statement& statement);

inline bool is_joint(const ast::Statement& statement) {
  return draw_shape_of(statement) != ir::DrawShape::Element;
}
inline bool is_correlation_matrix(const ast::Statement& statement) {
  return draw_shape_of(statement) == ir::DrawShape::CorrelationMatrix;
}

/// Those that may follow `~`.
std::vector<std::string> law_names();

}  // namespace cenote
