#pragma once

#include "compiler/lower.h"

namespace cenote::lowering {

/// Lowers right sides, from the values of the names that they use.
class Expressions {
 public:
  /// Adds the model's dimensions, columns and constants to the program.
  Expressions(const Model& model, const Dataset& data, ir::Program& program);

  ir::Axis axis_of(const std::string& dimension) const { return program_.dimensions.at(dimension); }
  std::vector<ir::Axis> axes_of(const std::vector<std::string>& dimensions) const;

  ir::Expr value_of(const std::string& name) const { return values_.at(name); }
  void define(const std::string& name, ir::Expr value) { values_[name] = value; }
  void define(const ir::Random& prior);

  ir::Expr lower(const ast::Expression& expression, const std::vector<std::string>& scope);

 private:
  void add_dimensions();
  ir::Exprs lower_operands(const ast::Expression& expression,
                           const std::vector<std::string>& scope);
  ir::Expr lower_reference(const ast::Expression& reference, const std::vector<std::string>& scope);
  ir::Expr at_label(const std::string& name, ir::Expr value, ir::Axis axis, std::size_t position);
  ir::Expr lower_reduction(const ast::Expression& call, std::vector<std::string> scope);
  ir::IndexMap look_up(const std::string& target, const std::string& source);

  const Model& model_;
  const Dataset& data_;
  ir::Program& program_;
  ir::Graph& graph_;
  std::map<std::string, ir::Expr> values_;
  /// Values that may be Gaussian effects: parameters of any sign, and labels of correlated ones.
  ir::ExprSet effects_;
  /// All reads of one label of a correlated parameter are one node.
  std::map<std::pair<std::string, std::size_t>, ir::Expr> labels_read_;
};

}  // namespace cenote::lowering
