#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/inference.h"
#include "compiler/syntax/ast.h"

namespace cenote {

inline constexpr const char* row_dimension = "row";

/// Something that an expression can name, or a factor.
struct Symbol {
  enum class Kind { Factor, Data, Block, Constant, Parameter, Definition, Dimension };
  Kind kind = Kind::Factor;
  ast::Statement statement;
  /// Those of its values: `row` for a plain column, `row` and its own for a block. The second of a
  /// dimension that stands twice has `_2` after its name.
  std::vector<std::string> dimensions;

  /// Of a variable that depends on itself through a lag.
  struct Cycle {
    std::string name;  // of one member, and the same for all
    std::string dimension;
    /// A definition that needs its own earlier values, even given all parameters.
    bool is_recurrence;
  };
  std::optional<Cycle> cycle;
  /// Of the parameter `x_missing`: the column `x`, whose missing cells it stands for. Its dimension
  /// is those rows.
  std::string imputed_column;

  const std::string& name() const { return statement.name.text; }
  bool is_column() const { return statement.is_column(); }
  bool is_per_row() const;
  /// A column that is kept by row, but read by its subscripts: it has several, or is a response.
  bool has_cells() const {
    return kind == Kind::Data && !statement.subscripts.empty() && is_per_row();
  }
  /// Whether it has a value before its statement is lowered, so that its cycle can read it.
  bool is_read_ahead() const { return cycle && (kind == Kind::Parameter || cycle->is_recurrence); }
  bool is_dimension() const { return kind == Kind::Factor || kind == Kind::Dimension; }
  /// Whether a column of the table, or several, is bound to it.
  bool is_read() const {
    return is_column() ? !is_derived() : kind == Kind::Factor && !statement.is_combination();
  }
  /// Of a parameter whose values are labels, their dimension; else empty.
  std::string label_dimension() const;
  bool is_process() const { return statement.kernel.has_value(); }
  bool may_have_gaps() const { return kind == Kind::Data && statement.is_optional; }
  std::vector<std::string> written_dimensions() const;
  std::vector<std::string> labels() const;  // of a `dim`, or those that a factor lists

  /// A block that is computed from another, its `source`, and not read from the table.
  bool is_derived() const {
    return kind == Kind::Block && statement.value.kind == ast::Expression::Kind::Call;
  }
  bool is_parities() const { return is_derived() && statement.value.name.text == "parities"; }
  /// A `spline` or `steps`, whose columns are no products.
  bool is_basis() const {
    return is_derived() &&
           (statement.value.name.text == "spline" || statement.value.name.text == "steps");
  }
  const std::string& source() const { return statement.value.operands[0].name.text; }
};

/// The numbers that stand for labels as values: their own if all are numbers that differ, and else
/// their positions from 0.
std::vector<double> codes_of_labels(const std::vector<std::string>& labels);

/// A Pool program that has passed every check that needs no data.
struct Model {
  std::vector<Symbol> symbols;  // as written
  std::vector<ast::Statement> likelihoods;
  /// Parameters and definitions, each after those that it uses, but for those that are read ahead.
  std::vector<std::string> evaluation_order;
  std::vector<std::string> warnings;
  /// One file without `use` that states the same model.
  std::string source;
  std::map<std::string, std::size_t> position_of_symbol;
  Inference method = Inference::Nuts;  // unless a fit asks for the other

  const Symbol* find(const std::string& name) const;
  const Symbol& at(const std::string& name) const { return symbols[position_of_symbol.at(name)]; }
  std::vector<const Symbol*> all(Symbol::Kind kind) const;
  std::vector<std::string> names(Symbol::Kind kind) const;

  bool reads_table() const;
  bool is_factor(const std::string& name) const;
  bool is_response(const std::string& name) const;
  bool is_response_factor(const std::string& name) const {
    return is_factor(name) && is_response(name);
  }
  bool has_process() const;
  bool has_discrete_parameter() const;
  /// The parameter that stands for a column's missing cells; null unless it is optional, a
  /// response, and read.
  const Symbol* imputation_of(const std::string& column) const;
  /// Of a `Level`, or of a reference to a parameter whose values are labels; else empty.
  std::string dimension_of_value(const ast::Expression& expression) const;
  /// `k` for `k_2`, and for any other name itself.
  std::string base_of(const std::string& dimension) const;
  bool is_ordered(const std::string& dimension) const;
  /// Whether some values are drawn given others of the same variable, or read from other rows.
  bool is_sequential() const;
  /// What a subscript's lag can be: its number, or each label of its `dim`. It is empty unless all
  /// are whole numbers.
  std::vector<std::size_t> lags_of(const ast::Name& subscript) const;

  /// Whether each label of dimension `from` has one label of `to`: a row has one of each factor,
  /// and a nested or combined factor's level one of each parent.
  bool reaches(const std::string& from, const std::string& to) const;

  /// Which of a factor's parents reaches `to`; their number if none does.
  std::size_t parent_towards(const std::string& from, const std::string& to) const;

  /// The dimension in scope that a subscript stands for: itself, or the innermost that reaches it.
  std::optional<std::string> resolve(const std::string& subscript,
                                     const std::vector<std::string>& scope) const;
};

}  // namespace cenote
