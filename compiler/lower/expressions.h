#pragma once

#include <set>
#include <utility>

#include "compiler/lower.h"

namespace cenote::lowering {

/// Lowers right sides, from the values of the names that they use.
class Expressions {
 public:
  /// Adds the model's dimensions, columns and constants to the program.
  Expressions(const Model& model, const Dataset& data, ir::Program& program);

  /// One such as `k_2` is added when it is first asked for.
  ir::Axis axis_of(const std::string& dimension) const;
  std::vector<ir::Axis> axes_of(const std::vector<std::string>& dimensions) const;

  ir::Expr value_of(const std::string& name) const { return values_.at(name); }
  /// A column without subscripts, as it was before anything was imputed.
  ir::Expr column_of(const std::string& name) const { return columns_.at(name); }
  void define(const std::string& name, ir::Expr value) { values_[name] = value; }
  void define(const ir::Random& prior);

  ir::Expr lower(const ast::Expression& expression, const std::vector<std::string>& scope);
  /// 1 where a lag of the statement reaches before the first level, and else 0.
  ir::Expr is_at_start(const ast::Statement& statement, const std::vector<std::string>& scope);

  ir::Expr position_of(const std::string& dimension, const std::vector<std::string>& scope);

  /// How many leading labels of a dimension are the fit's.
  std::size_t training_extent(const std::string& dimension) const;
  /// Of those labels.
  std::vector<double> codes_of(const std::string& dimension) const;
  /// Reads those labels along a new axis, which nothing else has.
  ir::IndexMap choice_among(const std::string& dimension) const;

  /// The dimensions that were found from `row` since this was last called.
  std::set<std::string> take_row_lookups() { return std::exchange(row_lookups_, {}); }

 private:
  void add_dimensions();
  void add_column(const Symbol& column);
  ir::Expr add_cells(const Symbol& column, const Numbers& by_row);
  bool is_picked_by_response(const std::string& dimension, const std::vector<std::string>& scope);
  ir::Expr at_code(ir::Expr along_dimension, const std::string& dimension, ir::Expr code) const;
  ir::Expr at_value(ir::Expr along_dimension, const ast::Expression& value,
                    const std::vector<std::string>& scope);
  ir::Expr lower_is_label(const ast::Expression& comparison, const std::vector<std::string>& scope);
  ir::Expr lower_operator(const ast::Expression& operation, const std::vector<std::string>& scope);
  ir::Expr numbers_along(const ast::Name& place, const std::string& dimension);
  ir::Expr as_number(const ast::Expression& reference, const std::vector<std::string>& scope);
  const std::vector<std::string>& labels_of(const std::string& dimension) const;
  ir::Expr in_scope(ir::Expr along_dimension, const std::string& dimension,
                    const std::vector<std::string>& scope);
  ir::Expr label_as_number(const ast::Name& dimension, const std::vector<std::string>& scope);
  ir::Expr looking_back(ir::Expr value, ir::Axis axis, const ast::Name& subscript);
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
  std::map<std::string, ir::Expr> columns_;
  std::map<std::string, ir::Expr> numbers_;  // of each dimension's labels
  /// Values that may be Gaussian effects: parameters of any sign, and labels of correlated ones.
  ir::ExprSet effects_;
  /// All reads of one label of a correlated parameter are one node.
  std::map<std::pair<std::string, std::size_t>, ir::Expr> labels_read_;
  std::set<std::string> row_lookups_;
};

}  // namespace cenote::lowering
