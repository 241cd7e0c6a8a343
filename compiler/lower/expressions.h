#pragma once

#include "compiler/lower.h"

namespace cenote::lowering {

/// The element of `array` at one position along `axis`.
ir::Expr at(ir::Expr array, ir::Axis axis, std::size_t position);

/// 1 at one position along `axis`, and 0 at the others.
ir::Expr indicator(ir::Graph& graph, ir::Axis axis, std::size_t position);

/// Lowers right sides, from the values of the names that they use.
class Expressions {
 public:
  /// Adds the model's dimensions, columns and constants to the program.
  Expressions(const Model& model, const Dataset& data, ir::Program& program);

  ir::Axis axis_of(const std::string& dimension) const { return program_.dimensions.at(dimension); }
  std::vector<ir::Axis> axes_of(const std::vector<std::string>& dimensions) const;

  ir::Expr value_of(const std::string& name) const { return values_.at(name); }
  void define(const std::string& name, ir::Expr value) { values_[name] = value; }
  /// A variable that has one part for each position along `axis`.
  void define_by_parts(const std::string& name, ir::Axis axis, const ir::Exprs& parts);

  ir::Expr lower(const ast::Expression& expression, const std::vector<std::string>& scope);

 private:
  void add_dimensions();
  ir::Exprs lower_operands(const ast::Expression& expression,
                           const std::vector<std::string>& scope);
  ir::Expr lower_reference(const ast::Expression& reference, const std::vector<std::string>& scope);
  ir::Expr at_label(const std::string& name, ir::Expr value, ir::Axis axis,
                    std::size_t position) const;
  ir::Expr lower_reduction(const ast::Expression& call, std::vector<std::string> scope);
  ir::IndexMap look_up(const std::string& target, const std::string& source);

  const Model& model_;
  const Dataset& data_;
  ir::Program& program_;
  ir::Graph& graph_;
  std::map<std::string, ir::Expr> values_;
  std::map<std::string, std::pair<ir::Axis, ir::Exprs>> parts_;
};

}  // namespace cenote::lowering
